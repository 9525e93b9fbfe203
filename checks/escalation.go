package checks

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/action"
)

// judgeEscalation reports a handoff that allows what is already forbidden. That has no effect either way.
func (j *judge) judgeEscalation() {
	for _, g := range j.grants {
		if g.from == nil || g.from.Withdrawn {
			continue
		}
		for _, allowed := range actions(g.Allowed) {
			i := slices.IndexFunc(j.grants, func(earlier grant) bool { return earlier.outranks(g) && earlier.denies(allowed) })
			if i < 0 {
				continue
			}
			j.find(finding{
				code: authorityEscalation, subject: allowed.String(),
				title:   fmt.Sprintf("A handoff allows %s, which is already forbidden", brief(allowed.String())),
				message: fmt.Sprintf("The handoff in %s allows %s, which %s rules out. A handoff cannot grant anything, so that has no effect.", g.from.Source, code(allowed.String()), j.grants[i].source),
				fix:     "Edit that handoff to take the entry out of `allowed`.",
			})
		}
	}
}

// outranks reports whether this grant came first and binds what the other one speaks of.
func (g grant) outranks(other grant) bool {
	switch {
	case g.from == nil:
		return true
	case g.next:
		return !other.next && slices.Contains(g.revisions, other.from)
	}
	return slices.Index(g.revisions, g.from) < slices.Index(g.revisions, other.from)
}

// denies leaves alone a broad glob that only happens to take in something forbidden.
func (g grant) denies(a action.Action) bool {
	if slices.ContainsFunc(append(actions(g.Forbidden), g.unlisted()...), func(rule action.Action) bool { return includes(rule, a) }) {
		return true
	}
	allowed := actions(g.Allowed)
	return a.Kind == action.Edit && !slices.Contains(allowed, a) && len(outside([]Change{{Path: a.Arg}}, allowed)) > 0
}
