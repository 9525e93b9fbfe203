package store

import (
	"context"
	"database/sql"
)

// These let the tests of package store_test, which also drive the queue and the intake, reach the database.

const ExpiredLog = expiredLog

var (
	DumpedTables  = dumpedTables
	DerivedTables = derivedTables
	Migrations    = migrations
)

func (db *DB) Pool() *sql.DB { return db.pool }

func (db *DB) LoseSession(ctx context.Context) error { return db.session.conn.Close(ctx) }
