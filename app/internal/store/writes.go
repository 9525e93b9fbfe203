package store

import (
	"context"
	"time"
)

// Writes holds the times of each installation's paced writes to GitHub, for all processes.
type Writes struct{ conn }

// Lock keeps other transactions from counting an installation's writes until this one ends.
func (t Writes) Lock(ctx context.Context, installation int64) error {
	return t.exec(ctx, "lock the count of writes",
		`INSERT INTO pauses (installation, until_ms) VALUES ($1, 0)
		ON CONFLICT (installation) DO UPDATE SET until_ms = pauses.until_ms`, installation)
}

// Add counts a write.
func (t Writes) Add(ctx context.Context, installation int64, at time.Time) error {
	return t.exec(ctx, "count a write",
		`INSERT INTO paced_writes (installation, at_ms) VALUES ($1, $2)`, installation, at.UnixMilli())
}

// NthNewest returns the time of the write that n-1 others have followed, or the start of 1970 if there are fewer.
func (t Writes) NthNewest(ctx context.Context, installation int64, n int) (time.Time, error) {
	at, err := get(ctx, t.conn, "read the count of writes", column[int64],
		`SELECT at_ms FROM paced_writes WHERE installation = $1 ORDER BY at_ms DESC LIMIT 1 OFFSET $2`, installation, n-1)
	return time.UnixMilli(at), IgnoreNotFound(err)
}

func (t Writes) deleteBefore(ctx context.Context, before time.Time) error {
	return t.exec(ctx, "delete the times of old writes", `DELETE FROM paced_writes WHERE at_ms < $1`, before.UnixMilli())
}
