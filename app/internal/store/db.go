// Package store has all of the App's SQL, with a small type for each table. Apart from the files
// named after them, it uses only the SQL that SQLite and PostgreSQL share.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/riverqueue/river/riverdriver"
)

// Tables gives access to the records, in a transaction or outside one.
type Tables struct {
	Pulls     Pulls
	Schedules Schedules
	Notes     Notes
	Revisions Revisions
	Runs      Runs
	LiveLogs  LiveLogs
	CheckRuns CheckRuns
	Receipts  Receipts
	Reports   Reports

	PastReports PastReports
	Listings    Listings

	Inbox         Inbox
	Installations Installations
	Tasks         Tasks
	Sessions      Sessions
	Writes        Writes
}

func tablesOn(c conn) Tables {
	return Tables{
		Pulls{c}, Schedules{c}, Notes{c}, Revisions{c}, Runs{c}, LiveLogs{c}, CheckRuns{c}, Receipts{c}, Reports{c},
		PastReports{c}, Listings{c},
		Inbox{c}, Installations{c}, Tasks{c}, Sessions{c}, Writes{c},
	}
}

// A DB is an open database. The job queue is in it too, so that a record and its job are committed together.
type DB struct {
	Tables
	// QueueDriver connects River, the job queue, to this database.
	QueueDriver riverdriver.Driver[*sql.Tx]

	conn
	pool  *sql.DB
	locks commitLocks
	// session is nil on SQLite.
	session *session
	// newJobs is nil on PostgreSQL.
	newJobs chan *riverdriver.Notification
}

// A Tx is a transaction.
type Tx struct {
	Tables
	// SQL is for the job queue.
	SQL *sql.Tx
	conn
}

func newDB(pool *sql.DB, driver riverdriver.Driver[*sql.Tx]) *DB {
	return &DB{Tables: tablesOn(conn{pool}), QueueDriver: driver, conn: conn{pool}, pool: pool}
}

// Close releases the database. Stop the queue first.
func (db *DB) Close() error {
	if db.isSQLite() {
		return db.pool.Close()
	}
	return errors.Join(db.pool.Close(), db.session.close())
}

// Transact runs work in a transaction. It may call work more than once.
func (db *DB) Transact(ctx context.Context, work func(*Tx) error) error {
	for {
		if err := transactOn(ctx, db.pool, work); !isDeadlock(err) {
			return err
		}
	}
}

// TransactDurably returns only when the work, and all earlier work, would survive a power cut.
func (db *DB) TransactDurably(ctx context.Context, work func(*Tx) error) error {
	if !db.isSQLite() {
		return db.Transact(ctx, work)
	}
	connection, err := db.pool.Conn(ctx)
	if err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	defer connection.Close()
	if _, err := connection.ExecContext(ctx, `PRAGMA synchronous = FULL`); err != nil {
		return fmt.Errorf("make the transaction durable: %w", err)
	}
	err = transactOn(ctx, connection, work)
	_, _ = connection.ExecContext(ctx, `PRAGMA synchronous = NORMAL`) // staying at FULL is only slower
	return err
}

type transactor interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

func transactOn(ctx context.Context, db transactor, work func(*Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := work(&Tx{Tables: tablesOn(conn{tx}), SQL: tx, conn: conn{tx}}); err != nil {
		return err
	}
	return wrap("commit a transaction", tx.Commit())
}
