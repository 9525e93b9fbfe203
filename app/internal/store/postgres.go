package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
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
	poolSize       = 10
	connectTimeout = 10 * time.Second
	lockPause      = 10 * time.Millisecond
	// pulse is how often a process looks for the jobs of dead ones, which also proves its own session.
	pulse = time.Second
	// sessionTimeout must be shorter than the time in which keepalives end the session, so that we stop before others take over.
	sessionTimeout = 15 * time.Second
	keepalives     = `SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4`
	// lockKey makes a name into an advisory lock of this schema alone.
	lockKey = `hashtextextended(current_schema() || ' ' || $1::text, 0)`
)

// OpenPostgres opens a database that several processes may share, and creates its tables if need be.
func OpenPostgres(ctx context.Context, url string, log *slog.Logger) (*Store, error) {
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
	db := stdlib.OpenDB(*config.ConnConfig)
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	s := &Store{db: db, driver: riverdatabasesql.NewWithPgxListener(db, listeners), log: log}
	s.session = &session{conn: conn, listeners: listeners, name: rand.Text()}
	if err := s.joinPostgres(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare the database: %w", err), s.Close())
	}
	return s, nil
}

func postgresConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The error would repeat the URL, and with it the password.
		return nil, errors.New("HANDOFF_DATABASE_URL must be a URL such as postgres://handoff:PASSWORD@db.example.com/handoff")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

func (s *Store) joinPostgres(ctx context.Context) error {
	if _, err := s.session.conn.Exec(ctx, keepalives); err != nil {
		return err
	}
	if _, err := s.session.lock(ctx, s.session.name); err != nil {
		return err
	}
	unlock, err := s.session.lock(ctx, "migrations")
	if err != nil {
		return err
	}
	defer unlock()
	return s.migrate(ctx, goose.DialectPostgres)
}

// A session is the connection that holds this process's locks. One of them has
// the process's name, so that the others can tell when it has died.
type session struct {
	name      string
	listeners *pgxpool.Pool

	mu   sync.Mutex
	conn *pgx.Conn
}

// ask cannot be cancelled, since that would close the connection.
func (s *session) ask(query string, name string) (yes bool, err error) {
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
		if locked, err := s.ask(`SELECT pg_try_advisory_lock(`+lockKey+`)`, name); err != nil {
			return nil, fmt.Errorf("lock %s: %w", name, err)
		} else if locked {
			// If this fails, the session has ended, and its locks with it.
			return func() { _, _ = s.ask(`SELECT pg_advisory_unlock(`+lockKey+`)`, name) }, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPause):
		}
	}
}

func (s *session) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners.Close()
	return s.conn.Close(context.Background())
}

// Watch takes over the jobs of processes that have died, until ctx ends. An
// error means that the others now take this one for dead, so it must stop.
func (s *Store) Watch(ctx context.Context) error {
	if s.onSQLite() {
		<-ctx.Done()
		return nil
	}
	for {
		if _, err := s.session.ask(`SELECT $1::text <> ''`, s.session.name); err != nil {
			return fmt.Errorf("the connection to PostgreSQL was lost: %w", err)
		}
		if err := s.takeOver(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("could not look for the jobs of dead processes", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pulse):
		}
	}
}

func (s *Store) takeOver(ctx context.Context) error {
	const owner = `attempted_by[array_length(attempted_by, 1)]`
	ctx, cancel := context.WithTimeout(ctx, sessionTimeout/3)
	defer cancel()
	owners, err := collect(ctx, s.db, plain[string], `SELECT DISTINCT `+owner+` FROM river_job WHERE state = 'running'`)
	for _, name := range owners {
		taken, failure := collect(ctx, s.db, plain[int64], `UPDATE river_job SET state = 'available'
			WHERE state = 'running' AND `+owner+` = $1 AND (SELECT pg_try_advisory_xact_lock(`+lockKey+`)) RETURNING id`, name)
		if err = errors.Join(err, failure); len(taken) > 0 {
			s.log.Info("took over the jobs of a process that died", "jobs", len(taken))
		}
	}
	return err
}

// isDeadlock reports whether PostgreSQL undid a transaction so that another could go on.
func isDeadlock(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == "40P01"
}
