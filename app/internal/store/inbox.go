package store

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// Inbox holds the webhooks that have been acknowledged but not yet applied, and the ids of those that have.
type Inbox struct{ conn }

// A Batch is the deliveries that arrived together.
type Batch struct {
	// At is in Unix nanoseconds.
	At   int64
	JSON string
}

func batchFields(b *Batch) []any { return []any{&b.At, &b.JSON} }

// Add stores a batch of deliveries, each of which is JSON.
func (t Inbox) Add(ctx context.Context, deliveries [][]byte) error {
	batch := "[" + string(bytes.Join(deliveries, []byte(","))) + "]"
	return t.exec(ctx, "store webhooks", `INSERT INTO parked (at_ns, batch) VALUES ($1, $2)`, time.Now().UnixNano(), batch)
}

// Oldest returns some of the waiting batches, oldest first.
func (t Inbox) Oldest(ctx context.Context, limit int) ([]Batch, error) {
	return list(ctx, t.conn, "read stored webhooks", batchFields,
		`SELECT at_ns, batch FROM parked ORDER BY at_ns LIMIT $1`, limit)
}

// TakeThrough deletes the batches up to a time, and returns them oldest first. No two callers get the same batch.
func (t Inbox) TakeThrough(ctx context.Context, at int64) ([]Batch, error) {
	batches, err := list(ctx, t.conn, "take stored webhooks", batchFields,
		`DELETE FROM parked WHERE at_ns <= $1 RETURNING at_ns, batch`, at)
	slices.SortFunc(batches, func(a, b Batch) int { return cmp.Compare(a.At, b.At) })
	return batches, err
}

// MarkApplied records the ids of deliveries, and returns those that are new.
func (t Inbox) MarkApplied(ctx context.Context, ids []string) (map[string]bool, error) {
	const rowsPerInsert = 64
	isNew := make(map[string]bool, len(ids))
	for chunk := range slices.Chunk(ids, rowsPerInsert) {
		var rows []string
		args := []any{time.Now().Unix()}
		for _, id := range chunk {
			args = append(args, id)
			rows = append(rows, "($1, "+placeholder(len(args))+")")
		}
		added, err := list(ctx, t.conn, "record deliveries", column[string],
			`INSERT INTO deliveries (received_at, guid) VALUES `+strings.Join(rows, ", ")+`
			ON CONFLICT DO NOTHING RETURNING guid`, args...)
		if err != nil {
			return nil, err
		}
		for _, id := range added {
			isNew[id] = true
		}
	}
	return isNew, nil
}

// CountRedelivery counts a request to GitHub to send a delivery again.
// It reports false if the delivery has arrived, or has been asked for limit times.
func (t Inbox) CountRedelivery(ctx context.Context, id string, limit int) (bool, error) {
	counted, err := list(ctx, t.conn, "count a redelivery", column[int],
		`INSERT INTO redeliveries (guid, asked, first_at) SELECT CAST($1 AS TEXT), 1, CAST($2 AS BIGINT)
		WHERE NOT EXISTS (SELECT 1 FROM deliveries WHERE guid = $1)
		ON CONFLICT (guid) DO UPDATE SET asked = redeliveries.asked + 1 WHERE redeliveries.asked < $3 RETURNING asked`,
		id, time.Now().Unix(), limit)
	return len(counted) > 0, err
}
