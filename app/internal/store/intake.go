package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"strconv"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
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
	// Retargeted is when the base branch was changed, in Unix seconds.
	Retargeted int64 `json:"retargeted,omitempty"`
	// Edit is set when another account changed a handoff: only the webhook says who.
	Edit *checks.Edit `json:"edit,omitempty"`
	// EditedCommand is a comment that holds a slash command and was edited.
	EditedCommand int64              `json:"edited_command,omitempty"`
	Press         *Press             `json:"press,omitempty"`
	Group         *github.MergeGroup `json:"group,omitempty"`
}

// Receive stores a delivery and queues a reconcile for each pull request that
// it concerns, all or nothing. A delivery seen before has no effect.
func (s *Store) Receive(ctx context.Context, event github.Event, note *Note) error {
	return s.transactDurably(ctx, func(tx *sql.Tx) error {
		inserted, err := tx.ExecContext(ctx, `INSERT INTO deliveries (guid, event, received_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			cmp.Or(event.Delivery, rand.Text()), event.Name, time.Now().Unix())
		if err != nil {
			return err
		}
		if n, err := inserted.RowsAffected(); err != nil || n == 0 {
			return err
		}
		if gone, err := withdrawn(ctx, tx, Repository{event.Installation, event.Repo.ID}); err != nil || gone {
			return err
		}
		keys, err := concerned(ctx, tx, event, note)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if key.ID == event.Repo.ID {
				if err := introduce(ctx, tx, key, event.Repo); err != nil {
					return err
				}
			}
			if err := s.wake(ctx, tx, key, note); err != nil {
				return err
			}
		}
		return nil
	})
}

// concerned finds pull requests in our own records, since a fork's check events and pushes list none.
func concerned(ctx context.Context, tx *sql.Tx, event github.Event, note *Note) ([]Key, error) {
	repo := Repository{Installation: event.Installation, ID: event.Repo.ID}
	where := func(condition string, args ...any) ([]Key, error) {
		return collect(ctx, tx, keyFields, `SELECT installation, repository, number FROM pulls WHERE installation = $1 AND `+condition, append([]any{repo.Installation}, args...)...)
	}
	switch {
	case event.Number != 0:
		return []Key{{repo, event.Number}}, nil
	case event.Group != nil:
		const digits = 13
		n, err := strconv.ParseInt(event.Group.Head[:min(len(event.Group.Head), digits)], 16, 64)
		return []Key{{repo, -1 - int(n)}}, err
	case event.Button != "":
		covers, err := collect(ctx, tx, decoded[Covers], `SELECT covers FROM buttons WHERE installation = $1 AND repository = $2 AND check_run = $3`, repo.Installation, repo.ID, event.CheckRun)
		if len(covers) == 0 {
			return nil, err
		}
		note.Press.Covers = covers[0]
		return []Key{{repo, covers[0].Number}}, nil
	case event.Commit != "" && event.Action != "rerequested":
		return where(`repository = $2 AND head = $3 AND watch_until > $4`, repo.ID, event.Commit, time.Now().Unix())
	case event.Commit != "":
		return where(`repository = $2 AND head = $3`, repo.ID, event.Commit)
	case event.Shipped:
		return where(`repository = $2 AND watch_until > $3`, repo.ID, time.Now().Unix())
	case event.DefaultBranch && event.Repo.Name == config.OwnerRepository:
		return where(`head <> ''`)
	}
	return where(`repository = $2 AND head <> '' AND (base_branch = $3 OR $4)`, repo.ID, event.Branch, event.DefaultBranch)
}
