package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

// A power cut can undo the last commits, unless they were made durably. The jobs redo what they lose.
const sqliteOptions = "_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=secure_delete(ON)" +
	"&_pragma=cache_size(-4000)&_pragma=temp_store(MEMORY)&_pragma=wal_autocheckpoint(4000)" +
	"&_pragma=busy_timeout(10000)&_txlock=immediate"

// OpenSQLite opens or creates the database at an absolute path. The caller must be its only user.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	address := url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}
	connector, err := sqlite.NewConnector(address.String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	pool := sql.OpenDB(keepingConnector{connector})
	pool.SetMaxOpenConns(1) // SQLite has one writer
	newJobs := make(chan *riverdriver.Notification, announcementsKept)
	db := newDB(pool, announcingDriver{riversqlite.New(pool), newJobs})
	db.newJobs = newJobs
	if err := db.migrate(ctx, goose.DialectSQLite3); err != nil {
		return nil, errors.Join(fmt.Errorf("migrate %s: %w", path, err), db.Close())
	}
	// A running job, or a leader of the queue, was left by a process that died.
	err = db.exec(ctx, "queue interrupted jobs again",
		`UPDATE river_job SET state = 'available' WHERE state = 'running'; DELETE FROM river_leader`)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db *DB) isSQLite() bool { return db.session == nil }
