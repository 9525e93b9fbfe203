package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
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
	// slowRetry is the number of failures after which the wait is four seconds.
	slowRetry = 4
)

// Jobs are the kinds of work.
type Jobs struct {
	// Reconcile runs one at a time for each pull request. After an error it is tried again, with the same notes.
	Reconcile func(context.Context, *Pull, []Note) error
	// Run carries out one run. Its context ends when the run is no longer wanted.
	// It passes the output to log as it comes.
	Run func(ctx context.Context, pull *Pull, run checks.Run, log func(LogPiece)) (Finished, error)
	// Remove deletes the files of a repository, or of a whole installation if its ID is 0.
	Remove func(Repository) error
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
	queue, err := river.NewClient(s.driver, &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			reconcileQueue: {MaxWorkers: reconcilers, FetchPollInterval: firstRetry},
			runQueue:       {MaxWorkers: jobs.Runners},
		},
		FetchCooldown: time.Millisecond,
		MaxAttempts:   maxAttempts,
		Logger:        slog.New(warnings{s.log.Handler()}),
	})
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
		err := s.db.QueryRowContext(ctx, `SELECT count(*) FROM river_job WHERE finalized_at IS NULL`).Scan(&live)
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

// retryLater puts a job back without spending an attempt, so that it is never discarded.
func retryLater(ctx context.Context, failures int) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return river.JobSnooze(0)
	}
	return river.JobSnooze(min(firstRetry<<min(failures, 10), lastRetry))
}

// warnings keeps the queue's routine messages out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
