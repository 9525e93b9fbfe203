package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/handoff-gate/handoff/internal/github"
)

// Load fills an empty database from a dump, all or nothing. It calls last just before it commits.
func (s *Store) Load(ctx context.Context, in *json.Decoder, last func() error) (err error) {
	if s.queue, err = river.NewClient(s.driver, &river.Config{MaxAttempts: maxAttempts}); err != nil {
		return err
	}
	in.UseNumber()
	// Not transact, since the dump can be read only once.
	return transactOn(ctx, s.db, func(tx *sql.Tx) error {
		var format, known int64
		if err := errors.Join(in.Decode(&format), tx.QueryRowContext(ctx, selectFormat).Scan(&known)); err != nil {
			return err
		}
		if format > known {
			return fmt.Errorf("it has format %d, and this version knows only up to %d: upgrade handoff", format, known)
		}
		if err := s.requireUnused(ctx, tx); err != nil {
			return err
		}
		for _, table := range dumped() {
			if err := loadTable(ctx, tx, table, in); err != nil {
				return fmt.Errorf("load %s: %w", table, err)
			}
		}
		if err := s.resume(ctx, tx); err != nil {
			return err
		}
		return last()
	})
}

func (s *Store) requireUnused(ctx context.Context, tx *sql.Tx) error {
	// A server's first act is to store its keys.
	var used, running bool
	if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM seeds)`).Scan(&used); err != nil || !used {
		return err
	}
	if !s.onSQLite() {
		if err := tx.QueryRowContext(ctx, `SELECT count(DISTINCT pid) > 1 FROM pg_locks
			WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`).Scan(&running); err != nil {
			return err
		}
	}
	if running {
		return errors.New("another server is using the database: stop it, and restore into a new database")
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
		columns[i], places[i] = pgx.Identifier{name}.Sanitize(), fmt.Sprint("$", i+1)
	}
	insert, err := tx.PrepareContext(ctx, `INSERT INTO `+table+` (`+strings.Join(columns, ", ")+`) VALUES (`+strings.Join(places, ", ")+`)`)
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

// resume queues anew the work that a dump leaves out. GitHub may be ahead of the dump, so
// every check run counts as written with no answer: it is read back, and until then may be a pass.
func (s *Store) resume(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, `UPDATE check_runs SET attempt = $1`, asJSON{Attempt{Conclusion: github.Success}}); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM runs WHERE results IS NULL`); err != nil {
		return err
	}
	keys, err := collect(ctx, tx, keyFields, `UPDATE pulls SET job = 0, failures = 0, rests_until = 0 WHERE head <> '' OR job <> 0 RETURNING installation, repository, number`)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := s.wake(ctx, tx, key, &Note{Pushed: true}); err != nil {
			return err
		}
	}
	removals, err := collect(ctx, tx, func(r *removeArgs) []any { return []any{&r.Installation, &r.ID} }, `SELECT installation, repository FROM withdrawals w
		WHERE removed AND EXISTS (SELECT 1 FROM pulls p WHERE p.installation = w.installation AND w.repository IN (0, p.repository))`)
	for _, removal := range removals {
		if _, err := s.queue.InsertTx(ctx, tx, removal, nil); err != nil {
			return err
		}
	}
	return err
}
