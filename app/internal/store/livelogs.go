package store

import "context"

// A LogPiece is some whole lines of a running step's output, with secrets removed.
type LogPiece struct {
	// Job and Step identify the log that it continues, and Position counts the job's pieces from 1.
	Job      int64 `json:"-"`
	Position int64 `json:"-"`
	Step     int   `json:"step"`
	// Script and Dir are the step's. Purpose is empty for a first try at the head, and else says why it runs.
	Script  string `json:"script"`
	Dir     string `json:"dir,omitempty"`
	Purpose string `json:"purpose,omitempty"`
	// Text is empty in a step's first piece.
	Text string `json:"text"`
}

// startLog drops what an interrupted attempt wrote, and returns the function that adds a piece. Losing one harms no verdict.
func (s *Store) startLog(ctx context.Context, key Key, job int64) func(LogPiece) {
	const thisLog = thisPull + ` AND job = $4`
	var position int64
	_ = s.db.QueryRowContext(ctx, `SELECT coalesce(max(position), 0) FROM live_logs WHERE `+thisLog, key.args(job)...).Scan(&position)
	if position > 0 {
		_, _ = s.db.ExecContext(ctx, `DELETE FROM live_logs WHERE `+thisLog, key.args(job)...)
	}
	return func(piece LogPiece) {
		position++
		_, _ = s.db.ExecContext(ctx, `INSERT INTO live_logs (installation, repository, number, job, position, piece) VALUES ($1, $2, $3, $4, $5, $6)`,
			key.args(job, position, asJSON{piece})...)
	}
}

// LiveLogs returns the pieces of a pull request's runs that come after each job's position in seen, oldest first.
func (s *Store) LiveLogs(ctx context.Context, key Key, seen map[int64]int64) (all []LogPiece, err error) {
	jobs, err := collect(ctx, s.db, plain[int64], `SELECT job FROM runs WHERE `+thisPull+` ORDER BY job`, key.args()...)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		pieces, err := collect(ctx, s.db, func(p *LogPiece) []any { return []any{&p.Job, &p.Position, asJSON{p}} },
			`SELECT job, position, piece FROM live_logs WHERE `+thisPull+` AND job = $4 AND position > $5 ORDER BY position`, key.args(job, seen[job])...)
		if err != nil {
			return nil, err
		}
		all = append(all, pieces...)
	}
	return all, nil
}
