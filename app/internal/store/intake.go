package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/handoff-gate/handoff/internal/github"
)

const (
	maxBatch = 256
	// floodBatch is the size from which a batch is only parked. Dispatch then applies many at once, which is far cheaper.
	floodBatch = 4
	// Dispatch looks again after dispatchPause. While it keeps finding batches, it lets more gather.
	dispatchPause, floodedPause = 250 * time.Millisecond, time.Second
	// dispatchedAtOnce is in parked batches.
	dispatchedAtOnce = 1000
	// intakeTimeout is how long GitHub waits for an answer.
	intakeTimeout = 10 * time.Second
)

// An intake commits the deliveries that arrive together as one, since each commit waits for the disk.
type intake struct {
	mu      sync.Mutex
	waiting []arrival
	busy    bool
}

type arrival struct {
	delivery
	stored chan error
}

// Receive stores a delivery durably, and sees to a reconcile of each pull request
// that it concerns. A delivery seen before has no effect.
func (s *Store) Receive(ctx context.Context, event github.Event, note *Note) error {
	target, err := s.targetOf(ctx, event, note)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	a := arrival{delivery{cmp.Or(event.Delivery, rand.Text()), target, note.encode()}, make(chan error, 1)}
	s.intake.mu.Lock()
	if s.intake.waiting = append(s.intake.waiting, a); !s.intake.busy {
		s.intake.busy = true
		go s.drainIntake()
	}
	s.intake.mu.Unlock()
	return <-a.stored
}

func (in *intake) next() (batch []arrival) {
	in.mu.Lock()
	defer in.mu.Unlock()
	n := min(len(in.waiting), maxBatch)
	batch, in.waiting, in.busy = in.waiting[:n:n], in.waiting[n:], n > 0
	return batch
}

func (s *Store) drainIntake() {
	flooded := false
	for arrivals := s.intake.next(); len(arrivals) > 0; arrivals = s.intake.next() {
		batch := make([]delivery, len(arrivals))
		for i, a := range arrivals {
			batch[i] = a.delivery
		}
		// A flood lasts until a moment in which nothing waits.
		flooded = flooded || len(batch) >= floodBatch
		err := s.storeBatch(batch, flooded)
		for _, a := range arrivals {
			a.stored <- err
		}
	}
}

func (s *Store) storeBatch(batch []delivery, park bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), intakeTimeout)
	defer cancel()
	return s.transactDurably(ctx, func(tx *sql.Tx) error {
		if !park {
			return s.apply(ctx, tx, batch)
		}
		text, err := json.Marshal(batch)
		if err == nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO parked (at_ns, batch) VALUES ($1, $2)`, time.Now().UnixNano(), string(text))
		}
		return err
	})
}

// Dispatch applies the deliveries that any server has parked, until ctx ends.
func (s *Store) Dispatch(ctx context.Context) {
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		switch found, err := s.dispatch(ctx); {
		case err != nil && ctx.Err() == nil:
			s.log.Warn("stored webhooks are waiting to be applied", "error", err)
			pause = intakeTimeout / 2
		case found == dispatchedAtOnce:
			pause = 0
		case found > floodBatch:
			pause = floodedPause
		default:
			pause = dispatchPause
		}
	}
}

func (s *Store) dispatch(ctx context.Context) (batches int, err error) {
	oldest, err := collect(ctx, s.db, plain[int64], `SELECT at_ns FROM parked ORDER BY at_ns LIMIT $1`, dispatchedAtOnce)
	if err != nil || len(oldest) == 0 {
		return 0, err
	}
	type parked struct {
		at   int64
		text []byte
	}
	return len(oldest), s.transact(ctx, func(tx *sql.Tx) error {
		rows, err := collect(ctx, tx, func(p *parked) []any { return []any{&p.at, &p.text} }, `DELETE FROM parked WHERE at_ns <= $1 RETURNING at_ns, batch`, slices.Max(oldest))
		if err != nil {
			return err
		}
		slices.SortFunc(rows, func(a, b parked) int { return cmp.Compare(a.at, b.at) })
		var all []delivery
		for i := range rows {
			var batch []delivery
			if err := json.Unmarshal(rows[i].text, &batch); err != nil {
				return err
			}
			all, rows[i].text = append(all, batch...), nil
		}
		return s.apply(ctx, tx, all)
	})
}
