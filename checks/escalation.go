package checks

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/action"
)

// judgeEscalation reports a handoff that allows what is already forbidden. That has no effect either way.
func (a authority) judgeEscalation() {
	for _, set := range a.sets {
		if set.from == nil || set.from.Withdrawn {
			continue
		}
		for _, allowed := range actions(set.Allowed) {
			denying := filter(a.sets, func(other ruleSet) bool { return other.outranks(set) && other.denies(allowed) })
			if len(denying) == 0 {
				continue
			}
			name := allowed.String()
			f := finding{
				code: authorityEscalation, subject: name,
				title: fmt.Sprintf("A handoff allows %s, which is already forbidden", brief(name)),
				message: fmt.Sprintf("The handoff in %s allows %s, which %s forbids. A handoff cannot "+
					"grant anything, so that has no effect.", set.from.Source, code(name), denying[0].source),
				fix: "Edit that handoff to take the entry out of `allowed`.",
			}
			if a.onlyEditsDescription() && set.from.Place != 0 {
				f.fix = "Its sender must take the entry out of `allowed`, or a maintainer must approve it."
				f.needsPerson = true
			}
			a.add(f)
		}
	}
}

// outranks reports whether this set came first and applies to the other one's work.
func (s ruleSet) outranks(other ruleSet) bool {
	switch {
	case s.from == nil:
		return true
	case s.forNextTurn:
		return !other.forNextTurn && slices.Contains(s.revisions, other.from)
	}
	return slices.Index(s.revisions, s.from) < slices.Index(s.revisions, other.from)
}

// denies is false for a broad glob that only happens to include something forbidden.
func (s ruleSet) denies(a action.Action) bool {
	forbidden := append(actions(s.Forbidden), s.unlisted()...)
	if slices.ContainsFunc(forbidden, func(rule action.Action) bool { return includes(rule, a) }) {
		return true
	}
	allowed := actions(s.Allowed)
	return a.Kind == action.Edit && !slices.Contains(allowed, a) && len(outside([]Change{{Path: a.Arg}}, allowed)) > 0
}
