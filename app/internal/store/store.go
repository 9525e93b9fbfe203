// Package store keeps the App's records and its queue in one database, so that
// an event and the job that serves it commit together. Apart from the files named
// after them, it uses only the SQL that SQLite and PostgreSQL share.
package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// A Store is an open database.
type Store struct {
	db     *sql.DB
	driver riverdriver.Driver[*sql.Tx]
	queue  *river.Client[*sql.Tx]
	log    *slog.Logger
	locks  commitLocks
	intake intake
	// queued is set on SQLite, and session on PostgreSQL.
	queued  chan string
	session *session
}

// A Repository is one installation's view of a repository.
type Repository struct {
	Installation int64 `json:"installation"`
	ID           int64 `json:"repository"`
}

// A Key names a pull request.
type Key struct {
	Repository
	Number int `json:"number"`
}

// thisPull matches the arguments that Key.args puts first.
const thisPull = "installation = $1 AND repository = $2 AND number = $3"

func keyFields(k *Key) []any { return []any{&k.Installation, &k.ID, &k.Number} }

func (k Key) args(more ...any) []any { return append([]any{k.Installation, k.ID, k.Number}, more...) }

// Close releases the database. Stop the queue first.
func (s *Store) Close() error {
	if s.onSQLite() {
		return s.db.Close()
	}
	return errors.Join(s.db.Close(), s.session.close())
}

// transact may call work more than once.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	for {
		if err := transactOn(ctx, s.db, work); !isDeadlock(err) {
			return err
		}
	}
}

// transactDurably returns only once the work, and all before it, would survive a power cut.
func (s *Store) transactDurably(ctx context.Context, work func(*sql.Tx) error) error {
	if !s.onSQLite() {
		return s.transact(ctx, work)
	}
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `PRAGMA synchronous = FULL`); err != nil {
		return err
	}
	err = transactOn(ctx, conn, work)
	_, _ = conn.ExecContext(ctx, `PRAGMA synchronous = NORMAL`) // staying at FULL is only slower
	return err
}

type transactor interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

func transactOn(ctx context.Context, db transactor, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect reads a query's rows; fields says where each column goes.
func collect[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

func plain[T any](item *T) []any   { return []any{item} }
func decoded[T any](item *T) []any { return []any{asJSON{item}} }
