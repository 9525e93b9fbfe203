package store

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"time"
)

// Receipts holds every signed verdict.
type Receipts struct{ conn }

// Add stores a signed verdict and returns its id, which nobody can guess.
func (t Receipts) Add(ctx context.Context, key Key, exempt bool, decidedAt time.Time, envelope []byte) (string, error) {
	id := rand.Text()
	return id, t.exec(ctx, "store a receipt",
		`INSERT INTO receipts (`+keyColumns+`, id, exempt, decided_at, envelope) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		key.args(id, exempt, decidedAt.UnixMicro(), string(envelope))...)
}

// Get returns an envelope, or ErrNotFound.
func (t Receipts) Get(ctx context.Context, id string) ([]byte, error) {
	return get(ctx, t.conn, "read a receipt", column[[]byte], `SELECT envelope FROM receipts WHERE id = $1`, id)
}

// All lists a pull request's envelopes, oldest first.
func (t Receipts) All(ctx context.Context, key Key) ([][]byte, error) {
	return list(ctx, t.conn, "list the receipts", column[[]byte],
		`SELECT envelope FROM receipts WHERE `+thisPull+` ORDER BY decided_at`, key.args()...)
}

// LastJudged returns the subject of a repository's latest verdict since a time,
// or ErrNotFound. It leaves out those on people's pull requests.
func (t Receipts) LastJudged(ctx context.Context, repo Repository, since time.Time) (Subject, error) {
	fields := func(s *Subject) []any { return []any{&s.stored} }
	return get(ctx, t.conn, "find the latest verdict", fields,
		`SELECT number FROM receipts WHERE `+thisRepository+` AND NOT exempt AND decided_at > $3
		ORDER BY decided_at DESC LIMIT 1`, repo.args(since.UnixMicro())...)
}

// Seed returns the database's secret random bytes for a purpose. It makes them at first use.
func (db *DB) Seed(ctx context.Context, purpose string) ([32]byte, error) {
	var fresh [32]byte
	_, _ = rand.Read(fresh[:]) // it cannot fail
	var stored string
	err := db.TransactDurably(ctx, func(tx *Tx) (err error) {
		stored, err = get(ctx, tx.conn, "read the key for "+purpose, column[string],
			`INSERT INTO seeds (purpose, seed) VALUES ($1, $2) ON CONFLICT (purpose) DO UPDATE SET purpose = $1 RETURNING seed`,
			purpose, hex.EncodeToString(fresh[:]))
		return err
	})
	if err != nil {
		return [32]byte{}, err
	}
	seed, err := hex.DecodeString(stored)
	if err != nil || len(seed) != len(fresh) {
		return [32]byte{}, fmt.Errorf("read the key for %s: it is damaged", purpose)
	}
	return [32]byte(seed), nil
}
