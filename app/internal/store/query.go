package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
)

// ErrNotFound means that there is no such record.
var ErrNotFound = sql.ErrNoRows

// IgnoreNotFound returns nil for ErrNotFound, and any other error as it is.
func IgnoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// A conn runs statements on a database or in a transaction. Each call names its step, for the error.
type conn struct {
	sql interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
}

func wrap(step string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", step, err)
}

func (c conn) exec(ctx context.Context, step, query string, args ...any) error {
	_, err := c.sql.ExecContext(ctx, query, args...)
	return wrap(step, err)
}

// list reads a query's rows. The function fields says where each column goes.
func list[T any](
	ctx context.Context, c conn, step string, fields func(*T) []any, query string, args ...any,
) ([]T, error) {
	rows, err := c.sql.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, wrap(step, err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, wrap(step, err)
		}
		all = append(all, item)
	}
	return all, wrap(step, rows.Err())
}

// get reads one row, or returns ErrNotFound.
func get[T any](ctx context.Context, c conn, step string, fields func(*T) []any, query string, args ...any) (T, error) {
	rows, err := list(ctx, c, step, fields, query, args...)
	if err == nil && len(rows) == 0 {
		err = wrap(step, ErrNotFound)
	}
	if err != nil {
		return *new(T), err
	}
	return rows[0], nil
}

// column and jsonColumn are the fields of a query with one column.
func column[T any](item *T) []any     { return []any{item} }
func jsonColumn[T any](item *T) []any { return []any{asJSON{item}} }

// asJSON reads or writes a value as JSON text.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

func (j asJSON) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("want JSON text, have %T", column)
	}
	return json.Unmarshal([]byte(text), j.value)
}

func placeholder(position int) string { return fmt.Sprint("$", position) }
