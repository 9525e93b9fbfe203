package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"time"
)

// probeBytes is more than a webhook writes, so that the probe fails first.
const probeBytes = 64 << 10

// Probe fails if the database does not answer, or cannot store.
func (s *Store) Probe(ctx context.Context) error {
	noise := make([]byte, probeBytes/2) // neither database can skip or compress it
	_, _ = rand.Read(noise)
	return s.transactDurably(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO probes (id, noise) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET noise = $1`, hex.EncodeToString(noise))
		return err
	})
}

// A Backlog is one queue's unfinished jobs, in all processes.
type Backlog struct {
	Queue string
	// Waiting counts those that rest after a failure or a rate limit too. Oldest is the age of the first of them.
	Waiting, Running int
	Oldest           time.Duration
}

// Backlogs has an entry for each queue.
func (s *Store) Backlogs(ctx context.Context) ([]Backlog, error) {
	const waiting = `FILTER (WHERE state <> 'running')`
	age := `extract(epoch FROM now() - min(created_at) ` + waiting + `)`
	if s.onSQLite() {
		age = `unixepoch('subsec') - unixepoch(min(created_at) ` + waiting + `, 'subsec')`
	}
	backlogs := []Backlog{{Queue: reconcileQueue}, {Queue: runQueue}}
	for i := range backlogs {
		b, seconds := &backlogs[i], 0.0
		if err := s.db.QueryRowContext(ctx, `SELECT count(*) `+waiting+`, count(*) FILTER (WHERE state = 'running'), coalesce(`+age+`, 0)
			FROM river_job WHERE queue = $1 AND state IN ('available', 'scheduled', 'retryable', 'running')`, b.Queue).Scan(&b.Waiting, &b.Running, &seconds); err != nil {
			return nil, err
		}
		b.Oldest = time.Duration(max(seconds, 0) * float64(time.Second))
	}
	return backlogs, nil
}

// Size is the bytes that the database takes up.
func (s *Store) Size(ctx context.Context) (bytes int64, err error) {
	query := `SELECT pg_database_size(current_database())`
	if s.onSQLite() {
		query = `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`
	}
	err = s.db.QueryRowContext(ctx, query).Scan(&bytes)
	return bytes, err
}
