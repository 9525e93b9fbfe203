package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
)

// A reconcile for a burst of requests waits first, and longer for more, so that a flood costs few reconciles.
const (
	burstSize      = 10
	waitPerRequest = 50 * time.Millisecond
)

// postponedPriority is behind the jobs of a quiet installation.
const postponedPriority = 2

// A Request asks for a reconcile of one pull request.
type Request struct {
	store.Key
	// Repo is needed if the pull request may have no record yet.
	Repo github.Repo
	// Notes come oldest first.
	Notes []store.Note
	// Webhooks counts the webhooks that it stands for, and Delivery is the latest one.
	Webhooks int
	Delivery string
}

// Reconcile asks for a reconcile, unless the repository is suspended or removed.
func (q *Queue) Reconcile(ctx context.Context, request Request) error {
	return q.db.Transact(ctx, func(tx *store.Tx) error {
		if active, err := tx.Installations.IsActive(ctx, request.Repository); err != nil || !active {
			return err
		}
		return q.ReconcileTx(ctx, tx, request)
	})
}

// ReconcileTx counts the request, and adds a job only if the pull request has none. So a burst becomes one job.
// River's own unique jobs would lose a request that comes while the job runs.
func (q *Queue) ReconcileTx(ctx context.Context, tx *store.Tx, request Request) error {
	count := max(request.Webhooks, 1)
	schedule, err := tx.Schedules.AddRequests(ctx, request.Key, count, request.Repo, request.Delivery)
	if err != nil {
		return store.IgnoreNotFound(err) // its repository has been removed
	}
	if err := tx.Notes.Add(ctx, request.Key, request.Notes, schedule.Requests); err != nil {
		return err
	}
	if schedule.Job == 0 {
		return q.addReconcileJob(ctx, tx, request.Key, count)
	}
	// A short backoff is left alone, or a flood of webhooks would become a flood of retries.
	if schedule.Wait() > store.LongestBurstWait {
		return q.retryNow(ctx, tx, request.Key, schedule.Job)
	}
	return nil
}

// ReconcileMergeGroups asks for a reconcile of the open merge groups in a repository, apart from the one given.
func (q *Queue) ReconcileMergeGroups(ctx context.Context, from store.Key) error {
	groups, err := q.db.Pulls.Find(ctx, store.Filter{Scope: from.Repository, MergeGroups: true})
	for _, group := range groups {
		if group != from {
			err = errors.Join(err, q.Reconcile(ctx, Request{Key: group}))
		}
	}
	return err
}

// rereadAll asks for reconciles that fetch everything again.
func (q *Queue) rereadAll(ctx context.Context, tx *store.Tx, keys []store.Key) error {
	for _, key := range keys {
		if err := q.ReconcileTx(ctx, tx, Request{Key: key, Notes: []store.Note{{Pushed: true}}}); err != nil {
			return err
		}
	}
	return nil
}

// retryNow skips a backoff or a postponement: a new webhook may have fixed the failure, or may end a pass.
func (q *Queue) retryNow(ctx context.Context, tx *store.Tx, key store.Key, job int64) error {
	if _, err := q.river.JobRetryTx(ctx, tx.SQL, job); err != nil {
		return fmt.Errorf("retry a job: %w", err)
	}
	return tx.Schedules.SetJob(ctx, key, job, time.Now())
}

func (q *Queue) addReconcileJob(ctx context.Context, tx *store.Tx, key store.Key, requests int) error {
	backlog, err := tx.Schedules.Backlog(ctx, key.Installation)
	if err != nil {
		return err
	}
	job, err := q.insert(ctx, tx, reconcileArgs{key}, ReconcileQueue, backlog)
	if err != nil {
		return err
	}
	notBefore := time.UnixMilli(0)
	if requests >= burstSize {
		notBefore = time.Now().Add(min(time.Duration(requests)*waitPerRequest, store.LongestBurstWait))
	}
	return tx.Schedules.SetJob(ctx, key, job, notBefore)
}

type reconcileArgs struct{ store.Key }

func (reconcileArgs) Kind() string { return "reconcile" }

type reconcileWorker struct {
	river.WorkerDefaults[reconcileArgs]
	*Queue
}

func (*reconcileWorker) Timeout(*river.Job[reconcileArgs]) time.Duration { return reconcileTimeout }

func (w *reconcileWorker) Work(ctx context.Context, job *river.Job[reconcileArgs]) error {
	key := job.Args.Key
	pull, err := w.db.Pulls.Get(ctx, key)
	var wait time.Duration
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil // its repository has been removed
	case err == nil && pull.Schedule.Job != job.ID:
		return nil // this job had done its work when its process died
	case err == nil:
		pull.Schedule.RequestedAt = job.CreatedAt
		wait, err = w.reconcile(ctx, pull, job.Queue)
	}
	if err != nil {
		return river.JobSnooze(w.recordFailure(ctx, key, pull, err))
	}
	if wait > 0 {
		return river.JobSnooze(wait)
	}
	return nil
}

// reconcile returns how long the job must wait before it goes on, or 0 if it is done.
func (w *reconcileWorker) reconcile(ctx context.Context, pull *store.Pull, queue string) (time.Duration, error) {
	// A longer wait is a backoff, which River has already kept.
	if wait := pull.Schedule.Wait(); wait > 0 && wait <= store.LongestBurstWait {
		return wait, nil
	}
	active, err := w.db.Installations.IsActive(ctx, pull.Repository)
	if err != nil {
		return 0, err
	}
	if !active {
		return 0, w.finish(ctx, pull, 0) // the notes are kept until it returns
	}
	if pause, err := w.db.Installations.Pause(ctx, pull.Installation); err != nil || pause > 0 {
		return pause, err
	}
	notes, err := w.db.Notes.List(ctx, pull.Key)
	if err != nil {
		return 0, err
	}
	if queue != HeavyQueue {
		if moved, err := w.moveIfHeavy(ctx, pull.Key, notes); moved || err != nil {
			return 0, err
		}
	}
	err = w.handlers.Reconcile(ctx, pull, notes)
	if until, isPostponed := PostponedUntil(err); isPostponed {
		return 0, w.postpone(ctx, pull, until)
	}
	if err != nil {
		return 0, err
	}
	return 0, w.finish(ctx, pull, pull.Schedule.Requests)
}

// postpone keeps the notes for a later job. A snooze could miss a request that comes just as this job ends.
func (w *reconcileWorker) postpone(ctx context.Context, pull *store.Pull, until time.Time) error {
	pull.Logger(w.log).Info("writes are postponed, to stay within GitHub's limits",
		"for", time.Until(until).Round(time.Second))
	return w.db.Transact(ctx, func(tx *store.Tx) error {
		requests, err := tx.Schedules.Finish(ctx, pull.Key)
		if err != nil {
			return err
		}
		if unserved := requests - pull.Schedule.Requests; unserved > 0 {
			return w.addReconcileJob(ctx, tx, pull.Key, int(unserved))
		}
		options := &river.InsertOpts{Queue: ReconcileQueue, Priority: postponedPriority, ScheduledAt: until}
		inserted, err := w.river.InsertTx(ctx, tx.SQL, reconcileArgs{pull.Key}, options)
		if err != nil {
			return fmt.Errorf("postpone a reconcile job: %w", err)
		}
		return tx.Schedules.SetJob(ctx, pull.Key, inserted.Job.ID, until)
	})
}

// finish deletes the notes that were used, and adds another job if more requests came in the meantime.
func (w *reconcileWorker) finish(ctx context.Context, pull *store.Pull, lastUsedNote int64) error {
	return w.db.Transact(ctx, func(tx *store.Tx) error {
		requests, err := tx.Schedules.Finish(ctx, pull.Key)
		if err != nil {
			return err
		}
		if err := tx.Notes.DeleteThrough(ctx, pull.Key, lastUsedNote); err != nil {
			return err
		}
		if unserved := requests - pull.Schedule.Requests; unserved > 0 {
			return w.addReconcileJob(ctx, tx, pull.Key, int(unserved))
		}
		return nil
	})
}

// recordFailure returns how long the job waits before its next try.
func (w *reconcileWorker) recordFailure(
	ctx context.Context, key store.Key, pull *store.Pull, cause error,
) time.Duration {
	if wait, ok := w.waitWithoutBlame(ctx, key.Installation); ok {
		return wait
	}
	wait := backoff(pull.Schedule.Failures)
	pull.Logger(w.log).Warn("reconcile will be tried again", "in", wait, "error", cause)
	// The count only paces the retries, so losing it does no harm.
	_ = w.db.Schedules.AddFailure(context.WithoutCancel(ctx), key, time.Now().Add(wait))
	return wait
}
