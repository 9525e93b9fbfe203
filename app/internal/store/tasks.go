package store

import (
	"context"
	"time"
)

// Tasks holds a time for each periodic task, such as the sweep.
type Tasks struct{ conn }

// Claim reports whether a task is due, and if so gives it to the caller. One server gets it in each period.
func (t Tasks) Claim(ctx context.Context, task string, period time.Duration) (bool, error) {
	now := time.Now()
	dueBefore := now.Add(-period * 9 / 10) // a timer may fire early
	futureAfter := now.Add(period)         // a clock may have been set back
	claimed, err := list(ctx, t.conn, "claim the task "+task, column[string],
		`INSERT INTO chores (name, at_ms) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET at_ms = $2 WHERE chores.at_ms <= $3 OR chores.at_ms > $4 RETURNING name`,
		task, now.UnixMilli(), dueBefore.UnixMilli(), futureAfter.UnixMilli())
	return len(claimed) > 0, err
}

// Progress returns how far a task has come, or the start of 1970.
func (t Tasks) Progress(ctx context.Context, task string) (time.Time, error) {
	at, err := get(ctx, t.conn, "read the progress of "+task, column[int64],
		`SELECT coalesce(max(at_ms), 0) FROM chores WHERE name = $1`, task)
	return time.UnixMilli(at), err
}

// SaveProgress records how far a task has come.
func (t Tasks) SaveProgress(ctx context.Context, task string, at time.Time) error {
	return t.exec(ctx, "save the progress of "+task,
		`INSERT INTO chores (name, at_ms) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET at_ms = $2`, task, at.UnixMilli())
}
