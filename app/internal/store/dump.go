package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/stdlib"
)

// dumpedTables lists the tables of a dump in this format, in order.
// The queue, the live logs, the probes and the sessions are left out.
func dumpedTables(format int64) []string {
	addedBy := [][]string{
		1: {
			"seeds", "pulls", "notes", "revisions", "runs", "check_runs", "buttons", "receipts", "reports",
			"withdrawals", "pauses", "chores", "deliveries", "parked", "redeliveries",
		},
		2: {},
		3: {"past_reports"},
		4: {},
		5: {"swept_repositories", "paced_writes"},
	}
	return slices.Concat(addedBy[:max(format, 1)+1]...)
}

// A dump is JSON values, the same from either database: the number of its last migration, and
// then for each table the names of its columns, an array for each row, and null.

// DumpSQLite writes one moment of a database, which a server may be using.
func DumpSQLite(ctx context.Context, path string, out *json.Encoder) error {
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("%w; set HANDOFF_DATA_DIR or HANDOFF_DATABASE_URL as for the server", err)
	}
	db, err := openSQLiteToRead(path)
	if err != nil {
		return err
	}
	defer db.Close()
	return dump(ctx, db, nil, out)
}

func openSQLiteToRead(path string) (*sql.DB, error) {
	const readOnly = "mode=rw&_pragma=query_only(ON)&_pragma=busy_timeout(10000)"
	address := url.URL{Scheme: "file", Path: path, RawQuery: readOnly}
	return sql.Open("sqlite", address.String())
}

// DumpPostgres is DumpSQLite for PostgreSQL.
func DumpPostgres(ctx context.Context, url string, out *json.Encoder) error {
	config, err := postgresConfig(url)
	if err != nil {
		return err
	}
	db := stdlib.OpenDB(*config.ConnConfig)
	defer db.Close()
	return dump(ctx, db, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, out)
}

const selectFormat = `SELECT max(version_id) FROM goose_db_version`

func dump(ctx context.Context, db *sql.DB, snapshot *sql.TxOptions, out *json.Encoder) error {
	tx, err := db.BeginTx(ctx, snapshot)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it wrote nothing
	var format int64
	if err := tx.QueryRowContext(ctx, selectFormat).Scan(&format); err != nil {
		return fmt.Errorf("this is not a server's database: %w", err)
	}
	if known, _ := migrations.ReadDir("migrations"); format != int64(len(known)) {
		return fmt.Errorf("the database has format %d, and this version has %d: use the server's version of handoff",
			format, len(known))
	}
	if err := out.Encode(format); err != nil {
		return err
	}
	for _, table := range dumpedTables(format) {
		if err := dumpTable(ctx, tx, table, out); err != nil {
			return fmt.Errorf("copy %s: %w", table, err)
		}
	}
	return nil
}

func dumpTable(ctx context.Context, tx *sql.Tx, table string, out *json.Encoder) error {
	rows, err := tx.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	names := make([]string, len(columns))
	row := make([]any, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
		row[i] = new(any)
		if strings.HasPrefix(column.DatabaseTypeName(), "BOOL") {
			row[i] = new(bool) // SQLite would give a number
		}
	}
	if err := out.Encode(names); err != nil {
		return err
	}
	for rows.Next() {
		if err := rows.Scan(row...); err != nil {
			return err
		}
		if err := out.Encode(row); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return out.Encode(nil)
}
