package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/handoff-gate/handoff/internal/github"
)

// Load fills an empty database from a dump, all or nothing. It calls finish just before it commits.
func (db *DB) Load(ctx context.Context, in *json.Decoder, finish func(*Tx) error) error {
	in.UseNumber()
	// Transact could start again, but the dump can be read only once.
	return transactOn(ctx, db.pool, func(tx *Tx) error {
		var format int64
		if err := in.Decode(&format); err != nil {
			return fmt.Errorf("read the format: %w", err)
		}
		known, err := get(ctx, tx.conn, "read the database's format", column[int64], selectFormat)
		if err != nil {
			return err
		}
		if format > known {
			return fmt.Errorf("it has format %d, and this version knows only up to %d: upgrade handoff", format, known)
		}
		if err := db.requireUnused(ctx, tx); err != nil {
			return err
		}
		for _, table := range dumpedTables(format) {
			if err := loadTable(ctx, tx.SQL, table, in); err != nil {
				return fmt.Errorf("load %s: %w", table, err)
			}
		}
		// GitHub may be ahead of the dump. So each check run is read back, and until then may show a pass.
		unsure := asJSON{Attempt{Conclusion: github.Success}}
		if err := tx.exec(ctx, "mark the check runs", `UPDATE check_runs SET attempt = $1`, unsure); err != nil {
			return err
		}
		// A dump holds no jobs.
		if err := tx.exec(ctx, "delete unfinished runs", `DELETE FROM runs WHERE results IS NULL`); err != nil {
			return err
		}
		return finish(tx)
	})
}

func (db *DB) requireUnused(ctx context.Context, tx *Tx) error {
	// The first thing that a server stores is its keys.
	used, err := get(ctx, tx.conn, "look for records", column[bool], `SELECT EXISTS (SELECT 1 FROM seeds)`)
	if err != nil || !used {
		return err
	}
	if !db.isSQLite() {
		running, err := get(ctx, tx.conn, "look for servers", column[bool],
			`SELECT count(DISTINCT pid) > 1 FROM pg_locks WHERE locktype = 'advisory'
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
		if err != nil {
			return err
		}
		if running {
			return errors.New("another server is using the database: stop it, and restore into a new database")
		}
	}
	return errors.New("the database is not empty: restore into a new data folder, or a new PostgreSQL database")
}

func loadTable(ctx context.Context, tx *sql.Tx, table string, in *json.Decoder) error {
	var columns []string
	if err := in.Decode(&columns); err != nil {
		return err
	}
	places := make([]string, len(columns))
	for i, name := range columns {
		columns[i] = pgx.Identifier{name}.Sanitize()
		places[i] = placeholder(i + 1)
	}
	insert, err := tx.PrepareContext(ctx,
		`INSERT INTO `+table+` (`+strings.Join(columns, ", ")+`) VALUES (`+strings.Join(places, ", ")+`)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for {
		var row []any
		if err := in.Decode(&row); err != nil || row == nil {
			return err
		}
		for i, value := range row {
			if number, ok := value.(json.Number); ok {
				if row[i], err = number.Int64(); err != nil {
					return err
				}
			}
		}
		if _, err := insert.ExecContext(ctx, row...); err != nil {
			return err
		}
	}
}
