// Package queue schedules the App's jobs on River: reconciles, runs, warming and removals.
package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
)

// The names of the queues.
const (
	ReconcileQueue = "reconcile"
	RunQueue       = "run"
	// HeavyQueue has the reconciles for a flood of comments or a very long thread.
	// Its few workers bound the time and the memory that those can take from other pull requests.
	HeavyQueue = "heavy"
	// These have workers of their own, so that their jobs never take the place of a run.
	// A probe that a gate waits for does not queue behind those that nobody waits for.
	warmQueue         = "warm"
	probeQueue        = "probe"
	awaitedProbeQueue = "awaited_probe"
)

const (
	reconcilers      = 16
	heavyReconcilers = 2
	// reconcileTimeout leaves room for the first fetch of a large repository.
	reconcileTimeout = 30 * time.Minute
	// Only crashes use up attempts. A job that fails is snoozed instead.
	maxAttempts     = 1000
	shortestBackoff = 250 * time.Millisecond
	longestBackoff  = time.Minute
	// keepFinished is short, because the records say all that a finished job could.
	keepFinished = 10 * time.Minute
)

// Handlers do the work of the jobs.
type Handlers struct {
	// Reconcile runs one at a time for each pull request. After an error it is tried again, with the same notes.
	// It is nil in a process that only runs checks.
	Reconcile func(context.Context, *store.Pull, []store.Note) error
	// Run carries out one run, and passes its output to log as it comes. Its context ends when the run is cancelled.
	Run func(ctx context.Context, pull *store.Pull, run checks.Run, log func(store.LogPiece)) (store.RunOutput, error)
	// ClaimQuiet succeeds if this process has no run, and keeps other retries waiting until release is called.
	ClaimQuiet func() (release func(), isQuiet bool)
	// Warm makes the runs on the default branch of a pull request's repository. It gives way to Run.
	Warm func(ctx context.Context, pull *store.Pull, branch string) error
	// RemoveFiles deletes the files of a repository or an installation.
	RemoveFiles func(store.Repository) error
	// PausedUntil says when a rate limit that this process has hit ends.
	PausedUntil func(installation int64) time.Time
	// Runners is how many runs go on at once, and RunTimeout is the longest that one can take.
	Runners    int
	RunTimeout time.Duration
}

// A Queue adds jobs and works on them.
type Queue struct {
	db       *store.DB
	log      *slog.Logger
	handlers Handlers
	river    *river.Client[*sql.Tx]
}

// New returns a Queue. It can be used after Start.
func New(db *store.DB, log *slog.Logger) *Queue { return &Queue{db: db, log: log} }

// Start works on the jobs until Stop.
func (q *Queue) Start(ctx context.Context, handlers Handlers) (err error) {
	q.handlers = handlers
	workers := river.NewWorkers()
	river.AddWorker(workers, &reconcileWorker{Queue: q})
	river.AddWorker(workers, &runWorker{Queue: q})
	river.AddWorker(workers, &warmWorker{Queue: q})
	river.AddWorker(workers, &removeWorker{Queue: q})
	queues := map[string]river.QueueConfig{}
	if handlers.Reconcile != nil {
		queues[ReconcileQueue] = river.QueueConfig{MaxWorkers: reconcilers}
		queues[HeavyQueue] = river.QueueConfig{MaxWorkers: heavyReconcilers}
	}
	if handlers.Runners > 0 {
		queues[RunQueue] = river.QueueConfig{MaxWorkers: handlers.Runners}
		queues[warmQueue] = river.QueueConfig{MaxWorkers: 1}
		queues[probeQueue] = river.QueueConfig{MaxWorkers: max(1, handlers.Runners/2)}
		queues[awaitedProbeQueue] = river.QueueConfig{MaxWorkers: max(1, handlers.Runners/2)}
	}
	q.river, err = river.NewClient(q.db.QueueDriver, &river.Config{
		ID:                          q.db.ProcessName(),
		Workers:                     workers,
		Queues:                      queues,
		FetchCooldown:               time.Millisecond,
		FetchPollInterval:           shortestBackoff,
		MaxAttempts:                 maxAttempts,
		CompletedJobRetentionPeriod: keepFinished,
		CancelledJobRetentionPeriod: keepFinished,
		// River would take a long run for a stuck one. Watch finds the jobs whose process has died.
		RescueStuckJobsAfter: handlers.RunTimeout + reconcileTimeout,
		Logger:               slog.New(warningsOnly{q.log.Handler()}),
	})
	if err != nil {
		return fmt.Errorf("create the job queue: %w", err)
	}
	return q.river.Start(context.WithoutCancel(ctx))
}

// Stop interrupts the running jobs. The next Start takes them up again.
func (q *Queue) Stop(ctx context.Context) error { return q.river.StopAndCancel(ctx) }

// Watch takes over the jobs of processes that have died, until ctx ends.
// An error means that the others now take this process for dead, so it must stop.
func (q *Queue) Watch(ctx context.Context) error {
	if q.db.ProcessName() == "" {
		return nil // no other process shares the database
	}
	for ticks := time.Tick(time.Second); ; {
		if err := q.db.CheckSession(); err != nil {
			return err
		}
		count, err := q.db.RequeueOrphans(ctx)
		if count > 0 {
			q.log.Info("took over the jobs of a process that died", "jobs", count)
		}
		if err != nil && ctx.Err() == nil {
			q.log.Warn("could not look for the jobs of dead processes", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

// Resume queues the work of a database that has just been loaded from a backup, which holds no jobs.
func Resume(ctx context.Context, db *store.DB, tx *store.Tx) error {
	client, err := river.NewClient(db.QueueDriver, &river.Config{MaxAttempts: maxAttempts})
	if err != nil {
		return fmt.Errorf("create the job queue: %w", err)
	}
	q := &Queue{db: db, river: client}
	keys, err := tx.Schedules.ClearAll(ctx)
	if err != nil {
		return err
	}
	if err := q.rereadAll(ctx, tx, keys); err != nil {
		return err
	}
	removals, err := tx.Installations.UnfinishedRemovals(ctx)
	for _, scope := range removals {
		err = errors.Join(err, q.queueRemoval(ctx, tx, scope))
	}
	return err
}

// insert adds a job. The backlog is how many such jobs its installation has already: a quiet installation goes first.
func (q *Queue) insert(
	ctx context.Context, tx *store.Tx, args river.JobArgs, queue string, backlog int,
) (int64, error) {
	rank, _ := slices.BinarySearch([]int{2, 8, 64}, backlog+1)
	inserted, err := q.river.InsertTx(ctx, tx.SQL, args, &river.InsertOpts{Queue: queue, Priority: 1 + rank})
	if err != nil {
		return 0, fmt.Errorf("queue a %s job: %w", args.Kind(), err)
	}
	q.db.AnnounceJob(queue)
	return inserted.Job.ID, nil
}

// cancel ends a job, unless it is already gone.
func (q *Queue) cancel(ctx context.Context, tx *store.Tx, job int64) error {
	if _, err := q.river.JobCancelTx(ctx, tx.SQL, job); err != nil && !errors.Is(err, river.ErrNotFound) {
		return fmt.Errorf("cancel a job: %w", err)
	}
	return nil
}

// jobsIn lists those of the selected jobs that work on a repository or an installation.
func (q *Queue) jobsIn(
	ctx context.Context, tx *store.Tx, scope store.Repository, selected *river.JobListParams,
) (jobs []int64, err error) {
	const maxListed = 10_000
	listed, err := q.river.JobListTx(ctx, tx.SQL, selected.First(maxListed))
	if err != nil {
		return nil, fmt.Errorf("list the jobs: %w", err)
	}
	for _, job := range listed.Jobs {
		var repo store.Repository
		if err := json.Unmarshal(job.EncodedArgs, &repo); err != nil {
			return nil, fmt.Errorf("read job %d: %w", job.ID, err)
		}
		if scope.Covers(repo) {
			jobs = append(jobs, job.ID)
		}
	}
	return jobs, nil
}

// waitWithoutBlame returns how long a job that failed must wait, if the cause was a shutdown or a rate limit.
// Neither counts as a failure of the job.
func (q *Queue) waitWithoutBlame(ctx context.Context, installation int64) (time.Duration, bool) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return 0, true
	}
	until := q.handlers.PausedUntil(installation)
	wait := time.Until(until)
	if wait <= 0 {
		return 0, false
	}
	q.log.Warn("waiting out GitHub's rate limit", "installation", installation, "for", wait.Round(time.Second))
	// This tells the other processes. If it fails, each of them hits the limit once.
	_ = q.db.Installations.PauseUntil(context.WithoutCancel(ctx), installation, until)
	return wait, true
}

func backoff(earlierFailures int) time.Duration {
	return min(shortestBackoff<<min(earlierFailures, 10), longestBackoff)
}

// warningsOnly keeps River's routine messages out of the log.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
