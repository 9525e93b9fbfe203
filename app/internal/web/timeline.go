package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
)

// A turn is one handoff, and how it differs from those before it.
type turn struct {
	checks.Link
	Checks, Rules, Blockers []change
}

// A change is one difference: what happened, and to what.
type change struct {
	status
	Subject string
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
	var stated []change
	var open []comments.Blocker
	for _, link := range p.Verdict.Chain {
		t := turn{Link: link}
		if h := link.Said; h != nil {
			t.Checks = checkChanges(recorded, h.Verification)
			recorded = h.Verification
			t.Blockers, open = blockerChanges(open, h)
			// A rule that a later handoff leaves out still binds, so only new ones are news.
			for _, rule := range rulesOf(h) {
				if !slices.Contains(stated, rule) {
					t.Rules = append(t.Rules, rule)
					stated = append(stated, rule)
				}
			}
		}
		turns = append(turns, t)
	}
	return turns
}

func checkChanges(before, after []comments.Check) (changes []change) {
	find := func(list []comments.Check, c comments.Check) int {
		return slices.IndexFunc(list, func(other comments.Check) bool { return other.Run == c.Run && other.Dir == c.Dir })
	}
	for _, c := range after {
		switch i := find(before, c); {
		case i < 0:
			changes = append(changes, change{status{"notice", "claimed " + spaced(c.Result)}, c.Run})
		case before[i].Result != c.Result:
			label := "claimed " + spaced(before[i].Result) + ", now " + spaced(c.Result)
			changes = append(changes, change{status{"notice", label}, c.Run})
		}
	}
	for _, c := range before {
		if find(after, c) < 0 {
			changes = append(changes, change{status{"review", "dropped"}, c.Run})
		}
	}
	return changes
}

func blockerChanges(open []comments.Blocker, h *comments.Handoff) (changes []change, stillOpen []comments.Blocker) {
	for _, name := range h.Resolved {
		i := slices.IndexFunc(open, func(b comments.Blocker) bool { return b.ID == name || b.Blocker == name })
		if i >= 0 {
			name = open[i].Blocker
			open = slices.Delete(open, i, i+1)
		}
		changes = append(changes, change{status{"pass", "said resolved"}, name})
	}
	for _, b := range h.Blockers {
		if slices.Contains(open, b) {
			continue
		}
		raised := status{"review", "raised"}
		if b.NeedsHuman {
			raised.Label = "needs a person"
		}
		changes = append(changes, change{raised, cmp.Or(b.Blocker, b.ID)})
		open = append(open, b)
	}
	return changes, open
}

func rulesOf(h *comments.Handoff) (rules []change) {
	add := func(kind, scope string, actions []string) {
		for _, action := range actions {
			rules = append(rules, change{status{ruleTone(kind), kind + scope}, action})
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
