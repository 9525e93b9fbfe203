package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	// deliveriesKept is longer than the three days in which GitHub can send one again.
	deliveriesKept = 7 * 24 * time.Hour
	// expiryBatch keeps one statement from holding up the webhooks.
	expiryBatch = 1000
	expiredLog  = "This log is no longer kept."
)

// Expire drops what is older than the retention. It keeps all that a verdict on an open or reopened pull request rests on.
func (s *Store) Expire(ctx context.Context, now time.Time, retention time.Duration) error {
	const run = `installation, repository, number, run_key`
	cutoff, week := now.Add(-retention), now.Add(-deliveriesKept).Unix()
	_, err := s.db.ExecContext(ctx, `DELETE FROM live_logs WHERE NOT EXISTS (SELECT 1 FROM runs r
		WHERE r.installation = live_logs.installation AND r.repository = live_logs.repository AND r.number = live_logs.number AND r.job = live_logs.job)`)
	err = errors.Join(err,
		s.deleteInBatches(ctx, `deliveries`, `guid`, `received_at < $1`, week),
		s.deleteInBatches(ctx, `redeliveries`, `guid`, `first_at < $1`, week),
		s.deleteInBatches(ctx, `runs`, run, `finished_at > 0 AND finished_at < $1 AND EXISTS (SELECT 1 FROM pulls p
			WHERE p.installation = runs.installation AND p.repository = runs.repository AND p.number = runs.number AND p.head NOT IN ('', runs.head))`, cutoff.Unix()))
	for {
		if dropped, _, failure := s.DropClosed(ctx, cutoff, 0); failure != nil || dropped == 0 {
			return errors.Join(err, failure)
		}
	}
}

func (s *Store) deleteInBatches(ctx context.Context, table, key, condition string, before int64) error {
	for {
		result, err := s.db.ExecContext(ctx, `DELETE FROM `+table+` WHERE (`+key+`) IN (SELECT `+key+` FROM `+table+` WHERE `+condition+` LIMIT $2)`, before, expiryBatch)
		if err != nil {
			return err
		}
		if deleted, err := result.RowsAffected(); err != nil || deleted < expiryBatch {
			return err
		}
	}
}

// LogBytes is the size of the stored results and reports, most of which is logs.
func (s *Store) LogBytes(ctx context.Context) (bytes int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT (SELECT coalesce(sum(octet_length(results)), 0) FROM runs) + (SELECT coalesce(sum(octet_length(report)), 0) FROM reports)`).Scan(&bytes)
	return bytes, err
}

// DropClosed drops the logs, results and check runs of some pull requests closed before a time, oldest first.
// It stops once it has freed enough bytes, unless enough is 0. Call it again until it drops none.
func (s *Store) DropClosed(ctx context.Context, before time.Time, enough int64) (dropped int, freed int64, err error) {
	keys, err := collect(ctx, s.db, keyFields, `SELECT installation, repository, number FROM pulls
		WHERE closed_at > 0 AND closed_at < $1 AND job = 0 AND watch_until < $2 ORDER BY closed_at LIMIT $3`, before.Unix(), max(before.Unix(), time.Now().Unix()), expiryBatch)
	for _, key := range keys {
		if err != nil || enough > 0 && freed >= enough {
			break
		}
		var bytes int64
		if err = s.transact(ctx, func(tx *sql.Tx) (err error) {
			bytes, err = dropClosed(ctx, tx, key)
			return err
		}); err == nil {
			dropped, freed = dropped+1, freed+bytes
		}
	}
	return dropped, freed, err
}

func dropClosed(ctx context.Context, tx *sql.Tx, key Key) (freed int64, err error) {
	// This locks the row, so that no reconcile starts meanwhile.
	states, err := collect(ctx, tx, decoded[State], `UPDATE pulls SET closed_at = 0 WHERE `+thisPull+` AND closed_at > 0 AND job = 0 RETURNING state`, key.args()...)
	if len(states) == 0 {
		return 0, err
	}
	state := states[0]
	state.Expired = state.Merged
	if _, err := tx.ExecContext(ctx, `UPDATE pulls SET state = $4 WHERE `+thisPull, key.args(asJSON{state})...); err != nil {
		return 0, err
	}
	for _, head := range state.Heads {
		if _, err := tx.ExecContext(ctx, `DELETE FROM check_runs WHERE installation = $1 AND repository = $2 AND head = $3
			AND NOT EXISTS (SELECT 1 FROM pulls WHERE installation = $1 AND repository = $2 AND head = $3)`, key.Installation, key.ID, head); err != nil {
			return 0, err
		}
	}
	sizes, err := collect(ctx, tx, plain[int64], `DELETE FROM runs WHERE `+thisPull+` RETURNING coalesce(octet_length(results), 0)`, key.args()...)
	if err != nil {
		return 0, err
	}
	for _, size := range sizes {
		freed += size
	}
	reports, err := collect(ctx, tx, decoded[Report], `SELECT report FROM reports WHERE `+thisPull, key.args()...)
	if len(reports) == 0 {
		return freed, err
	}
	for _, check := range reports[0].Verdict.Checks {
		if check.Result != nil {
			freed += int64(len(check.Result.Output))
			check.Result.Output = expiredLog
		}
	}
	for i := range reports[0].Verdict.Findings {
		reports[0].Verdict.Findings[i].Excerpt = ""
	}
	_, err = tx.ExecContext(ctx, `UPDATE reports SET report = $4 WHERE `+thisPull, key.args(asJSON{reports[0]})...)
	return freed, err
}
