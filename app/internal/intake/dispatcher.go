package intake

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/handoff-gate/handoff/app/internal/store"
)

const (
	batchesAtOnce = 50
	// After applying deliveries, the dispatcher waits a little for each of them.
	// In a flood it then applies many at once, which is far cheaper.
	pausePerDelivery = 2 * time.Millisecond
	// longestPause is also how often it looks for the deliveries of a server that has died.
	longestPause    = time.Second
	pauseAfterError = 5 * time.Second
)

// A Dispatcher applies the stored webhooks.
type Dispatcher struct {
	Options
	sealer  sealer
	arrived chan struct{}
	// flushing keeps the callers of Flush from reading the same texts at the same time.
	flushing sync.Mutex
}

func (d *Dispatcher) notify() {
	select {
	case d.arrived <- struct{}{}:
	default: // it has been told already
	}
}

// Run applies what any server stores, until ctx ends.
func (d *Dispatcher) Run(ctx context.Context) {
	for ctx.Err() == nil {
		count, err := d.Flush(ctx)
		pause := min(time.Duration(count)*pausePerDelivery, longestPause)
		if err != nil && ctx.Err() == nil {
			d.Log.Warn("stored webhooks are waiting to be applied", "error", err)
			pause = pauseAfterError
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
		select {
		case <-ctx.Done():
		case <-d.arrived:
		case <-time.After(longestPause):
		}
	}
}

// Flush applies every webhook that was acknowledged before the call, and counts them.
func (d *Dispatcher) Flush(ctx context.Context) (count int, err error) {
	d.flushing.Lock()
	defer d.flushing.Unlock()
	started := time.Now().UnixNano()
	newComments := tally{}
	for {
		batches, err := d.DB.Inbox.Oldest(ctx, batchesAtOnce)
		if err != nil || len(batches) == 0 {
			return count, err
		}
		applied, err := d.applyBatches(ctx, batches, newComments)
		count += applied
		if err != nil || len(batches) < batchesAtOnce || batches[len(batches)-1].At > started {
			return count, err
		}
	}
}

func (d *Dispatcher) applyBatches(
	ctx context.Context, batches []store.Batch, newComments tally,
) (count int, err error) {
	// Markdown can be slow to read, so that is done before the transaction.
	decoded := map[store.Batch][]delivery{}
	for _, batch := range batches {
		decoded[batch] = d.decode(batch, newComments)
	}
	err = d.DB.Transact(ctx, func(tx *store.Tx) error {
		taken, err := tx.Inbox.TakeThrough(ctx, batches[len(batches)-1].At)
		if err != nil {
			return err
		}
		var deliveries []delivery
		for _, batch := range taken {
			if decoded[batch] == nil {
				decoded[batch] = d.decode(batch, newComments) // another server committed it in the meantime
			}
			deliveries = append(deliveries, decoded[batch]...)
		}
		count = len(deliveries)
		return route(ctx, tx, d.Queue, deliveries)
	})
	return count, err
}

// decode gives each delivery its target and its note. One that cannot be read must not hold up the others.
func (d *Dispatcher) decode(batch store.Batch, newComments tally) []delivery {
	var deliveries []delivery
	if err := json.Unmarshal([]byte(batch.JSON), &deliveries); err != nil {
		d.Log.Error("stored webhooks are damaged; the sweep will find their pull requests", "error", err)
		return nil
	}
	for i := range deliveries {
		if err := d.addNote(&deliveries[i], newComments); err != nil {
			d.Log.Error("a stored webhook's text cannot be read; the pull request is read without it",
				"delivery", deliveries[i].ID, "error", err)
			deliveries[i].note = &store.Note{}
		}
	}
	return deliveries
}

func (d *Dispatcher) addNote(stored *delivery, newComments tally) (err error) {
	event := stored.Event
	if event == nil {
		if stored.NoteJSON == "" {
			return nil
		}
		return json.Unmarshal([]byte(stored.NoteJSON), &stored.note)
	}
	stored.Target = targetOf(event)
	if newComments.isFlood(stored.Target.Key, event) {
		stored.note = unreadNote(*stored)
		return nil
	}
	if event.Text, err = d.sealer.open(stored.SealedText); err != nil {
		return fmt.Errorf("decrypt it, perhaps after a change of the webhook secret: %w", err)
	}
	if isLongAndDoubtful(event) {
		stored.note = unreadNote(*stored)
		return nil
	}
	newComments.count(stored.Target.Key, event)
	// A stored text that crashed the reader would crash every start of the server.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the reader failed: %v", cause)
		}
	}()
	stored.note = noteOf(d.Reader, event)
	return nil
}
