package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/words"
)

// A turn is one handoff, with all that it said.
type turn struct {
	checks.Link
	Checks, Rules, Blockers []item
}

// An item is a command, a rule or a blocker, and what the handoff says of it.
type item struct {
	status
	Subject string
	// Notes and Evidence are whatever else it gives.
	Notes    []string
	Evidence []comments.Reference
}

func (t turn) When() time.Time { return time.Unix(t.At, 0) }

func (t turn) State() status {
	switch t.Status {
	case "":
		return status{"fail", "invalid"}
	case comments.StatusDone:
		return status{"notice", "done"}
	}
	return status{"review", spaced(string(t.Status))}
}

func (p pullView) Timeline() (turns []turn) {
	var recorded []comments.Check
	var open []comments.Blocker
	for _, link := range p.Verdict.Chain {
		t := turn{Link: link}
		if h := link.Said; h != nil {
			t.Checks = checksOf(recorded, h.Verification)
			recorded = h.Verification
			t.Blockers, open = blockersOf(open, h)
			t.Rules = rulesOf(h)
		}
		turns = append(turns, t)
	}
	return turns
}

// checksOf also says how the checks differ from those of the handoff before.
func checksOf(before, after []comments.Check) (items []item) {
	find := func(list []comments.Check, c comments.Check) int {
		return slices.IndexFunc(list, func(other comments.Check) bool { return other.Run == c.Run && other.Dir == c.Dir })
	}
	for _, c := range after {
		label := "claimed " + spaced(c.Result)
		if i := find(before, c); i >= 0 && before[i].Result != c.Result {
			label = "claimed " + spaced(before[i].Result) + ", now " + spaced(c.Result)
		}
		items = append(items, item{status{"notice", label}, c.Run, notesOn(c), c.Evidence})
	}
	for _, c := range before {
		if find(after, c) < 0 {
			items = append(items, item{status: status{"review", "dropped"}, Subject: c.Run})
		}
	}
	return items
}

func notesOn(c comments.Check) (notes []string) {
	add := func(label, text string) {
		if text != "" {
			notes = append(notes, label+text)
		}
	}
	if c.Name != c.Run {
		add("named ", c.Name)
	}
	add("in ", c.Dir)
	if c.Tests != nil {
		add("", words.Count(*c.Tests, "test"))
	}
	add("prints ", c.Output)
	add("finds ", string(c.Finds))
	if c.FailsOnBase {
		add("", "fails on the base")
	}
	add("", c.Note)
	return notes
}

func blockersOf(open []comments.Blocker, h *comments.Handoff) (items []item, stillOpen []comments.Blocker) {
	for _, name := range h.Resolved {
		resolved := comments.Blocker{Blocker: name}
		if i := slices.IndexFunc(open, func(b comments.Blocker) bool { return b.ID == name || b.Blocker == name }); i >= 0 {
			resolved = open[i]
			open = slices.Delete(open, i, i+1)
		}
		items = append(items, blockerItem(resolved, status{"pass", "said resolved"}))
	}
	for _, b := range h.Blockers {
		state := status{"review", "still open"}
		if !slices.Contains(open, b) {
			state.Label = "raised"
			open = append(open, b)
		}
		if b.NeedsHuman {
			state.Label = "needs a person"
		}
		items = append(items, blockerItem(b, state))
	}
	return items, open
}

func blockerItem(b comments.Blocker, state status) item {
	shown := item{status: state, Subject: cmp.Or(b.Blocker, b.ID)}
	if b.ID != "" && b.Blocker != "" {
		shown.Notes = []string{"id " + b.ID}
	}
	return shown
}

func rulesOf(h *comments.Handoff) (rules []item) {
	add := func(kind, scope string, actions []string) {
		for _, action := range actions {
			rules = append(rules, item{status: status{ruleTone(kind), kind + scope}, Subject: action})
		}
	}
	for _, set := range []struct {
		comments.Rules
		scope string
	}{{h.Authority.Rules, ""}, {h.Next.Rules, " next"}} {
		add("forbidden", set.scope, set.Forbidden)
		add("needs approval", set.scope, set.NeedsApproval)
		add("allowed", set.scope, set.Allowed)
	}
	add("must pass", " next", h.Next.Gates)
	return rules
}

func ruleTone(kind string) string {
	return cmp.Or(map[string]string{"forbidden": "fail", "needs approval": "review"}[kind], "notice")
}
