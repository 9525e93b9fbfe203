package store

import (
	"context"
	"errors"
	"time"
)

const (
	// deliveriesKept is longer than the three days in which GitHub can send one again.
	deliveriesKept = 7 * 24 * time.Hour
	// writesKept is longer than the hour over which they are counted.
	writesKept = 2 * time.Hour
	// expiryBatch keeps one statement from holding up the webhooks.
	expiryBatch = 1000
	expiredLog  = "This log is no longer kept."
)

// Expire deletes what is older than the retention. It keeps all that an open or reopened pull request needs.
func (db *DB) Expire(ctx context.Context, now time.Time, retention time.Duration) error {
	const atEarlierHead = `EXISTS (SELECT 1 FROM pulls p WHERE p.installation = runs.installation
		AND p.repository = runs.repository AND p.number = runs.number AND p.head NOT IN ('', runs.head))`
	cutoff := now.Add(-retention)
	deliveriesCutoff := now.Add(-deliveriesKept)
	err := errors.Join(
		db.exec(ctx, "delete the logs of deleted runs",
			`DELETE FROM live_logs WHERE NOT EXISTS (SELECT 1 FROM runs r WHERE r.installation = live_logs.installation
			AND r.repository = live_logs.repository AND r.number = live_logs.number AND r.job = live_logs.job)`),
		db.Writes.deleteBefore(ctx, now.Add(-writesKept)),
		db.deleteOld(ctx, `sessions`, `id`, `expires_at < $1`, now),
		db.deleteOld(ctx, `deliveries`, `guid`, `received_at < $1`, deliveriesCutoff),
		db.deleteOld(ctx, `redeliveries`, `guid`, `first_at < $1`, deliveriesCutoff),
		db.deleteOld(ctx, `runs`, keyColumns+`, run_key`, `finished_at > 0 AND finished_at < $1 AND `+atEarlierHead, cutoff),
	)
	_, closedErr := db.DeleteClosedLogs(ctx, cutoff, 0)
	_, pastErr := db.PastReports.DeleteLogs(ctx, cutoff, 0)
	return errors.Join(err, closedErr, pastErr)
}

func (db *DB) deleteOld(ctx context.Context, table, key, condition string, before time.Time) error {
	for {
		deleted, err := list(ctx, db.conn, "delete old "+table, column[int],
			`DELETE FROM `+table+` WHERE (`+key+`) IN (SELECT `+key+` FROM `+table+` WHERE `+condition+` LIMIT $2) RETURNING 1`,
			before.Unix(), expiryBatch)
		if err != nil || len(deleted) < expiryBatch {
			return err
		}
	}
}

// LogBytes is the size of the stored results and reports, most of which is logs.
func (db *DB) LogBytes(ctx context.Context) (int64, error) {
	return get(ctx, db.conn, "measure the logs", column[int64],
		`SELECT (SELECT coalesce(sum(octet_length(results)), 0) FROM runs) +
		(SELECT coalesce(sum(octet_length(report)), 0) FROM reports) +
		(SELECT coalesce(sum(octet_length(report)), 0) FROM past_reports WHERE logs_since > 0)`)
}

// DeleteClosedLogs deletes the logs, results and check runs of the pull requests that were closed
// before a time, oldest first. If enough is above zero, it stops when it has freed that many bytes.
func (db *DB) DeleteClosedLogs(ctx context.Context, before time.Time, enough int64) (freed int64, err error) {
	for {
		keys, err := list(ctx, db.conn, "list closed pull requests", keyFields,
			`SELECT `+keyColumns+` FROM pulls WHERE closed_at > 0 AND closed_at < $1 AND job = 0 AND watch_until < $2
			AND NOT `+isFinishing+` ORDER BY closed_at LIMIT $3`,
			before.Unix(), max(before.Unix(), time.Now().Unix()), expiryBatch)
		if err != nil || len(keys) == 0 {
			return freed, err
		}
		for _, key := range keys {
			var bytes int64
			err := db.Transact(ctx, func(tx *Tx) (err error) {
				bytes, err = tx.deleteLogs(ctx, key)
				return err
			})
			if err != nil {
				return freed, err
			}
			freed += bytes
			if enough > 0 && freed >= enough {
				return freed, nil
			}
		}
	}
}

func (tx *Tx) deleteLogs(ctx context.Context, key Key) (freed int64, err error) {
	// This locks the row, so that no reconcile starts in the meantime.
	state, err := get(ctx, tx.conn, "lock a closed pull request", jsonColumn[State],
		`UPDATE pulls SET closed_at = 0 WHERE `+thisPull+` AND closed_at > 0 AND job = 0 RETURNING state`, key.args()...)
	if err != nil {
		return 0, IgnoreNotFound(err)
	}
	state.Expired = state.Merged
	err = tx.exec(ctx, "mark a pull request as expired", `UPDATE pulls SET state = $4 WHERE `+thisPull,
		key.args(asJSON{state})...)
	if err != nil {
		return 0, err
	}
	for _, head := range state.Heads {
		const atHead = thisRepository + ` AND head = $3`
		err := tx.exec(ctx, "delete old check runs",
			`DELETE FROM check_runs WHERE `+atHead+` AND NOT EXISTS (SELECT 1 FROM pulls WHERE `+atHead+`)`,
			key.Repository.args(head)...)
		if err != nil {
			return 0, err
		}
	}
	sizes, err := list(ctx, tx.conn, "delete old runs", column[int64],
		`DELETE FROM runs WHERE `+thisPull+` RETURNING coalesce(octet_length(results), 0)`, key.args()...)
	if err != nil {
		return 0, err
	}
	for _, size := range sizes {
		freed += size
	}
	report, err := tx.Reports.Get(ctx, key)
	if err != nil {
		return freed, IgnoreNotFound(err)
	}
	freed += report.dropLogs()
	return freed, tx.Reports.Save(ctx, key, report)
}

// dropLogs returns how many bytes they had.
func (r *Report) dropLogs() (freed int64) {
	for _, check := range r.Verdict.Checks {
		if check.Result != nil {
			freed += int64(len(check.Result.Output))
			check.Result.Output = expiredLog
		}
	}
	for i, log := range r.CutLogs {
		freed += int64(len(log.Text))
		r.CutLogs[i].Text = expiredLog
	}
	for i := range r.Verdict.Findings {
		r.Verdict.Findings[i].Excerpt = ""
	}
	return freed
}
