package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // the driver
)

// A power cut can undo the last commits, unless they were made durably. What the jobs lose, they do again.
const sqliteOptions = "_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=secure_delete(ON)&_pragma=cache_size(-8000)&_pragma=wal_autocheckpoint(4000)&_pragma=busy_timeout(10000)&_txlock=immediate"

// OpenSQLite opens or creates the database at an absolute path. The caller must be its only user.
func OpenSQLite(ctx context.Context, path string, log *slog.Logger) (*Store, error) {
	address := url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer
	queued := make(chan string, 16)
	s := &Store{db: db, driver: promptDriver{riversqlite.New(db), queued}, queued: queued, log: log}
	if err := s.migrate(ctx, goose.DialectSQLite3); err != nil {
		return nil, errors.Join(fmt.Errorf("migrate %s: %w", path, err), s.Close())
	}
	// Whatever is marked as running, or as the queue's leader, was left by a process that died.
	if _, err := db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'; DELETE FROM river_leader`); err != nil {
		return nil, errors.Join(fmt.Errorf("requeue interrupted jobs: %w", err), s.Close())
	}
	return s, nil
}

func (s *Store) onSQLite() bool { return s.session == nil }
