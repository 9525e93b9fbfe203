package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// inScope matches the rows of a Repository, or of its whole installation if its ID is 0.
const inScope = `installation = $1 AND (repository = $2 OR $2 = 0)`

func (r Repository) covers(other Repository) bool {
	return r.Installation == other.Installation && (r.ID == other.ID || r.ID == 0)
}

// Suspend stops an installation's work, and keeps its records.
func (s *Store) Suspend(ctx context.Context, installation int64) error {
	return s.withdraw(ctx, Repository{Installation: installation}, false)
}

// Remove stops the work in a repository, or in a whole installation if its ID is 0, and has all its records and files deleted.
func (s *Store) Remove(ctx context.Context, scope Repository) error {
	return s.withdraw(ctx, scope, true)
}

func (s *Store) withdraw(ctx context.Context, scope Repository, remove bool) error {
	return s.transactDurably(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `INSERT INTO withdrawals (installation, repository, removed) VALUES ($1, $2, $3)
			ON CONFLICT (installation, repository) DO UPDATE SET removed = withdrawals.removed OR $3`, scope.Installation, scope.ID, remove); err != nil {
			return err
		}
		jobs, err := collect(ctx, tx, plain[int64], `DELETE FROM runs WHERE `+inScope+` AND results IS NULL RETURNING job`, scope.Installation, scope.ID)
		if err != nil {
			return err
		}
		for _, job := range jobs {
			if err := s.cancelJob(ctx, tx, job); err != nil {
				return err
			}
		}
		if remove {
			_, err = s.queue.InsertTx(ctx, tx, removeArgs{scope}, nil)
		}
		return err
	})
}

// Restore takes up a suspended installation, or a repository that was added again. A removed installation never returns.
func (s *Store) Restore(ctx context.Context, scope Repository) error {
	return s.transactDurably(ctx, func(tx *sql.Tx) error {
		lifted, err := collect(ctx, tx, plain[int64], `DELETE FROM withdrawals WHERE installation = $1 AND repository = $2 AND (repository <> 0 OR NOT removed)
			RETURNING installation`, scope.Installation, scope.ID)
		if err != nil || len(lifted) == 0 {
			return err
		}
		keys, err := collect(ctx, tx, keyFields, `SELECT installation, repository, number FROM pulls WHERE `+inScope+` AND (head <> '' OR state = '{}') ORDER BY repository, number`, scope.Installation, scope.ID)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if err := s.wake(ctx, tx, key, &Note{Pushed: true}); err != nil {
				return err
			}
		}
		return nil
	})
}

func withdrawn(ctx context.Context, q querier, repo Repository) (bool, error) {
	found, err := collect(ctx, q, plain[int64], `SELECT repository FROM withdrawals WHERE installation = $1 AND repository IN (0, $2)`, repo.Installation, repo.ID)
	return len(found) > 0, err
}

type removeArgs struct{ Repository }

func (removeArgs) Kind() string                 { return "remove" }
func (removeArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: reconcileQueue} }

type removeWorker struct {
	river.WorkerDefaults[removeArgs]
	store *Store
	jobs  Jobs
}

func (*removeWorker) Timeout(*river.Job[removeArgs]) time.Duration { return reconcileTimeout }

func (w *removeWorker) Work(ctx context.Context, job *river.Job[removeArgs]) error {
	s, scope := w.store, job.Args.Repository
	// A job under way would write again what has just been deleted.
	busy, err := s.working(ctx, scope)
	if err == nil && busy {
		return river.JobSnooze(firstRetry)
	}
	if err == nil {
		err = w.remove(ctx, scope)
	}
	if err != nil {
		s.log.Warn("removal will be tried again", "installation", scope.Installation, "repository", scope.ID, "error", err)
		return river.JobSnooze(lastRetry)
	}
	return nil
}

func (w *removeWorker) remove(ctx context.Context, scope Repository) error {
	s := w.store
	if still, err := withdrawn(ctx, s.db, scope); err != nil || !still {
		return err
	}
	if err := w.jobs.Remove(scope); err != nil {
		return err
	}
	err := s.transact(ctx, func(tx *sql.Tx) error {
		for _, table := range []string{"pulls", "notes", "revisions", "runs", "check_runs", "buttons", "receipts", "reports", "live_logs"} {
			if _, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE `+inScope, scope.Installation, scope.ID); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && s.onSQLite() {
		_, err = s.db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return err
}

// working reports whether a reconcile or a run is under way in the scope.
func (s *Store) working(ctx context.Context, scope Repository) (bool, error) {
	const mostRunning = 10_000
	running, err := s.queue.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateRunning).Kinds(reconcileArgs{}.Kind(), runArgs{}.Kind()).First(mostRunning))
	if err != nil {
		return false, err
	}
	for _, job := range running.Jobs {
		var repo Repository
		if err := json.Unmarshal(job.EncodedArgs, &repo); err != nil || scope.covers(repo) {
			return true, err
		}
	}
	return false, nil
}
