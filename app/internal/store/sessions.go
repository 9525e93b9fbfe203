package store

import (
	"context"
	"crypto/rand"
	"time"
)

// Sessions holds who is signed in, as random ids. A backup leaves them out, so that it cannot undo a sign-out.
type Sessions struct{ conn }

// Start adds a session and returns its id.
func (t Sessions) Start(ctx context.Context, expires time.Time) (string, error) {
	id := rand.Text()
	return id, t.exec(ctx, "start a session",
		`INSERT INTO sessions (id, expires_at) VALUES ($1, $2)`, id, expires.Unix())
}

// Extend gives a session a new end. It reports false if the session is over.
func (t Sessions) Extend(ctx context.Context, id string, expires time.Time) (bool, error) {
	extended, err := list(ctx, t.conn, "extend a session", column[string],
		`UPDATE sessions SET expires_at = $2 WHERE id = $1 RETURNING id`, id, expires.Unix())
	return len(extended) > 0, err
}

// IsLive reports whether a session has neither been ended nor expired.
func (t Sessions) IsLive(ctx context.Context, id string, now time.Time) (bool, error) {
	return get(ctx, t.conn, "read a session", column[bool],
		`SELECT EXISTS (SELECT 1 FROM sessions WHERE id = $1 AND expires_at > $2)`, id, now.Unix())
}

// EndSession deletes a session, so that not even a power cut brings it back.
func (db *DB) EndSession(ctx context.Context, id string) error {
	return db.TransactDurably(ctx, func(tx *Tx) error {
		return tx.exec(ctx, "end a session", `DELETE FROM sessions WHERE id = $1`, id)
	})
}
