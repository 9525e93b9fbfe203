package store

import (
	"context"
	"time"
)

// A Status says whether the App works in a repository or an installation.
type Status int

// A suspension keeps the records. A removal deletes them.
const (
	Active Status = iota
	Suspended
	Removed
)

// Installations holds where the App no longer works, and the rate limits that it has hit.
type Installations struct{ conn }

// Deactivate marks a repository or an installation as suspended or removed. A removal is never lowered to a suspension.
func (t Installations) Deactivate(ctx context.Context, scope Repository, status Status) error {
	return t.exec(ctx, "deactivate an installation",
		`INSERT INTO withdrawals (installation, repository, removed) VALUES ($1, $2, $3)
		ON CONFLICT (installation, repository) DO UPDATE SET removed = withdrawals.removed OR $3`,
		scope.args(status == Removed)...)
}

// Activate undoes Deactivate, and reports whether that changed anything. A removed installation never returns.
func (t Installations) Activate(ctx context.Context, scope Repository) (bool, error) {
	changed, err := list(ctx, t.conn, "activate an installation", column[int64],
		`DELETE FROM withdrawals WHERE `+thisRepository+` AND (repository <> 0 OR NOT removed) RETURNING installation`,
		scope.args()...)
	return len(changed) > 0, err
}

// IsActive reports whether neither the repository nor its installation has been deactivated.
func (t Installations) IsActive(ctx context.Context, repo Repository) (bool, error) {
	return get(ctx, t.conn, "read an installation's status", column[bool],
		`SELECT NOT EXISTS (SELECT 1 FROM withdrawals WHERE installation = $1 AND repository IN (0, $2))`, repo.args()...)
}

// Statuses returns the status of everything that is not active.
func (t Installations) Statuses(ctx context.Context) (map[Repository]Status, error) {
	type row struct {
		scope   Repository
		removed bool
	}
	fields := func(r *row) []any { return append(repositoryFields(&r.scope), &r.removed) }
	rows, err := list(ctx, t.conn, "list inactive installations", fields,
		`SELECT installation, repository, removed FROM withdrawals`)
	statuses := make(map[Repository]Status, len(rows))
	for _, r := range rows {
		statuses[r.scope] = Suspended
		if r.removed {
			statuses[r.scope] = Removed
		}
	}
	return statuses, err
}

// UnfinishedRemovals lists what was removed but still has records.
func (t Installations) UnfinishedRemovals(ctx context.Context) ([]Repository, error) {
	return list(ctx, t.conn, "list unfinished removals", repositoryFields,
		`SELECT installation, repository FROM withdrawals w WHERE removed AND
		EXISTS (SELECT 1 FROM pulls p WHERE p.installation = w.installation AND w.repository IN (0, p.repository))`)
}

// Pause is how long GitHub still wants no request from an installation, as far as any process knows.
func (t Installations) Pause(ctx context.Context, installation int64) (time.Duration, error) {
	until, err := get(ctx, t.conn, "read a rate limit", column[int64],
		`SELECT coalesce(max(until_ms), 0) FROM pauses WHERE installation = $1`, installation)
	return max(0, time.Until(time.UnixMilli(until))), err
}

// PauseUntil records a rate limit, unless a longer one is known.
func (t Installations) PauseUntil(ctx context.Context, installation int64, until time.Time) error {
	return t.exec(ctx, "record a rate limit",
		`INSERT INTO pauses (installation, until_ms) VALUES ($1, $2)
		ON CONFLICT (installation) DO UPDATE SET until_ms = $2 WHERE pauses.until_ms < $2`, installation, until.UnixMilli()+1)
}

// Swept returns the ids of an installation's repositories whose open pull requests a sweep has listed.
func (t Installations) Swept(ctx context.Context, installation int64) (map[int64]bool, error) {
	ids, err := list(ctx, t.conn, "list the swept repositories", column[int64],
		`SELECT repository FROM swept_repositories WHERE installation = $1`, installation)
	swept := make(map[int64]bool, len(ids))
	for _, id := range ids {
		swept[id] = true
	}
	return swept, err
}

// MarkSwept adds a repository to those.
func (t Installations) MarkSwept(ctx context.Context, repo Repository) error {
	return t.exec(ctx, "mark a repository as swept",
		`INSERT INTO swept_repositories (installation, repository) VALUES ($1, $2) ON CONFLICT DO NOTHING`, repo.args()...)
}

// DeleteRecords deletes all that is stored about a repository or an installation.
func (db *DB) DeleteRecords(ctx context.Context, scope Repository) error {
	tables := append(derivedTables(),
		"pulls", "notes", "revisions", "runs", "check_runs", "buttons", "receipts", "reports", "past_reports", "live_logs",
		"swept_repositories")
	err := db.Transact(ctx, func(tx *Tx) error {
		for _, table := range tables {
			if err := tx.exec(ctx, "delete from "+table, `DELETE FROM `+table+` WHERE `+inScope, scope.args()...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || !db.isSQLite() {
		return err
	}
	return db.exec(ctx, "empty the write-ahead log", `PRAGMA wal_checkpoint(TRUNCATE)`)
}
