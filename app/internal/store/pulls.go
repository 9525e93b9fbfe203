package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
)

// A Pull is what the App remembers of a pull request. Only its reconcile changes it.
type Pull struct {
	Key
	Repo github.Repo
	// Head is empty before the first reconcile and after the pull request is closed.
	Head       string
	BaseBranch string
	// WatchUntil is when deployments, releases and other Apps' check runs stop waking it, in Unix seconds.
	WatchUntil int64
	// Failures counts the reconciles in a row that have failed.
	Failures int
	// Delivery is the latest webhook that woke it.
	Delivery string
	// AskedAt is when the reconcile under way was asked for.
	AskedAt time.Time
	State

	wakes, job, restsUntil int64
}

// A Revision is a stored state of a handoff.
type Revision struct {
	// Digest covers what the handoff says, not the text around it.
	Digest string `json:"digest"`
	checks.Revision
}

const (
	pullColumns = `installation, repository, number, repository, owner, name, head, base_branch, watch_until, failures, delivery, state, wakes, job, rests_until`
	selectPulls = `SELECT ` + pullColumns + ` FROM pulls WHERE `
)

func pullFields(p *Pull) []any {
	return []any{&p.Installation, &p.ID, &p.Number, &p.Repo.ID, &p.Repo.Owner, &p.Repo.Name, &p.Head, &p.BaseBranch, &p.WatchUntil, &p.Failures, &p.Delivery, asJSON{&p.State}, &p.wakes, &p.job, &p.restsUntil}
}

func (s *Store) pull(ctx context.Context, key Key) (*Pull, error) {
	pull := &Pull{}
	return pull, s.db.QueryRowContext(ctx, selectPulls+thisPull, key.args()...).Scan(pullFields(pull)...)
}

// Know returns a pull request's record. If there is none, it makes one and asks for a reconcile.
func (s *Store) Know(ctx context.Context, key Key, repo github.Repo) (*Pull, error) {
	pull, err := s.pull(ctx, key)
	if !errors.Is(err, sql.ErrNoRows) {
		return pull, err
	}
	return &Pull{Key: key}, s.Announce(ctx, key, repo, nil)
}

// Log returns a logger whose lines name the pull request, and the webhook that last woke it.
func (p *Pull) Log(log *slog.Logger) *slog.Logger {
	return log.With("installation", p.Installation, "repository", p.Repo.String(), "pull", p.Number, "delivery", p.Delivery)
}

// Save stores what a reconcile has learned.
func (s *Store) Save(ctx context.Context, pull *Pull) error {
	var closedAt int64
	if pull.Head == "" {
		closedAt = time.Now().Unix()
	}
	_, err := s.db.ExecContext(ctx, `UPDATE pulls SET head = $4, base_branch = $5, state = $6, watch_until = $7, closed_at = $8
		WHERE `+thisPull+` AND (head <> $4 OR base_branch <> $5 OR state <> $6 OR watch_until <> $7)`, pull.args(pull.Head, pull.BaseBranch, asJSON{pull.State}, pull.WatchUntil, closedAt)...)
	return err
}

// PullsAt lists the open pull requests whose head is the commit, lowest number first.
func (s *Store) PullsAt(ctx context.Context, repo Repository, commit string) ([]Pull, error) {
	return collect(ctx, s.db, pullFields, selectPulls+`installation = $1 AND repository = $2 AND head = $3 ORDER BY number`, repo.Installation, repo.ID, commit)
}

// Revisions lists a pull request's revisions in the order in which they were stored.
func (s *Store) Revisions(ctx context.Context, key Key) ([]Revision, error) {
	return collect(ctx, s.db, decoded[Revision], `SELECT revision FROM revisions WHERE `+thisPull+` ORDER BY position`, key.args()...)
}

// AddRevisions appends to a pull request's revisions. None is ever changed or removed.
func (s *Store) AddRevisions(ctx context.Context, key Key, revisions []Revision) error {
	if len(revisions) == 0 {
		return nil
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, revision := range revisions {
			if _, err := tx.ExecContext(ctx, `INSERT INTO revisions (installation, repository, number, position, revision)
				VALUES ($1, $2, $3, (SELECT count(*) FROM revisions WHERE `+thisPull+`), $4)`, key.args(asJSON{revision})...); err != nil {
				return err
			}
		}
		return nil
	})
}
