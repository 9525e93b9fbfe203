package gather

import (
	"context"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
)

// upgrade gives its text to a revision that the first release stored without one, when today's reader
// reads that text differently. The text must be on GitHub now, and known to be unchanged since then.
func (t Thread) upgrade(ctx context.Context, known []Revision, current Revision) ([]Revision, error) {
	newest := -1
	for i, revision := range known {
		if revision.Place != current.Place {
			continue
		}
		if len(revision.Texts) > 0 || revision.Reading == current.Reading {
			return known, nil
		}
		newest = i
	}
	if newest < 0 {
		return known, nil
	}
	old := known[newest]
	unchanged := old.At == current.At || (t.Unchanged != nil && t.Unchanged(current.Place))
	if !unchanged {
		return known, nil
	}
	upgraded := old.readAgain(current)
	// The newest revision may still have come from another text, as after an undone edit. Its rules must stay.
	if hasOtherRules(old.Handoff, current.Handoff) {
		return append(known, upgraded), t.History.SaveRevision(ctx, len(known), upgraded)
	}
	return slices.Replace(known, newest, newest+1, upgraded), t.History.SaveRevision(ctx, newest, upgraded)
}

// hasOtherRules reports whether the old handoff restricts something, and the new one does not say the same.
func hasOtherRules(old, current *comments.Handoff) bool {
	rules := func(h *comments.Handoff) string {
		if h == nil {
			h = &comments.Handoff{}
		}
		return digest.Of(comments.Handoff{
			Authority: h.Authority,
			Next:      comments.Next{Rules: h.Next.Rules, Gates: h.Next.Gates},
			Blockers:  h.Blockers,
		})
	}
	return rules(old) != rules(nil) && rules(old) != rules(current)
}
