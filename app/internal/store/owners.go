package store

import "context"

// OfOwner finds the newest active installation in which the App has seen one
// of an account's pull requests, or returns ErrNotFound.
func (t Installations) OfOwner(ctx context.Context, owner string) (int64, error) {
	return get(ctx, t.conn, "find an owner's installation", column[int64],
		`SELECT installation FROM pulls WHERE lower(owner) = lower($1) AND NOT EXISTS
		(SELECT 1 FROM withdrawals w WHERE w.installation = pulls.installation AND w.repository = 0)
		ORDER BY installation DESC LIMIT 1`, owner)
}
