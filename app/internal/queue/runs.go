package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
)

// maxStartFailures is how often a run may fail to start before its verdict says so. That takes about twelve minutes.
const maxStartFailures = 20

// quietPatience is how long a retry waits for a machine with no other run. A busy server may never have one.
const quietPatience = time.Minute

// SetRuns makes the wanted runs the only unfinished ones: it queues the new runs and cancels the rest.
func (q *Queue) SetRuns(ctx context.Context, key store.Key, head string, wanted []checks.Run) error {
	return q.db.Transact(ctx, func(tx *store.Tx) error {
		stored, err := tx.Runs.List(ctx, key)
		if err != nil {
			return err
		}
		missing := map[string]bool{}
		for _, run := range wanted {
			missing[run.Key()] = true
		}
		for _, run := range stored {
			isWanted := missing[run.RunKey]
			switch {
			case isWanted && run.Head == head:
				delete(missing, run.RunKey)
			case isWanted || !run.Finished:
				if err := q.deleteRun(ctx, tx, key, run); err != nil {
					return err
				}
			}
		}
		// They start, and their logs are shown, in the verdict's order.
		for _, run := range wanted {
			if !missing[run.Key()] {
				continue
			}
			delete(missing, run.Key())
			if err := q.addRun(ctx, tx, key, head, run); err != nil {
				return err
			}
		}
		return nil
	})
}

// CancelRuns cancels a pull request's unfinished runs.
func (q *Queue) CancelRuns(ctx context.Context, key store.Key) error {
	return q.SetRuns(ctx, key, "", nil)
}

// ForgetRuns deletes all of a pull request's runs, finished or not.
func (q *Queue) ForgetRuns(ctx context.Context, key store.Key) error {
	return q.db.Transact(ctx, func(tx *store.Tx) error {
		stored, err := tx.Runs.List(ctx, key)
		for _, run := range stored {
			err = errors.Join(err, q.deleteRun(ctx, tx, key, run))
		}
		return err
	})
}

func (q *Queue) addRun(ctx context.Context, tx *store.Tx, key store.Key, head string, run checks.Run) error {
	backlog, err := tx.Runs.Backlog(ctx, key.Installation)
	if err != nil {
		return err
	}
	job, err := q.insert(ctx, tx, runArgs{key}, queueOf(run), backlog)
	if err != nil {
		return err
	}
	return tx.Runs.Add(ctx, key, head, job, run)
}

func queueOf(run checks.Run) string {
	switch {
	case run.Probe == nil:
		return RunQueue
	case run.Probe.Awaited:
		return awaitedProbeQueue
	}
	return probeQueue
}

func (q *Queue) deleteRun(ctx context.Context, tx *store.Tx, key store.Key, run store.RunStatus) error {
	if !run.Finished {
		if err := q.cancel(ctx, tx, run.Job); err != nil {
			return err
		}
	}
	return tx.Runs.Delete(ctx, key, run.RunKey)
}

type runArgs struct{ store.Key }

func (runArgs) Kind() string { return "run" }

type runWorker struct {
	river.WorkerDefaults[runArgs]
	*Queue
}

func (w *runWorker) Timeout(*river.Job[runArgs]) time.Duration { return w.handlers.RunTimeout }

func (w *runWorker) Work(ctx context.Context, job *river.Job[runArgs]) error {
	key := job.Args.Key
	awaited, err := w.db.Runs.Awaited(ctx, key, job.ID)
	if err != nil {
		return w.retryUnlessGone(err)
	}
	pull, err := w.db.Pulls.Get(ctx, key)
	if err != nil {
		return w.retryUnlessGone(err)
	}
	if awaited.Run.Attempt > 0 && time.Since(job.CreatedAt) < quietPatience {
		release, isQuiet := w.handlers.ClaimQuiet()
		if !isQuiet {
			// It waits in the queue, where it takes no runner's place, and another machine can take it.
			pull.Logger(w.log).Debug("a retry waits for quiet", "attempt", awaited.Run.Attempt)
			return river.JobSnooze(shortestBackoff)
		}
		defer release()
	}
	if err = w.run(ctx, pull, job.ID, awaited.Run); err == nil {
		return nil
	}
	if wait, ok := w.waitWithoutBlame(ctx, key.Installation); ok {
		return river.JobSnooze(wait)
	}
	ctx = context.WithoutCancel(ctx)
	pull.Logger(w.log).Warn("a run could not start", "failures", awaited.Failures+1, "error", err)
	if awaited.Failures+1 >= maxStartFailures {
		results := slices.Repeat([]checks.Result{{Trouble: err.Error()}}, len(awaited.Run.Steps))
		if w.finish(ctx, key, job.ID, store.RunOutput{Results: results}) == nil {
			return nil
		}
	}
	// If this fails too, the run is only tried once more.
	_ = w.db.Runs.AddFailure(ctx, key, job.ID)
	return river.JobSnooze(backoff(awaited.Failures))
}

// retryUnlessGone ends the job of a run that was cancelled. After any other error it tries again.
func (w *runWorker) retryUnlessGone(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	w.log.Warn("a run could not start", "error", err)
	return river.JobSnooze(time.Second)
}

func (w *runWorker) run(ctx context.Context, pull *store.Pull, job int64, run checks.Run) error {
	active, err := w.db.Installations.IsActive(ctx, pull.Repository)
	if err != nil {
		return err
	}
	if !active {
		return w.db.Runs.Delete(ctx, pull.Key, run.Key())
	}
	output, err := w.handlers.Run(ctx, pull, run, w.db.LiveLogs.Start(ctx, pull.Key, job))
	if err != nil {
		return err
	}
	return w.finish(ctx, pull.Key, job, output)
}

// finish stores the results, and asks for the reconcile that will use them.
func (w *runWorker) finish(ctx context.Context, key store.Key, job int64, output store.RunOutput) error {
	return w.db.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.Runs.Finish(ctx, key, job, output); err != nil {
			return err
		}
		if len(output.Results) == 0 {
			return nil // a run with no steps only fills the caches
		}
		return w.ReconcileTx(ctx, tx, Request{Key: key})
	})
}
