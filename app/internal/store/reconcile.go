package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
)

const (
	// A reconcile for burstSize requests or more first waits, longer for more, so that a flood costs few looks.
	burstSize                   = 10
	restPerRequest, longestRest = 50 * time.Millisecond, 3 * time.Second
)

type reconcileArgs struct{ Key }

func (reconcileArgs) Kind() string { return "reconcile" }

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
	pull, err := s.pull(ctx, key)
	if errors.Is(err, ErrNotFound) || err == nil && pull.job != job.ID {
		return nil // it was removed, or this job had done its work when its process died
	}
	var pause time.Duration
	if err == nil {
		pull.AskedAt = job.CreatedAt
		pause, err = w.reconcile(ctx, pull)
	}
	switch {
	case err == nil && pause == 0:
		return nil
	case err == nil:
		return river.JobSnooze(pause)
	case errors.Is(ctx.Err(), context.Canceled):
		return river.JobSnooze(0)
	}
	if pause = s.notePause(ctx, w.jobs, key.Installation); pause > 0 {
		return river.JobSnooze(pause)
	}
	pause = backOff(pull.Failures)
	pull.Log(s.log).Warn("reconcile will be tried again", "in", pause, "error", err)
	// The count only paces the retries, so losing it does no harm.
	_, _ = s.db.ExecContext(context.WithoutCancel(ctx), `UPDATE pulls SET failures = failures + 1, rests_until = $4 WHERE `+thisPull, key.args(time.Now().Add(pause).UnixMilli())...)
	return river.JobSnooze(pause)
}

// reconcile returns how long the job must wait before it goes on, or 0 if it is done.
func (w *reconcileWorker) reconcile(ctx context.Context, pull *Pull) (time.Duration, error) {
	s := w.store
	if rest := time.Until(time.UnixMilli(pull.restsUntil)); rest > 0 && rest <= longestRest {
		return rest, nil
	}
	if gone, err := withdrawn(ctx, s.db, pull.Repository); err != nil {
		return 0, err
	} else if gone {
		return 0, s.endReconcile(ctx, pull, 0) // the notes wait for its return
	}
	if pause, err := s.Pause(ctx, pull.Installation); err != nil || pause > 0 {
		return pause, err
	}
	notes, err := collect(ctx, s.db, func(n *Note) []any { return []any{&n.Wake, asJSON{n}} },
		`SELECT wake, note FROM notes WHERE `+thisPull+` ORDER BY wake`, pull.args()...)
	if err != nil {
		return 0, err
	}
	if err := w.jobs.Reconcile(ctx, pull, notes); err != nil {
		return 0, err
	}
	return 0, s.endReconcile(ctx, pull, pull.wakes)
}

// endReconcile drops the notes up to a wake, and sees to another reconcile if more was asked meanwhile.
func (s *Store) endReconcile(ctx context.Context, pull *Pull, served int64) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		var asked int
		if err := tx.QueryRowContext(ctx, `UPDATE pulls SET job = 0, failures = 0, rests_until = 0 WHERE `+thisPull+` RETURNING wakes - $4`, pull.args(pull.wakes)...).Scan(&asked); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM notes WHERE `+thisPull+` AND wake <= $4`, pull.args(served)...); err != nil || asked == 0 {
			return err
		}
		return s.queueReconcile(ctx, tx, pull.Key, asked)
	})
}
