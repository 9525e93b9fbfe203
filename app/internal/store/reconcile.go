package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
)

type reconcileArgs struct{ Key }

func (reconcileArgs) Kind() string                 { return "reconcile" }
func (reconcileArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: reconcileQueue} }

// Wake asks for a reconcile of a pull request that the store knows.
func (s *Store) Wake(ctx context.Context, key Key) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return s.wake(ctx, tx, key, nil) })
}

// WakeGroups asks for a reconcile of the repository's open merge groups, apart from key.
func (s *Store) WakeGroups(ctx context.Context, key Key) error {
	groups, err := collect(ctx, s.db, plain[int], `SELECT number FROM pulls WHERE installation = $1 AND repository = $2 AND number < 0 AND number <> $3 AND head <> ''`, key.args()...)
	for _, number := range groups {
		err = errors.Join(err, s.Wake(ctx, Key{key.Repository, number}))
	}
	return err
}

// wake counts the request, and queues a job only if there is none: bursts
// collapse. River's unique jobs would lose a request made while the job runs.
func (s *Store) wake(ctx context.Context, tx *sql.Tx, key Key, note *Note) error {
	var wakes, job, failures int64
	err := tx.QueryRowContext(ctx, `UPDATE pulls SET wakes = wakes + 1 WHERE `+thisPull+` RETURNING wakes, job, failures`, key.args()...).Scan(&wakes, &job, &failures)
	if err != nil {
		return err
	}
	if note != nil {
		if _, err := tx.ExecContext(ctx, `INSERT INTO notes (installation, repository, number, wake, note) VALUES ($1, $2, $3, $4, $5)`, key.args(wakes, asJSON{note})...); err != nil {
			return err
		}
	}
	switch {
	case job == 0:
		return s.queueReconcile(ctx, tx, key)
	case failures > 0:
		_, err = s.queue.JobRetryTx(ctx, tx, job) // news cuts the wait short
	}
	return err
}

func (s *Store) queueReconcile(ctx context.Context, tx *sql.Tx, key Key) error {
	inserted, err := s.queue.InsertTx(ctx, tx, reconcileArgs{key}, nil)
	if err != nil {
		return err
	}
	s.announce(reconcileQueue)
	_, err = tx.ExecContext(ctx, `UPDATE pulls SET job = $4 WHERE `+thisPull, key.args(inserted.Job.ID)...)
	return err
}

// Outdated reports whether a note has arrived since the pull request was loaded.
func (s *Store) Outdated(ctx context.Context, pull *Pull) (outdated bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM notes WHERE `+thisPull+` AND wake > $4)`, pull.args(pull.wakes)...).Scan(&outdated)
	return outdated, err
}

type reconcileWorker struct {
	river.WorkerDefaults[reconcileArgs]
	store *Store
	jobs  Jobs
}

func (*reconcileWorker) Timeout(*river.Job[reconcileArgs]) time.Duration { return reconcileTimeout }

func (w *reconcileWorker) Work(ctx context.Context, job *river.Job[reconcileArgs]) error {
	s, key := w.store, job.Args.Key
	err := w.reconcile(ctx, job)
	if err == nil {
		return nil
	}
	var failures int
	if ctx.Err() == nil {
		s.log.Warn("reconcile will be tried again", "repository", key.ID, "pull", key.Number, "error", err)
		// The count only paces the retries, so losing it does no harm.
		_ = s.db.QueryRowContext(ctx, `UPDATE pulls SET failures = failures + 1 WHERE `+thisPull+` RETURNING failures - 1`, key.args()...).Scan(&failures)
	}
	return retryLater(ctx, failures)
}

func (w *reconcileWorker) reconcile(ctx context.Context, job *river.Job[reconcileArgs]) error {
	s := w.store
	pull, err := s.pull(ctx, job.Args.Key)
	if errors.Is(err, ErrNotFound) || err == nil && pull.job != job.ID {
		return nil // it was removed, or this job had done its work when its process died
	}
	if err != nil {
		return err
	}
	if gone, err := withdrawn(ctx, s.db, pull.Repository); err != nil {
		return err
	} else if gone {
		return s.endReconcile(ctx, pull, 0) // the notes wait for its return
	}
	notes, err := collect(ctx, s.db, func(n *Note) []any { return []any{&n.Wake, asJSON{n}} },
		`SELECT wake, note FROM notes WHERE `+thisPull+` AND wake <= $4 ORDER BY wake`, pull.args(pull.wakes)...)
	if err != nil {
		return err
	}
	if err := w.jobs.Reconcile(ctx, pull, notes); err != nil {
		return err
	}
	return s.endReconcile(ctx, pull, pull.wakes)
}

// endReconcile drops the notes up to a wake, and queues another job if more was asked meanwhile.
func (s *Store) endReconcile(ctx context.Context, pull *Pull, served int64) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM notes WHERE `+thisPull+` AND wake <= $4`, pull.args(served)...); err != nil {
			return err
		}
		var wakes int64
		err := tx.QueryRowContext(ctx, `UPDATE pulls SET job = 0, failures = 0 WHERE `+thisPull+` RETURNING wakes`, pull.args()...).Scan(&wakes)
		if err != nil || wakes == pull.wakes {
			return err
		}
		return s.queueReconcile(ctx, tx, pull.Key)
	})
}
