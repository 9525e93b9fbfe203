package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"time"
)

// ErrNotFound means that the store has no such record.
var ErrNotFound = sql.ErrNoRows

// AddReceipt keeps a signed verdict for good, and returns its id, which nobody can guess.
func (s *Store) AddReceipt(ctx context.Context, key Key, exempt bool, decidedAt time.Time, envelope []byte) (id string, err error) {
	id = rand.Text()
	return id, s.transactDurably(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO receipts (installation, repository, number, id, exempt, decided_at, envelope) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			key.args(id, exempt, decidedAt.UnixMicro(), string(envelope))...)
		return err
	})
}

// Receipt returns an envelope, or ErrNotFound.
func (s *Store) Receipt(ctx context.Context, id string) (envelope []byte, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT envelope FROM receipts WHERE id = $1`, id).Scan(&envelope)
	return envelope, err
}

// A StoredReceipt is an envelope, and the pull request that it is about. A merge group's Number is negative.
type StoredReceipt struct {
	ID       string
	Number   int
	Envelope []byte
}

// RecentReceipts lists a repository's latest verdicts, newest first, leaving out those on people's pull requests.
func (s *Store) RecentReceipts(ctx context.Context, repo Repository, limit int) ([]StoredReceipt, error) {
	return collect(ctx, s.db, func(r *StoredReceipt) []any { return []any{&r.ID, &r.Number, &r.Envelope} },
		`SELECT id, number, envelope FROM receipts WHERE installation = $1 AND repository = $2 AND NOT exempt ORDER BY decided_at DESC LIMIT $3`, repo.Installation, repo.ID, limit)
}

// Seed returns the database's secret random bytes for a purpose, making them at first use.
func (s *Store) Seed(ctx context.Context, purpose string) (seed [32]byte, err error) {
	_, _ = rand.Read(seed[:]) // it cannot fail
	var stored string
	err = s.transactDurably(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `INSERT INTO seeds (purpose, seed) VALUES ($1, $2)
			ON CONFLICT (purpose) DO UPDATE SET purpose = $1 RETURNING seed`, purpose, hex.EncodeToString(seed[:])).Scan(&stored)
	})
	decoded, damage := hex.DecodeString(stored)
	if err == nil && (damage != nil || len(decoded) != len(seed)) {
		err = errors.New("it is damaged")
	}
	if err != nil {
		return seed, fmt.Errorf("read the key for %s: %w", purpose, err)
	}
	return [32]byte(decoded), nil
}
