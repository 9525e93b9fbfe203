package store

import (
	"context"
	"crypto/rand"
	"encoding/hex"
)

// probeBytes is more than a webhook writes, so that the probe fails first.
const probeBytes = 64 << 10

// Probe fails if the database does not answer, or cannot store.
func (db *DB) Probe(ctx context.Context) error {
	noise := make([]byte, probeBytes/2) // random, so that neither database can skip or compress it
	_, _ = rand.Read(noise)
	return db.TransactDurably(ctx, func(tx *Tx) error {
		return tx.exec(ctx, "write a probe",
			`INSERT INTO probes (id, noise) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET noise = $1`, hex.EncodeToString(noise))
	})
}

// A Backlog is one queue's unfinished jobs, in all processes.
type Backlog struct {
	// Waiting includes the jobs that wait after a failure or a rate limit.
	Waiting, Running int
	// OldestSeconds is the age of the oldest waiting job.
	OldestSeconds float64
}

// Backlog measures a queue.
func (db *DB) Backlog(ctx context.Context, queue string) (Backlog, error) {
	const waiting = `FILTER (WHERE state <> 'running')`
	age := `extract(epoch FROM now() - min(created_at) ` + waiting + `)`
	if db.isSQLite() {
		age = `unixepoch('subsec') - unixepoch(min(created_at) ` + waiting + `, 'subsec')`
	}
	fields := func(b *Backlog) []any { return []any{&b.Waiting, &b.Running, &b.OldestSeconds} }
	backlog, err := get(ctx, db.conn, "measure the queue", fields,
		`SELECT count(*) `+waiting+`, count(*) FILTER (WHERE state = 'running'), coalesce(`+age+`, 0)
		FROM river_job WHERE queue = $1 AND state IN ('available', 'scheduled', 'retryable', 'running')`, queue)
	backlog.OldestSeconds = max(backlog.OldestSeconds, 0)
	return backlog, err
}

// IsIdle reports whether no webhook waits to be applied, and no job is queued, running or waiting for a retry.
func (db *DB) IsIdle(ctx context.Context) (bool, error) {
	return get(ctx, db.conn, "count unfinished jobs", column[bool],
		`SELECT count(*) + (SELECT count(*) FROM parked) = 0 FROM river_job WHERE finalized_at IS NULL`)
}

// Size is the bytes that the database takes up.
func (db *DB) Size(ctx context.Context) (int64, error) {
	query := `SELECT pg_database_size(current_database())`
	if db.isSQLite() {
		query = `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`
	}
	return get(ctx, db.conn, "measure the database", column[int64], query)
}
