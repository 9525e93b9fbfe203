package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/handoff-gate/handoff/checks"
)

const (
	// runTries is how often a run may fail to start, over twelve minutes, before its verdict says so.
	runTries = 20
	// A run that was cancelled has no row, so it does not start and its late result changes nothing.
	awaitedRun = thisPull + ` AND job = $4 AND results IS NULL`
)

type runArgs struct{ Key }

func (runArgs) Kind() string { return "run" }

type runWorker struct {
	river.WorkerDefaults[runArgs]
	store *Store
	jobs  Jobs
}

func (w *runWorker) Timeout(*river.Job[runArgs]) time.Duration { return w.jobs.RunTimeout }

func (w *runWorker) Work(ctx context.Context, job *river.Job[runArgs]) error {
	s, key := w.store, job.Args.Key
	var run checks.Run
	var failures int
	err := s.db.QueryRowContext(ctx, `SELECT run, failures FROM runs WHERE `+awaitedRun, key.args(job.ID)...).Scan(asJSON{&run}, &failures)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	pull := &Pull{Key: key}
	if err == nil {
		pull, err = s.pull(ctx, key)
	}
	if err == nil {
		err = w.run(ctx, pull, job.ID, run)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		return river.JobSnooze(0)
	}
	ctx = context.WithoutCancel(ctx)
	if pause := s.notePause(ctx, w.jobs, key.Installation); pause > 0 {
		return river.JobSnooze(pause)
	}
	pull.Log(s.log).Warn("a run could not start", "failures", failures+1, "error", err)
	troubled := Finished{Results: slices.Repeat([]checks.Result{{Trouble: err.Error()}}, len(run.Steps))}
	if failures+1 >= runTries && s.finishRun(ctx, key, job.ID, troubled) == nil {
		return nil
	}
	// If this fails too, the run is only tried once more.
	_, _ = s.db.ExecContext(ctx, `UPDATE runs SET failures = failures + 1 WHERE `+awaitedRun, key.args(job.ID)...)
	return river.JobSnooze(backOff(failures))
}

func (w *runWorker) run(ctx context.Context, pull *Pull, job int64, run checks.Run) error {
	s := w.store
	if gone, err := withdrawn(ctx, s.db, pull.Repository); err != nil {
		return err
	} else if gone {
		_, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE `+awaitedRun, pull.args(job)...)
		return err
	}
	finished, err := w.jobs.Run(ctx, pull, run, s.startLog(ctx, pull.Key, job))
	if err != nil {
		return err
	}
	return s.finishRun(ctx, pull.Key, job, finished)
}

func (s *Store) finishRun(ctx context.Context, key Key, job int64, finished Finished) error {
	passed := !slices.ContainsFunc(finished.Results, func(r checks.Result) bool { return !r.Passed() })
	return s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE runs SET results = $5, passed = $6, toolchains = $7, finished_at = $8 WHERE `+awaitedRun,
			key.args(job, asJSON{finished.Results}, passed, finished.Toolchains, time.Now().Unix())...)
		if err != nil || len(finished.Results) == 0 {
			return err // a run of no steps only warms up
		}
		return s.wake(ctx, tx, key, nil)
	})
}
