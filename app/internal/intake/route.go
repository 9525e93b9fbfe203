package intake

import (
	"context"
	"maps"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// A router turns the deliveries of one transaction into one request for each pull request.
type router struct {
	tx       *store.Tx
	queue    *queue.Queue
	requests map[store.Key]*queue.Request
	// found saves asking the database again for the same target.
	found map[target][]store.Key
	// memories does the same for what the last reconcile learned. It is the zero value if there was none.
	memories map[store.Key]*gather.Memory
}

// route applies the deliveries in order. One that was seen before has no effect.
func route(ctx context.Context, tx *store.Tx, q *queue.Queue, deliveries []delivery) error {
	ids := make([]string, len(deliveries))
	for i, d := range deliveries {
		ids[i] = d.ID
	}
	isNew, err := tx.Inbox.MarkApplied(ctx, ids)
	if err != nil {
		return err
	}
	r := router{
		tx:       tx,
		queue:    q,
		requests: map[store.Key]*queue.Request{},
		found:    map[target][]store.Key{},
		memories: map[store.Key]*gather.Memory{},
	}
	for _, d := range deliveries {
		if !isNew[d.ID] {
			continue
		}
		delete(isNew, d.ID)
		if err := r.apply(ctx, d); err != nil {
			return err
		}
	}
	// The order is fixed, or two servers could wait for each other's rows.
	for _, key := range slices.SortedFunc(maps.Keys(r.requests), store.Key.Compare) {
		if err := q.ReconcileTx(ctx, tx, *r.requests[key]); err != nil {
			return err
		}
	}
	return nil
}

func (r router) apply(ctx context.Context, d delivery) error {
	event := d.Event
	if isIgnored, err := r.cannotCount(ctx, d); err != nil {
		return err
	} else if isIgnored {
		d.note = nil
	}
	switch {
	case event == nil: // the first release stored it
	case event.ChangesInstallation():
		clear(r.found)
		return r.changeInstallation(ctx, event)
	case event.Text != nil && event.Text.Before != nil && d.note == nil:
		return nil // some bots edit their comment all day, and this edit touches no handoff or command
	case event.Button != "":
		scope, err := r.tx.CheckRuns.ButtonScope(ctx, d.Target.Repository, event.CheckRun)
		if err != nil {
			return store.IgnoreNotFound(err)
		}
		d.note.Press.Scope = scope
		d.Target.Subject = store.PullRequest(scope.Number)
	case event.DefaultBranch:
		if err := r.queue.Warm(ctx, r.tx, d.Target.Repository, event.Branch); err != nil {
			return err
		}
	}
	keys, known := r.found[d.Target]
	if !known {
		var err error
		if keys, err = r.find(ctx, d.Target); err != nil {
			return err
		}
		r.found[d.Target] = keys
	}
	for _, key := range keys {
		r.addRequest(key, d)
	}
	return nil
}

// cannotCount reports whether an unread comment need not be kept.
func (r router) cannotCount(ctx context.Context, d delivery) (bool, error) {
	if d.note == nil || !d.note.Unread {
		return false, nil
	}
	memory := r.memories[d.Target.Key]
	if memory == nil {
		pull, err := r.tx.Pulls.Get(ctx, d.Target.Key)
		if store.IgnoreNotFound(err) != nil {
			return false, err
		}
		memory = &pull.Memory
		r.memories[d.Target.Key] = memory
	}
	// GitHub gives Apps no role, so one that is no agent has no say.
	isOtherApp := commentAuthor(d.Event).IsBot() && memory.Policy != nil && !surelyCounts(*memory.Policy, d.Event)
	return isOtherApp || memory.ThreadIsFull, nil
}

func (r router) find(ctx context.Context, t target) ([]store.Key, error) {
	if active, err := r.tx.Installations.IsActive(ctx, t.Repository); err != nil || !active {
		return nil, err
	}
	if t.Subject != (store.Subject{}) {
		return []store.Key{t.Key}, nil
	}
	return r.tx.Pulls.Find(ctx, t.filter())
}

func (r router) addRequest(key store.Key, d delivery) {
	request := r.requests[key]
	if request == nil {
		request = &queue.Request{Key: key}
		r.requests[key] = request
	}
	request.Webhooks++
	request.Delivery = d.ID
	if key.Repository == d.Target.Repository {
		request.Repo = github.Repo{ID: key.ID, Owner: d.Target.Owner, Name: d.Target.Name}
	}
	if d.note != nil {
		request.Notes = appendNote(request.Notes, *d.note)
	}
}

// appendNote joins unread comments that follow each other, so that a flood takes few rows.
func appendNote(notes []store.Note, note store.Note) []store.Note {
	if len(notes) > 0 && note.Unread {
		if last := &notes[len(notes)-1]; last.Unread && len(last.Texts) < unreadBytes {
			last.Texts = append(last.Texts, note.Texts...)
			return notes
		}
	}
	return append(notes, note)
}

func (r router) changeInstallation(ctx context.Context, event *github.Event) error {
	whole := store.WholeInstallation(event.Installation)
	status := store.Active
	switch event.Action {
	case "deleted":
		return r.queue.SetStatus(ctx, r.tx, whole, store.Removed)
	case "suspend":
		return r.queue.SetStatus(ctx, r.tx, whole, store.Suspended)
	case "unsuspend":
		return r.queue.SetStatus(ctx, r.tx, whole, store.Active)
	case "removed":
		status = store.Removed
	}
	for _, id := range event.Repositories {
		repo := store.Repository{Installation: event.Installation, ID: id}
		if repo.IsWholeInstallation() {
			continue // the payload gave no id
		}
		if err := r.queue.SetStatus(ctx, r.tx, repo, status); err != nil {
			return err
		}
	}
	return nil
}
