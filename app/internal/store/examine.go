package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5/stdlib"
)

// ErrUnused means that no server has made its tables yet.
var ErrUnused = errors.New("no server has started on it")

// maxCheckedBytes is the largest SQLite file whose pages are all read.
const maxCheckedBytes = 1 << 30

// ExamineSQLite fails if a server could not work with the database. It changes nothing, so one may be running.
func ExamineSQLite(ctx context.Context, path string) error {
	// SQLite would open a write-protected file without an error.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, os.ErrNotExist) {
		return ErrUnused
	}
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	db, err := openSQLiteToRead(path)
	if err != nil {
		return err
	}
	defer db.Close()
	if info.Size() <= maxCheckedBytes {
		damage, err := get(ctx, conn{db}, "read it", column[string], `PRAGMA quick_check(1)`)
		if err != nil {
			return err
		}
		if damage != "ok" {
			return fmt.Errorf("it is damaged: %s", damage)
		}
	}
	return examineTables(ctx, db, `SELECT count(*) > 0 FROM sqlite_schema WHERE name = 'goose_db_version'`)
}

// ExaminePostgres is ExamineSQLite for PostgreSQL.
func ExaminePostgres(ctx context.Context, url string) error {
	config, err := postgresConfig(url)
	if err != nil {
		return err
	}
	db := stdlib.OpenDB(*config.ConnConfig)
	defer db.Close()
	readOnly, err := get(ctx, conn{db}, "connect", column[bool], `SELECT current_setting('transaction_read_only')::bool`)
	if err != nil {
		return err
	}
	if readOnly {
		return errors.New("it is read-only")
	}
	return examineTables(ctx, db, `SELECT to_regclass('goose_db_version') IS NOT NULL`)
}

func examineTables(ctx context.Context, db *sql.DB, selectHasTables string) error {
	hasTables, err := get(ctx, conn{db}, "list the tables", column[bool], selectHasTables)
	if err != nil {
		return err
	}
	if !hasTables {
		return ErrUnused
	}
	format, err := get(ctx, conn{db}, "read the format", column[int], selectFormat)
	if err != nil {
		return err
	}
	if known, _ := migrations.ReadDir("migrations"); format > len(known) {
		return fmt.Errorf("it has format %d, and this version knows only up to %d: upgrade handoff", format, len(known))
	}
	return nil
}
