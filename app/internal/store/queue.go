package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/handoff-gate/handoff/checks"
)

const (
	reconcileQueue = "reconcile"
	runQueue       = "run"
	reconcilers    = 16
	// reconcileTimeout leaves room for the first fetch of a large repository.
	reconcileTimeout = 30 * time.Minute
	// maxAttempts is spent only by crashes: a job that fails snoozes instead.
	maxAttempts = 1000
	firstRetry  = 250 * time.Millisecond
	lastRetry   = time.Minute
	// keepFinished is short, since a finished job tells nothing that the records do not.
	keepFinished = 10 * time.Minute
)

// Jobs are the kinds of work.
type Jobs struct {
	// Reconcile runs one at a time for each pull request. After an error it is tried again, with the same notes.
	// It is nil in a process that only runs checks.
	Reconcile func(context.Context, *Pull, []Note) error
	// Run carries out one run. Its context ends when the run is no longer wanted.
	// It passes the output to log as it comes.
	Run func(ctx context.Context, pull *Pull, run checks.Run, log func(LogPiece)) (Finished, error)
	// Remove deletes the files of a repository, or of a whole installation if its ID is 0.
	Remove func(Repository) error
	// PausedUntil says when a rate limit that this process has hit ends.
	PausedUntil func(installation int64) time.Time
	// Runners is how many runs go on at once, and RunTimeout the longest that one can take.
	Runners    int
	RunTimeout time.Duration
}

// Start works the queue until Stop.
func (s *Store) Start(ctx context.Context, jobs Jobs) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, &reconcileWorker{store: s, jobs: jobs})
	river.AddWorker(workers, &runWorker{store: s, jobs: jobs})
	river.AddWorker(workers, &removeWorker{store: s, jobs: jobs})
	config := &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{},
		FetchCooldown: time.Millisecond, FetchPollInterval: firstRetry, MaxAttempts: maxAttempts,
		CompletedJobRetentionPeriod: keepFinished, CancelledJobRetentionPeriod: keepFinished,
		// River would take a long run for a stuck one. Watch finds those whose process has died.
		RescueStuckJobsAfter: jobs.RunTimeout + reconcileTimeout,
		Logger:               slog.New(warnings{s.log.Handler()}),
	}
	if jobs.Reconcile != nil {
		config.Queues[reconcileQueue] = river.QueueConfig{MaxWorkers: reconcilers}
	}
	if jobs.Runners > 0 {
		config.Queues[runQueue] = river.QueueConfig{MaxWorkers: jobs.Runners}
	}
	if !s.onSQLite() {
		config.ID = s.session.name
	}
	queue, err := river.NewClient(s.driver, config)
	if err != nil {
		return err
	}
	s.queue = queue
	return queue.Start(context.WithoutCancel(ctx))
}

// Stop interrupts the jobs under way, which are taken up again at the next Start.
func (s *Store) Stop(ctx context.Context) error { return s.queue.StopAndCancel(ctx) }

// WaitIdle returns once no job is queued, running or waiting to be tried again.
func (s *Store) WaitIdle(ctx context.Context) error {
	ended, unsubscribe := s.queue.Subscribe(river.EventKindJobCompleted, river.EventKindJobCancelled)
	defer unsubscribe()
	for {
		var live int
		err := s.db.QueryRowContext(ctx, `SELECT count(*) + (SELECT count(*) FROM parked) FROM river_job WHERE finalized_at IS NULL`).Scan(&live)
		if err != nil || live == 0 {
			return err
		}
		select {
		case <-ended:
		case <-time.After(firstRetry): // a job cancelled before it starts ends with no event
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// cancelJob ends a job, unless it has ended and been cleared away.
func (s *Store) cancelJob(ctx context.Context, tx *sql.Tx, job int64) error {
	if _, err := s.queue.JobCancelTx(ctx, tx, job); !errors.Is(err, river.ErrNotFound) {
		return err
	}
	return nil
}

// enqueue adds a job, and ranks it by how many its installation has waiting already: those of a quiet
// installation go first. backlog is the table and the condition that find them.
func (s *Store) enqueue(ctx context.Context, tx *sql.Tx, args river.JobArgs, queue, backlog string, installation int64) (job int64, err error) {
	var waiting int
	if err := tx.QueryRowContext(ctx, `SELECT count(*) FROM (SELECT 1 FROM `+backlog+` LIMIT 64) AS waiting`, installation).Scan(&waiting); err != nil {
		return 0, err
	}
	rank, _ := slices.BinarySearch([]int{2, 8, 64}, waiting+1)
	inserted, err := s.queue.InsertTx(ctx, tx, args, &river.InsertOpts{Queue: queue, Priority: 1 + rank})
	if err != nil {
		return 0, err
	}
	s.announce(queue)
	return inserted.Job.ID, nil
}

// backOff is the wait after a failure. A job snoozes through it, which spends no attempt.
func backOff(earlierFailures int) time.Duration {
	return min(firstRetry<<min(earlierFailures, 10), lastRetry)
}

// warnings keeps the queue's routine messages out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
