package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	// poolSize leaves room for eight processes within PostgreSQL's default of 100 connections.
	poolSize         = 10
	connectTimeout   = 10 * time.Second
	lockPollInterval = 10 * time.Millisecond
	// sessionTimeout is shorter than the time in which keepalives end the session,
	// so that this process stops before others take over its jobs.
	sessionTimeout = 15 * time.Second
	keepalives     = `SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4`
	// lockKey makes a name into an advisory lock of this schema alone.
	lockKey = `hashtextextended(current_schema() || ' ' || $1::text, 0)`
)

// OpenPostgres opens a database that several processes may share, and creates its tables if need be.
func OpenPostgres(ctx context.Context, url string) (*DB, error) {
	config, err := postgresConfig(url)
	if err != nil {
		return nil, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("%w; check HANDOFF_DATABASE_URL", err)
	}
	listeners, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	pool := stdlib.OpenDB(*config.ConnConfig)
	pool.SetMaxOpenConns(poolSize)
	pool.SetMaxIdleConns(poolSize)
	db := newDB(pool, riverdatabasesql.NewWithPgxListener(pool, listeners))
	db.session = &session{conn: conn, listeners: listeners, name: rand.Text()}
	if err := db.joinPostgres(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare the database: %w", err), db.Close())
	}
	return db, nil
}

func postgresConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The error would repeat the URL, and with it the password.
		return nil, errors.New("HANDOFF_DATABASE_URL must be a URL such as " +
			"postgres://handoff:PASSWORD@db.example.com/handoff")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

func (db *DB) joinPostgres(ctx context.Context) error {
	if _, err := db.session.conn.Exec(ctx, keepalives); err != nil {
		return err
	}
	if _, err := db.session.lock(ctx, db.session.name); err != nil {
		return err
	}
	unlock, err := db.session.lock(ctx, "migrations")
	if err != nil {
		return err
	}
	defer unlock()
	return db.migrate(ctx, goose.DialectPostgres)
}

// A session is the connection that holds this process's locks. One of them has
// the process's name, so that the others can tell when it has died.
type session struct {
	name      string
	listeners *pgxpool.Pool

	mu   sync.Mutex
	conn *pgx.Conn
}

// query cannot be cancelled, since that would close the connection.
func (s *session) query(query string, name string) (yes bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), sessionTimeout)
	defer cancel()
	err = s.conn.QueryRow(ctx, query, name).Scan(&yes)
	return yes, err
}

// lock polls, so that one connection can hold many locks. It does not keep out this process itself.
func (s *session) lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		locked, err := s.query(`SELECT pg_try_advisory_lock(`+lockKey+`)`, name)
		if err != nil {
			return nil, fmt.Errorf("lock %s: %w", name, err)
		}
		if locked {
			// If this fails, the session has ended, and its locks with it.
			return func() { _, _ = s.query(`SELECT pg_advisory_unlock(`+lockKey+`)`, name) }, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPollInterval):
		}
	}
}

func (s *session) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners.Close()
	return s.conn.Close(context.Background())
}

// ProcessName identifies this process to the others that share the database. It is empty on SQLite.
func (db *DB) ProcessName() string {
	if db.isSQLite() {
		return ""
	}
	return db.session.name
}

// CheckSession fails once this process has lost its PostgreSQL session. The others then take it for dead.
func (db *DB) CheckSession() error {
	_, err := db.session.query(`SELECT $1::text <> ''`, db.session.name)
	return wrap("the connection to PostgreSQL was lost", err)
}

// RequeueOrphans queues the jobs of dead processes again, and counts them. It is for PostgreSQL.
func (db *DB) RequeueOrphans(ctx context.Context) (int, error) {
	const owner = `attempted_by[array_length(attempted_by, 1)]`
	ctx, cancel := context.WithTimeout(ctx, sessionTimeout/3)
	defer cancel()
	owners, err := list(ctx, db.conn, "list running jobs", column[string],
		`SELECT DISTINCT `+owner+` FROM river_job WHERE state = 'running'`)
	count := 0
	for _, name := range owners {
		// A living process holds the lock with its name.
		jobs, requeueErr := list(ctx, db.conn, "queue a dead process's jobs again", column[int64],
			`UPDATE river_job SET state = 'available' WHERE state = 'running' AND `+owner+` = $1
			AND (SELECT pg_try_advisory_xact_lock(`+lockKey+`)) RETURNING id`, name)
		count += len(jobs)
		err = errors.Join(err, requeueErr)
	}
	return count, err
}

// isDeadlock reports whether PostgreSQL undid a transaction so that another could go on.
func isDeadlock(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == "40P01"
}
