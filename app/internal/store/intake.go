package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

const (
	maxBatch = 256
	// intakeTimeout is how long GitHub waits for an answer.
	intakeTimeout = 10 * time.Second
)

// An intake commits the deliveries that arrive together as one, since each commit waits for the disk.
type intake struct {
	mu      sync.Mutex
	waiting []*delivery
	busy    bool
}

type delivery struct {
	event  github.Event
	note   *Note
	text   string // the note, as it is stored
	stored chan error
}

// Receive stores a delivery and queues a reconcile for each pull request that
// it concerns, all or nothing, and durably. A delivery seen before has no effect.
func (s *Store) Receive(event github.Event, note *Note) error {
	event.Delivery = cmp.Or(event.Delivery, rand.Text())
	d := &delivery{event: event, note: note, text: note.encode(), stored: make(chan error, 1)}
	s.intake.mu.Lock()
	if s.intake.waiting = append(s.intake.waiting, d); !s.intake.busy {
		s.intake.busy = true
		go s.drainIntake()
	}
	s.intake.mu.Unlock()
	return <-d.stored
}

func (in *intake) next() (batch []*delivery) {
	in.mu.Lock()
	defer in.mu.Unlock()
	n := min(len(in.waiting), maxBatch)
	batch, in.waiting, in.busy = in.waiting[:n:n], in.waiting[n:], n > 0
	return batch
}

func (s *Store) drainIntake() {
	for batch := s.intake.next(); len(batch) > 0; batch = s.intake.next() {
		ctx, cancel := context.WithTimeout(context.Background(), intakeTimeout)
		together := s.storeDeliveries(ctx, batch)
		for _, d := range batch {
			if together != nil && len(batch) > 1 {
				d.stored <- s.storeDeliveries(ctx, []*delivery{d}) // one bad event must not cost the others
			} else {
				d.stored <- together
			}
		}
		cancel()
	}
}

func (s *Store) storeDeliveries(ctx context.Context, batch []*delivery) error {
	return s.transactDurably(ctx, func(tx *sql.Tx) error {
		unseen, err := recordDeliveries(ctx, tx, batch)
		if err != nil {
			return err
		}
		calls, served := map[Key]*call{}, map[Repository]bool{}
		for _, d := range batch {
			if !unseen[d.event.Delivery] {
				continue
			}
			delete(unseen, d.event.Delivery)
			repo := Repository{d.event.Installation, d.event.Repo.ID}
			if _, known := served[repo]; !known {
				gone, err := withdrawn(ctx, tx, repo)
				if served[repo] = !gone; err != nil {
					return err
				}
			}
			if served[repo] {
				if err := d.addTo(ctx, tx, calls); err != nil {
					return err
				}
			}
		}
		// In one order, or two servers could wait for each other's rows.
		for _, key := range slices.SortedFunc(maps.Keys(calls), compareKeys) {
			if err := s.answer(ctx, tx, key, *calls[key]); err != nil {
				return err
			}
		}
		return nil
	})
}

// recordDeliveries returns the ids that were not seen before.
func recordDeliveries(ctx context.Context, tx *sql.Tx, batch []*delivery) (map[string]bool, error) {
	rows, args := make([]string, len(batch)), []any{time.Now().Unix()}
	for i, d := range batch {
		args = append(args, d.event.Delivery)
		rows[i] = fmt.Sprintf("($1, $%d)", len(args))
	}
	ids, err := collect(ctx, tx, plain[string], `INSERT INTO deliveries (received_at, guid) VALUES `+strings.Join(rows, ", ")+` ON CONFLICT DO NOTHING RETURNING guid`, args...)
	unseen := make(map[string]bool, len(ids))
	for _, id := range ids {
		unseen[id] = true
	}
	return unseen, err
}

func (d *delivery) addTo(ctx context.Context, tx *sql.Tx, calls map[Key]*call) error {
	keys, err := d.concerned(ctx, tx)
	for _, key := range keys {
		c := calls[key]
		if c == nil {
			c = &call{}
			calls[key] = c
		}
		if c.delivery, c.count = d.event.Delivery, c.count+1; key.ID == d.event.Repo.ID {
			c.repo = d.event.Repo
		}
		if d.text != "" {
			c.notes = append(slices.DeleteFunc(c.notes, func(text string) bool { return text == d.text }), d.text)
		}
	}
	return err
}

// concerned finds pull requests in our own records, since a fork's check events and pushes list none.
func (d *delivery) concerned(ctx context.Context, tx *sql.Tx) ([]Key, error) {
	event := d.event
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
		d.note.Press.Covers = covers[0]
		d.text = d.note.encode()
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
