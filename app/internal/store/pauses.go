package store

import (
	"context"
	"time"
)

// Pause is how long GitHub still wants no request from an installation, as far as any process has heard.
func (s *Store) Pause(ctx context.Context, installation int64) (time.Duration, error) {
	var until int64
	err := s.db.QueryRowContext(ctx, `SELECT coalesce(max(until_ms), 0) FROM pauses WHERE installation = $1`, installation).Scan(&until)
	return max(0, time.Until(time.UnixMilli(until))), err
}

// notePause tells the other processes, and the next start, of a rate limit that this one has hit.
func (s *Store) notePause(ctx context.Context, jobs Jobs, installation int64) time.Duration {
	until := jobs.PausedUntil(installation)
	pause := time.Until(until)
	if pause <= 0 {
		return 0
	}
	s.log.Warn("waiting out GitHub's rate limit", "installation", installation, "for", pause.Round(time.Second))
	// Without the row, another process only hits the limit once for itself.
	_, _ = s.db.ExecContext(ctx, `INSERT INTO pauses (installation, until_ms) VALUES ($1, $2)
		ON CONFLICT (installation) DO UPDATE SET until_ms = $2 WHERE pauses.until_ms < $2`, installation, until.UnixMilli()+1)
	return pause
}
