package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// A Note is what a webhook knew that GitHub may no longer show. An event that
// cannot change a verdict leaves none.
type Note struct {
	// Wake orders a pull request's notes.
	Wake int64 `json:"-"`
	// Revisions were in the event's text, and may have been edited or deleted since.
	Revisions []Revision `json:"revisions,omitempty"`
	// Recheck is the commit on which someone pressed Re-run.
	Recheck string `json:"recheck,omitempty"`
	// Pushed is set when the base branch or the default branch moved.
	Pushed bool `json:"pushed,omitempty"`
}

// Receive stores a delivery and queues a reconcile for each pull request that
// it concerns, all or nothing. A delivery seen before has no effect.
func (s *Store) Receive(ctx context.Context, event github.Event, note *Note) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		inserted, err := tx.ExecContext(ctx, `INSERT INTO deliveries (guid, event, received_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			cmp.Or(event.Delivery, rand.Text()), event.Name, time.Now().Unix())
		if err != nil {
			return err
		}
		if n, err := inserted.RowsAffected(); err != nil || n == 0 {
			return err
		}
		repo := Repository{Installation: event.Installation, ID: event.Repo.ID}
		numbers, err := concerned(ctx, tx, repo, event)
		if err != nil {
			return err
		}
		for _, number := range numbers {
			key := Key{repo, number}
			if _, err := tx.ExecContext(ctx, `INSERT INTO pulls (installation, repository, number, owner, name) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (installation, repository, number) DO UPDATE SET owner = $4, name = $5`, key.args(event.Repo.Owner, event.Repo.Name)...); err != nil {
				return err
			}
			if err := s.wake(ctx, tx, key, note); err != nil {
				return err
			}
		}
		return nil
	})
}

// concerned finds pull requests in our own records, since a fork's check events and pushes list none.
func concerned(ctx context.Context, tx *sql.Tx, repo Repository, event github.Event) ([]int, error) {
	const open = `SELECT number FROM pulls WHERE installation = $1 AND repository = $2 AND head <> '' AND `
	switch {
	case event.Number != 0:
		return []int{event.Number}, nil
	case event.Commit != "":
		return collect(ctx, tx, plain[int], open+`head = $3`, repo.Installation, repo.ID, event.Commit)
	}
	return collect(ctx, tx, plain[int], open+`(base_branch = $3 OR $4)`, repo.Installation, repo.ID, event.Branch, event.DefaultBranch)
}
