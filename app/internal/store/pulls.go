package store

import (
	"context"
	"database/sql"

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
	// Failures counts the reconciles in a row that have failed.
	Failures int
	State

	wakes, job int64
}

// State is the part of a Pull that no query looks into.
type State struct {
	CloneURL string `json:"clone_url,omitempty"`
	Agent    bool   `json:"agent,omitempty"`
	// Heads are all the heads seen, oldest first.
	Heads []string `json:"heads,omitempty"`
	// BaseTip is the base branch's commit, as fetched when the pull request stood at BaseTipFor.
	BaseTip    string `json:"base_tip,omitempty"`
	BaseTipFor string `json:"base_tip_for,omitempty"`
	// Scanned is the range of commits in which Secrets were found.
	Scanned string          `json:"scanned,omitempty"`
	Secrets []checks.Secret `json:"secrets,omitempty"`
	// Inputs is a digest of what Gate was decided from.
	Inputs string `json:"inputs,omitempty"`
	// Latest identifies the latest handoff, so that a new one gets fresh runs of what failed.
	Latest string `json:"latest,omitempty"`
	// Rechecked is the head at which a recheck ruled out reuse, and RecheckWake the note that asked.
	Rechecked   string `json:"rechecked,omitempty"`
	RecheckWake int64  `json:"recheck_wake,omitempty"`
	// Gate is this pull request's own verdict on Head. Others may share that commit.
	Gate *github.CheckRun `json:"gate,omitempty"`
}

// A Revision is a stored state of a handoff.
type Revision struct {
	// Comment is the comment's id, or 0 for the description.
	Comment int64 `json:"comment"`
	// Digest covers what the handoff says, not the text around it.
	Digest string `json:"digest"`
	checks.Revision
}

const selectPulls = `SELECT installation, repository, number, repository, owner, name, head, base_branch, failures, state, wakes, job FROM pulls WHERE `

func pullFields(p *Pull) []any {
	return []any{&p.Installation, &p.ID, &p.Number, &p.Repo.ID, &p.Repo.Owner, &p.Repo.Name, &p.Head, &p.BaseBranch, &p.Failures, asJSON{&p.State}, &p.wakes, &p.job}
}

func (s *Store) pull(ctx context.Context, key Key) (*Pull, error) {
	pull := &Pull{}
	return pull, s.db.QueryRowContext(ctx, selectPulls+thisPull, key.args()...).Scan(pullFields(pull)...)
}

// Save stores what a reconcile has learned.
func (s *Store) Save(ctx context.Context, pull *Pull) error {
	_, err := s.db.ExecContext(ctx, `UPDATE pulls SET head = $4, base_branch = $5, state = $6
		WHERE `+thisPull+` AND (head <> $4 OR base_branch <> $5 OR state <> $6)`, pull.args(pull.Head, pull.BaseBranch, asJSON{pull.State})...)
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
