package store

import (
	"context"
	"errors"
	"time"
)

// Claim reports whether a chore is due, and if so makes it this caller's. Of several servers, one gets it in each period.
func (s *Store) Claim(ctx context.Context, chore string, period time.Duration) (bool, error) {
	now := time.Now()
	// A tenth is allowed for a timer that rings early.
	claimed, err := collect(ctx, s.db, plain[string], `INSERT INTO chores (name, at_ms) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET at_ms = $2 WHERE chores.at_ms <= $3 OR chores.at_ms > $4 RETURNING name`,
		chore, now.UnixMilli(), now.Add(period/10-period).UnixMilli(), now.Add(period).UnixMilli())
	return len(claimed) > 0, err
}

// Progress returns how far a chore has come, or the start of 1970.
func (s *Store) Progress(ctx context.Context, chore string) (time.Time, error) {
	var at int64
	err := s.db.QueryRowContext(ctx, `SELECT coalesce(max(at_ms), 0) FROM chores WHERE name = $1`, chore).Scan(&at)
	return time.UnixMilli(at), err
}

// SaveProgress records how far a chore has come.
func (s *Store) SaveProgress(ctx context.Context, chore string, at time.Time) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO chores (name, at_ms) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET at_ms = $2`, chore, at.UnixMilli())
	return err
}

// WantsRedelivery reports whether a delivery is still missing and has been asked for fewer times than this. It counts the asking.
func (s *Store) WantsRedelivery(ctx context.Context, guid string, times int) (bool, error) {
	var asked int
	err := s.db.QueryRowContext(ctx, `INSERT INTO redeliveries (guid, asked, first_at) SELECT CAST($1 AS TEXT), 1, CAST($2 AS BIGINT)
		WHERE NOT EXISTS (SELECT 1 FROM deliveries WHERE guid = $1)
		ON CONFLICT (guid) DO UPDATE SET asked = redeliveries.asked + 1 WHERE redeliveries.asked < $3 RETURNING asked`, guid, time.Now().Unix(), times).Scan(&asked)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// An OpenPull is the record of a pull request or merge group that was open at our last look, or awaits its first.
type OpenPull struct {
	Pull
	// Queued is set if a reconcile is on its way, and Running if a run is.
	Queued, Running bool
}

// OpenPulls lists a repository's.
func (s *Store) OpenPulls(ctx context.Context, repo Repository) ([]OpenPull, error) {
	return collect(ctx, s.db, func(p *OpenPull) []any { return append(pullFields(&p.Pull), &p.Queued, &p.Running) },
		`SELECT `+pullColumns+`, job <> 0, EXISTS (SELECT 1 FROM runs r WHERE r.installation = $1 AND r.repository = $2 AND r.number = pulls.number AND r.results IS NULL)
		FROM pulls WHERE installation = $1 AND repository = $2 AND (head <> '' OR job <> 0) ORDER BY number`, repo.Installation, repo.ID)
}

// Withdrawn returns what is not served, and for each whether it was removed or only suspended.
func (s *Store) Withdrawn(ctx context.Context) (removed map[Repository]bool, err error) {
	type row struct {
		Repository
		removed bool
	}
	rows, err := collect(ctx, s.db, func(r *row) []any { return []any{&r.Installation, &r.ID, &r.removed} }, `SELECT installation, repository, removed FROM withdrawals`)
	removed = make(map[Repository]bool, len(rows))
	for _, r := range rows {
		removed[r.Repository] = r.removed
	}
	return removed, err
}
