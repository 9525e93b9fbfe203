package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/handoff-gate/handoff/checks"
)

// Finished is what a run produced.
type Finished struct {
	Results []checks.Result
	// Toolchains identifies the environment, since a pass is reused only in the same one.
	Toolchains string
}

type runArgs struct {
	Key
	Run checks.Run `json:"run"`
}

func (runArgs) Kind() string                 { return "run" }
func (runArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: runQueue} }

// Results returns the pull request's finished runs at a head and, unless it was
// rechecked there, the passes of other pull requests at that commit.
func (s *Store) Results(ctx context.Context, pull *Pull, head, toolchains string) (map[string][]checks.Result, error) {
	type row struct {
		key     string
		results []checks.Result
	}
	// Its own rows come last, and so win.
	rows, err := collect(ctx, s.db, func(r *row) []any { return []any{&r.key, asJSON{&r.results}} },
		`SELECT run_key, results FROM runs WHERE installation = $1 AND repository = $2 AND head = $4 AND results IS NOT NULL
		AND (number = $3 OR (passed AND toolchains = $5 AND $6)) ORDER BY number = $3`, pull.args(head, toolchains, pull.Rechecked != head)...)
	results := make(map[string][]checks.Result, len(rows))
	for _, r := range rows {
		results[r.key] = r.results
	}
	return results, err
}

// ForgetRuns drops all of a pull request's runs, finished or not.
func (s *Store) ForgetRuns(ctx context.Context, key Key) error {
	if err := s.WantRuns(ctx, key, "", nil); err != nil {
		return err
	}
	_, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE `+thisPull, key.args()...)
	return err
}

// KeepOnlyPasses drops the finished runs that may not be reused: failures, and passes with other toolchains.
func (s *Store) KeepOnlyPasses(ctx context.Context, key Key, toolchains string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE `+thisPull+` AND results IS NOT NULL AND NOT (passed AND toolchains = $4)`, key.args(toolchains)...)
	return err
}

// WantRuns makes the wanted runs the only ones under way: it queues the new and cancels the rest.
func (s *Store) WantRuns(ctx context.Context, key Key, head string, wanted []checks.Run) error {
	type row struct {
		key, head string
		job       int64
		finished  bool
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		rows, err := collect(ctx, tx, func(r *row) []any { return []any{&r.key, &r.head, &r.job, &r.finished} },
			`SELECT run_key, head, job, results IS NOT NULL FROM runs WHERE `+thisPull, key.args()...)
		if err != nil {
			return err
		}
		missing := map[string]checks.Run{}
		for _, run := range wanted {
			missing[run.Key()] = run
		}
		for _, r := range rows {
			_, isWanted := missing[r.key]
			if isWanted && r.head == head || r.finished && !isWanted {
				delete(missing, r.key)
			} else if err := s.dropRun(ctx, tx, key, r.key, r.job, r.finished); err != nil {
				return err
			}
		}
		for runKey, run := range missing {
			inserted, err := s.queue.InsertTx(ctx, tx, runArgs{key, run}, nil)
			if err != nil {
				return err
			}
			s.announce(runQueue)
			if _, err := tx.ExecContext(ctx, `INSERT INTO runs (installation, repository, number, run_key, head, job) VALUES ($1, $2, $3, $4, $5, $6)`,
				key.args(runKey, head, inserted.Job.ID)...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) dropRun(ctx context.Context, tx *sql.Tx, key Key, runKey string, job int64, finished bool) error {
	if !finished {
		if err := s.cancelJob(ctx, tx, job); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM runs WHERE `+thisPull+` AND run_key = $4`, key.args(runKey)...)
	return err
}

type runWorker struct {
	river.WorkerDefaults[runArgs]
	store *Store
	jobs  Jobs
}

func (w *runWorker) Timeout(*river.Job[runArgs]) time.Duration { return w.jobs.RunTimeout }

func (w *runWorker) Work(ctx context.Context, job *river.Job[runArgs]) error {
	err := w.run(ctx, job)
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		w.store.log.Warn("run will be tried again", "repository", job.Args.ID, "pull", job.Args.Number, "error", err)
	}
	return retryLater(ctx, slowRetry)
}

func (w *runWorker) run(ctx context.Context, job *river.Job[runArgs]) error {
	// A run that was cancelled has no row, so it does not start and its late result changes nothing.
	const awaited = thisPull + ` AND job = $4 AND results IS NULL`
	s, key := w.store, job.Args.Key
	var wanted bool
	if err := s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM runs WHERE `+awaited+`)`, key.args(job.ID)...).Scan(&wanted); err != nil || !wanted {
		return err
	}
	pull, err := s.pull(ctx, key)
	if err != nil {
		return err
	}
	if gone, err := withdrawn(ctx, s.db, key.Repository); err != nil {
		return err
	} else if gone {
		_, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE `+awaited, key.args(job.ID)...)
		return err
	}
	finished, err := w.jobs.Run(ctx, pull, job.Args.Run, s.startLog(ctx, key, job.ID))
	if err != nil {
		return err
	}
	passed := !slices.ContainsFunc(finished.Results, func(r checks.Result) bool { return !r.Passed() })
	return s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE runs SET results = $5, passed = $6, toolchains = $7 WHERE `+awaited,
			key.args(job.ID, asJSON{finished.Results}, passed, finished.Toolchains)...); err != nil {
			return err
		}
		return s.wake(ctx, tx, key, nil)
	})
}
