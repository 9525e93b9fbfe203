package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

// A delivery is what we keep of a webhook.
type delivery struct {
	ID     string `json:"id"`
	Target target `json:"target"`
	// Note is encoded, and empty for none.
	Note string `json:"note,omitempty"`
}

// A target says which of a repository's pull requests an event concerns: one by its
// number, or else those in our own records that fit, since pushes and a fork's check events list none.
type target struct {
	Key
	Owner string `json:"owner"`
	Name  string `json:"name"`
	// Commit selects by head, and Branch by base. A push to the default branch concerns them all.
	Commit        string `json:"commit,omitempty"`
	Branch        string `json:"branch,omitempty"`
	DefaultBranch bool   `json:"default_branch,omitempty"`
	// Watchers limits it to those that watch for deployments, releases and other Apps' check runs.
	Watchers bool `json:"watchers,omitempty"`
}

// targetOf also tells a press what its button covers. It gives ErrNotFound for a button that we do not know.
func (s *Store) targetOf(ctx context.Context, event github.Event, note *Note) (t target, err error) {
	t = target{Key: Key{Repository{event.Installation, event.Repo.ID}, event.Number}, Owner: event.Repo.Owner, Name: event.Repo.Name}
	switch {
	case event.Number != 0:
	case event.Group != nil:
		const digits = 13
		n, err := strconv.ParseInt(event.Group.Head[:min(len(event.Group.Head), digits)], 16, 64)
		t.Number = -1 - int(n)
		return t, err
	case event.Button != "":
		err = s.db.QueryRowContext(ctx, `SELECT covers FROM buttons WHERE installation = $1 AND repository = $2 AND check_run = $3`,
			t.Installation, t.ID, event.CheckRun).Scan(asJSON{&note.Press.Covers})
		t.Number = note.Press.Covers.Number
	default:
		t.Commit, t.Branch, t.DefaultBranch = event.Commit, event.Branch, event.DefaultBranch
		t.Watchers = event.Shipped || event.Commit != "" && event.Action != "rerequested"
	}
	return t, err
}

func (t target) find(ctx context.Context, tx *sql.Tx) ([]Key, error) {
	where := func(condition string, args ...any) ([]Key, error) {
		return collect(ctx, tx, keyFields, `SELECT installation, repository, number FROM pulls WHERE installation = $1 AND `+condition, append([]any{t.Installation}, args...)...)
	}
	switch gone, err := withdrawn(ctx, tx, t.Repository); {
	case err != nil || gone:
		return nil, err
	case t.Number != 0:
		return []Key{t.Key}, nil
	case t.Commit != "" && t.Watchers:
		return where(`repository = $2 AND head = $3 AND watch_until > $4`, t.ID, t.Commit, time.Now().Unix())
	case t.Commit != "":
		return where(`repository = $2 AND head = $3`, t.ID, t.Commit)
	case t.Watchers:
		return where(`repository = $2 AND watch_until > $3`, t.ID, time.Now().Unix())
	case t.DefaultBranch && t.Name == config.OwnerRepository:
		return where(`head <> ''`)
	}
	return where(`repository = $2 AND head <> '' AND (base_branch = $3 OR $4)`, t.ID, t.Branch, t.DefaultBranch)
}

// apply wakes each pull request that new deliveries concern, once.
func (s *Store) apply(ctx context.Context, tx *sql.Tx, deliveries []delivery) error {
	unseen, err := recordDeliveries(ctx, tx, deliveries)
	if err != nil {
		return err
	}
	calls, found := map[Key]*call{}, map[target][]Key{}
	for _, d := range deliveries {
		if !unseen[d.ID] {
			continue
		}
		delete(unseen, d.ID)
		keys, known := found[d.Target]
		if !known {
			if keys, err = d.Target.find(ctx, tx); err != nil {
				return err
			}
			found[d.Target] = keys
		}
		for _, key := range keys {
			if calls[key] == nil {
				calls[key] = &call{}
			}
			calls[key].add(key, d)
		}
	}
	// In one order, or two servers could wait for each other's rows.
	for _, key := range slices.SortedFunc(maps.Keys(calls), compareKeys) {
		if err := s.answer(ctx, tx, key, *calls[key]); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) add(key Key, d delivery) {
	if c.delivery, c.count = d.ID, c.count+1; key.ID == d.Target.ID {
		c.repo = github.Repo{ID: key.ID, Owner: d.Target.Owner, Name: d.Target.Name}
	}
	if d.Note != "" {
		c.notes = append(slices.DeleteFunc(c.notes, func(note string) bool { return note == d.Note }), d.Note)
	}
}

// recordDeliveries returns the ids that were not seen before.
func recordDeliveries(ctx context.Context, tx *sql.Tx, deliveries []delivery) (map[string]bool, error) {
	const atOnce = 64
	unseen := make(map[string]bool, len(deliveries))
	for some := range slices.Chunk(deliveries, atOnce) {
		rows, args := make([]string, len(some)), []any{time.Now().Unix()}
		for i, d := range some {
			args = append(args, d.ID)
			rows[i] = "($1, $" + strconv.Itoa(len(args)) + ")"
		}
		ids, err := collect(ctx, tx, plain[string], `INSERT INTO deliveries (received_at, guid) VALUES `+strings.Join(rows, ", ")+` ON CONFLICT DO NOTHING RETURNING guid`, args...)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			unseen[id] = true
		}
	}
	return unseen, nil
}
