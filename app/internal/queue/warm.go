package queue

import (
	"context"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/handoff-gate/handoff/app/internal/store"
)

// judgedLately is how long after a verdict on an agent's pull request the default branch is worth warming.
const judgedLately = 7 * 24 * time.Hour

// Warm asks for the runs on the default branch's tip that pull requests will need, in place of an earlier request.
func (q *Queue) Warm(ctx context.Context, tx *store.Tx, repo store.Repository, branch string) error {
	if active, err := tx.Installations.IsActive(ctx, repo); err != nil || !active {
		return err
	}
	subject, err := tx.Receipts.LastJudged(ctx, repo, time.Now().Add(-judgedLately))
	if err != nil {
		return store.IgnoreNotFound(err)
	}
	if err := q.cancelWarming(ctx, tx, repo); err != nil {
		return err
	}
	args := warmArgs{Key: store.Key{Repository: repo, Subject: subject}, Branch: branch}
	_, err = q.insert(ctx, tx, args, warmQueue, 0)
	return err
}

func (q *Queue) cancelWarming(ctx context.Context, tx *store.Tx, scope store.Repository) error {
	unfinished := river.NewJobListParams().Kinds(warmArgs{}.Kind()).States(
		rivertype.JobStateAvailable, rivertype.JobStateScheduled, rivertype.JobStateRetryable, rivertype.JobStateRunning)
	jobs, err := q.jobsIn(ctx, tx, scope, unfinished)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if err := q.cancel(ctx, tx, job); err != nil {
			return err
		}
	}
	return nil
}

// warmArgs name a pull request only because its record says where the repository is.
type warmArgs struct {
	store.Key
	Branch string `json:"branch"`
}

func (warmArgs) Kind() string { return "warm" }

type warmWorker struct {
	river.WorkerDefaults[warmArgs]
	*Queue
}

func (w *warmWorker) Timeout(*river.Job[warmArgs]) time.Duration { return w.handlers.RunTimeout }

// Work does not try again after a failure: the first pull request that needs the runs then makes them.
func (w *warmWorker) Work(ctx context.Context, job *river.Job[warmArgs]) error {
	err := w.warm(ctx, job.Args)
	if err == nil {
		return nil
	}
	if wait, ok := w.waitWithoutBlame(ctx, job.Args.Installation); ok {
		return river.JobSnooze(wait)
	}
	w.log.Warn("could not warm the default branch",
		"installation", job.Args.Installation, "repository", job.Args.ID, "error", err)
	return nil
}

func (w *warmWorker) warm(ctx context.Context, args warmArgs) error {
	pull, err := w.db.Pulls.Get(ctx, args.Key)
	if err != nil {
		return store.IgnoreNotFound(err)
	}
	// What is left of the quota after a rate limit is for the pull requests.
	if pause, err := w.db.Installations.Pause(ctx, args.Installation); err != nil || pause > 0 {
		return err
	}
	return w.handlers.Warm(ctx, pull, args.Branch)
}
