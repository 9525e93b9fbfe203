package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
)

// A Report is the latest verdict on a pull request or a merge group, with all that its page shows.
type Report struct {
	// Title, Author and URL are the pull request's.
	Title   string         `json:"title"`
	Author  string         `json:"author"`
	URL     string         `json:"url"`
	Verdict checks.Verdict `json:"verdict"`
	// Approvable lists the ids of the findings that a maintainer's approval would lift.
	Approvable []string `json:"approvable,omitempty"`
	// Unenforced is set if no rule requires the gate from this App.
	Unenforced bool `json:"unenforced,omitempty"`
	// Receipt is an id, and empty while the verdict has no outcome.
	Receipt   string    `json:"receipt,omitempty"`
	UpdatedAt time.Time `json:"updated_at"`
}

// SaveReport replaces a pull request's report. One with an outcome holds the logs, so the live ones go.
func (s *Store) SaveReport(ctx context.Context, key Key, report Report) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO reports (installation, repository, number, report) VALUES ($1, $2, $3, $4)
			ON CONFLICT (installation, repository, number) DO UPDATE SET report = $4`, key.args(asJSON{report})...)
		if err == nil && report.Verdict.Outcome != checks.Running {
			_, err = tx.ExecContext(ctx, `DELETE FROM live_logs WHERE `+thisPull, key.args()...)
		}
		return err
	})
}

// Report returns a pull request's report, or ErrNotFound.
func (s *Store) Report(ctx context.Context, key Key) (report Report, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT report FROM reports WHERE `+thisPull, key.args()...).Scan(asJSON{&report})
	return report, err
}

// ReportVersion changes whenever the pull request's report does, and is cheap to ask for.
func (s *Store) ReportVersion(ctx context.Context, key Key) (string, error) {
	pull, err := s.pull(ctx, key)
	return pull.Reported, err
}

// A KnownRepository is one in which the App has seen a pull request. Its names may be out of date.
type KnownRepository struct {
	Repository
	Repo github.Repo
}

const served = `NOT EXISTS (SELECT 1 FROM withdrawals w WHERE w.installation = pulls.installation AND w.repository IN (0, pulls.repository) AND w.removed)`

// Repositories lists the known repositories, by name.
func (s *Store) Repositories(ctx context.Context) ([]KnownRepository, error) {
	return collect(ctx, s.db, func(k *KnownRepository) []any {
		return []any{&k.Installation, &k.ID, &k.Repo.ID, &k.Repo.Owner, &k.Repo.Name}
	},
		`SELECT installation, repository, repository, owner, name FROM pulls WHERE `+served+` AND number =
		(SELECT max(number) FROM pulls p WHERE p.installation = pulls.installation AND p.repository = pulls.repository) ORDER BY owner, name`)
}

// RepositoryByID finds a repository in its newest installation, or gives ErrNotFound.
func (s *Store) RepositoryByID(ctx context.Context, id int64) (repo Repository, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT installation, repository FROM pulls WHERE repository = $1 AND `+served+` ORDER BY installation DESC LIMIT 1`, id).Scan(&repo.Installation, &repo.ID)
	return repo, err
}
