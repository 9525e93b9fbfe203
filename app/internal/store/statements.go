package store

import (
	"context"
	"database/sql/driver"
	"errors"
)

// SQLite's driver compiles a statement anew at each call, which takes longer than running most of ours and River's.
// These types keep the compiled ones. PostgreSQL's driver does that itself.

const statementsKept = 128

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type keepingConnector struct{ driver.Connector }

func (c keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &keepingConn{opened.(sqliteConn), map[string]sqliteStatement{}}, nil
}

// A keepingConn cannot run a query directly, so database/sql prepares each one, and closes it when its rows are read.
type keepingConn struct {
	sqliteConn
	idle map[string]sqliteStatement
}

func (c *keepingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if statement, isKept := c.idle[query]; isKept {
		delete(c.idle, query)
		return keptStatement{statement, c, query}, nil
	}
	statement, err := c.sqliteConn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return keptStatement{statement.(sqliteStatement), c, query}, nil
}

func (c *keepingConn) Close() error { return errors.Join(c.closeIdle(), c.sqliteConn.Close()) }

func (c *keepingConn) closeIdle() (err error) {
	for _, statement := range c.idle {
		err = errors.Join(err, statement.Close())
	}
	clear(c.idle)
	return err
}

type keptStatement struct {
	sqliteStatement
	conn  *keepingConn
	query string
}

func (s keptStatement) Close() (err error) {
	if _, hasTwin := s.conn.idle[s.query]; hasTwin {
		return s.sqliteStatement.Close()
	}
	if len(s.conn.idle) == statementsKept {
		err = s.conn.closeIdle() // those in daily use soon come back
	}
	s.conn.idle[s.query] = s.sqliteStatement
	return err
}
