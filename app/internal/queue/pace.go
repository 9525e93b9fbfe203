package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
)

// A Pace is how many of an installation's writes may have been counted when another is made.
type Pace struct{ PerMinute, PerHour int }

var (
	// FullPace is GitHub's limit on creating content.
	FullPace = Pace{80, 500}
	// BacklogPace is for old pull requests. It leaves room for those that people are waiting for.
	BacklogPace = Pace{60, 400}
	// SparePace is for the writes that an old pull request can do without.
	SparePace = Pace{30, 30}
)

// paceMargin allows for the time between counting a write and its arrival at GitHub.
const paceMargin = 2 * time.Second

// A PostponedError ends a reconcile that must wait before it writes. No worker waits, and any news ends the wait.
type PostponedError struct{ Until time.Time }

func (e *PostponedError) Error() string {
	return "a write waits for GitHub's limits until " + e.Until.UTC().Format(time.TimeOnly+" MST")
}

// PostponedUntil reports whether waiting for the pace is all that is behind an error.
func PostponedUntil(err error) (until time.Time, only bool) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // each level is looked at in turn
		var times []time.Time
		for _, part := range joined.Unwrap() {
			if until, only = PostponedUntil(part); !only {
				return until, false
			}
			times = append(times, until)
		}
		return slices.MinFunc(times, time.Time.Compare), true
	}
	if cause := errors.Unwrap(err); cause != nil {
		return PostponedUntil(cause)
	}
	if postponed, ok := errors.AsType[*PostponedError](err); ok {
		return postponed.Until, true
	}
	return until, false
}

// CountWrite counts a write that is about to be made, or returns a *PostponedError.
func (q *Queue) CountWrite(ctx context.Context, installation int64, pace Pace) error {
	return q.db.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.Writes.Lock(ctx, installation); err != nil {
			return err
		}
		if err := pace.requireRoom(ctx, tx.Writes, installation); err != nil {
			return err
		}
		return tx.Writes.Add(ctx, installation, time.Now())
	})
}

// RequireRoom is CountWrite without the counting. It saves the reads of a reconcile that could not write.
func (q *Queue) RequireRoom(ctx context.Context, installation int64, pace Pace) error {
	return pace.requireRoom(ctx, q.db.Writes, installation)
}

func (p Pace) requireRoom(ctx context.Context, writes store.Writes, installation int64) error {
	var until time.Time
	for period, limit := range map[time.Duration]int{time.Minute: p.PerMinute, time.Hour: p.PerHour} {
		oldest, err := writes.NthNewest(ctx, installation, limit)
		if err != nil {
			return err
		}
		if time.Since(oldest) >= period+paceMargin {
			continue
		}
		// The waiting jobs start together, so they wait until there is room for each worker.
		if oldest, err = writes.NthNewest(ctx, installation, limit-reconcilers); err != nil {
			return err
		}
		if free := oldest.Add(period + paceMargin); free.After(until) {
			until = free
		}
	}
	if until.IsZero() {
		return nil
	}
	return &PostponedError{until}
}
