package gather

import (
	"cmp"
	"context"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
)

const textsKept = 8

// A History keeps every revision that a pull request has had, in the order in which they were seen.
type History interface {
	Revisions(ctx context.Context) ([]Revision, error)
	// SaveRevision replaces the revision at a position, or adds one at the end.
	SaveRevision(ctx context.Context, position int, revision Revision) error
}

// A MemoryHistory is the History of a command, which knows only what it can see now.
type MemoryHistory []Revision

// Revisions returns what has been saved.
func (h *MemoryHistory) Revisions(context.Context) ([]Revision, error) { return slices.Clone(*h), nil }

// SaveRevision replaces or adds a revision.
func (h *MemoryHistory) SaveRevision(_ context.Context, position int, revision Revision) error {
	*h = slices.Replace(*h, position, min(position+1, len(*h)), revision)
	return nil
}

// A Thread reads the handoffs of one pull request. It decides which texts count, and which are new.
type Thread struct {
	Reader  Reader
	History History
	// MayHandOff reports whether an account's handoffs count.
	MayHandOff func(context.Context, checks.Account) (bool, error)
	// Head is the pull request's head, and PreviousHead was its head when the thread was last read.
	Head, PreviousHead string
	// Unchanged, if set, reports whether the text at a place is known to be the same as when the thread was last read.
	Unchanged func(place int64) bool
}

// Read returns every revision ever seen, in the order of the conversation.
// The texts are what GitHub shows now. The reported revisions came in webhooks, and may be gone since.
func (t Thread) Read(ctx context.Context, texts []github.Comment, reported []Revision) ([]checks.Revision, error) {
	known, err := t.History.Revisions(ctx)
	if err != nil {
		return nil, err
	}
	return t.readAfter(ctx, known, texts, reported)
}

// readAfter is Read for a caller that has the history's revisions.
func (t Thread) readAfter(
	ctx context.Context, known []Revision, texts []github.Comment, reported []Revision,
) (_ []checks.Revision, err error) {
	var current []Revision
	for _, text := range texts {
		if revision, found := t.Reader.Read(text); found {
			current = append(current, revision)
		}
	}
	for _, revision := range current {
		if known, err = t.upgrade(ctx, known, revision); err != nil {
			return nil, err
		}
	}
	for _, revision := range slices.Concat(reported, current) {
		if known, err = t.remember(ctx, known, revision); err != nil {
			return nil, err
		}
	}
	thread := make([]checks.Revision, len(known))
	for i, revision := range known {
		thread[i] = revision.Revision
		thread[i].Withdrawn = true
	}
	for _, revision := range current {
		if i := find(known, revision); i >= 0 {
			thread[i].Withdrawn = false
		}
	}
	slices.SortStableFunc(thread, func(a, b checks.Revision) int {
		return cmp.Or(cmp.Compare(a.Place, b.Place), cmp.Compare(a.At, b.At))
	})
	return thread, nil
}

// remember adds a revision to the known ones, or updates the one that it is.
func (t Thread) remember(ctx context.Context, known []Revision, seen Revision) ([]Revision, error) {
	if i := find(known, seen); i >= 0 {
		if len(seen.Texts) == 0 || (known[i].hasText(seen) && known[i].Reading == seen.Reading) {
			return known, nil
		}
		known[i] = known[i].readAgain(seen)
		return known, t.History.SaveRevision(ctx, i, known[i])
	}
	// One more than the limit is kept, which shows that the limit was passed.
	if len(known) > MaxRevisions {
		return known, nil
	}
	permitted, err := t.MayHandOff(ctx, seen.Sender)
	if err != nil || !permitted {
		return known, err
	}
	seen.Head = t.Head
	seen.Follows = t.PreviousHead
	if seen.Place == 0 && t.PreviousHead != "" {
		seen.AddedLater = true
	}
	return append(known, seen), t.History.SaveRevision(ctx, len(known), seen)
}

// find returns the position of the known revision that seen is, or -1 if it is new.
func find(known []Revision, seen Revision) int {
	sameText := func(r Revision) bool { return r.Place == seen.Place && r.hasText(seen) }
	if i := slices.IndexFunc(known, sameText); i >= 0 {
		return i
	}
	sameReading := func(r Revision) bool { return r.Place == seen.Place && r.Reading == seen.Reading }
	return slices.IndexFunc(known, sameReading)
}

func (r Revision) hasText(seen Revision) bool {
	return len(seen.Texts) > 0 && slices.Contains(r.Texts, seen.Texts[0])
}

// readAgain takes today's reading of the text. The revision keeps the time and the head at which it was first seen.
func (r Revision) readAgain(seen Revision) Revision {
	if !r.hasText(seen) {
		texts := slices.Concat(r.Texts, seen.Texts)
		r.Texts = texts[max(0, len(texts)-textsKept):]
	}
	r.Reading = seen.Reading
	r.Form = seen.Form
	r.Handoff = seen.Handoff
	r.Problem = seen.Problem
	r.Secrets = seen.Secrets
	r.Task = seen.Task
	return r
}
