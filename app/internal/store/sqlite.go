package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// A power cut can undo the last commits, unless they were made durably. What the jobs lose, they do again.
const sqliteOptions = "_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=secure_delete(ON)&_pragma=busy_timeout(10000)&_txlock=immediate"

// OpenSQLite opens or creates the database in the absolute folder dir, for this process alone.
func OpenSQLite(ctx context.Context, dir string, log *slog.Logger) (*Store, error) {
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("another server is using %s: stop it, or set HANDOFF_DATA_DIR to another folder", dir), lock.Close())
	}
	address := url.URL{Scheme: "file", Path: filepath.Join(dir, "handoff.db"), RawQuery: sqliteOptions}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	db.SetMaxOpenConns(1) // SQLite has one writer
	queued := make(chan string, 16)
	s := &Store{db: db, driver: promptDriver{riversqlite.New(db), queued}, queued: queued, sqlite: true, log: log, unlock: func() error {
		// Closing is not enough: a child between fork and exec shares the lock.
		return errors.Join(syscall.Flock(int(lock.Fd()), syscall.LOCK_UN), lock.Close())
	}}
	if err := s.migrate(ctx, goose.DialectSQLite3); err != nil {
		return nil, errors.Join(fmt.Errorf("migrate %s: %w", address.Path, err), s.Close())
	}
	// We hold the lock, so a job marked as running was left by a process that died.
	if _, err := db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'`); err != nil {
		return nil, errors.Join(fmt.Errorf("requeue interrupted jobs: %w", err), s.Close())
	}
	return s, nil
}

func (s *Store) migrate(ctx context.Context, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(dialect, s.db, files)
	if err != nil {
		return err
	}
	stored, known, err := ours.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d, and this version knows only up to %d: upgrade handoff", stored, known)
	}
	if _, err := ours.Up(ctx); err != nil {
		return err
	}
	queue, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = queue.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
