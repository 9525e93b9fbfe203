package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
)

// A grant is one source of restrictions, and the changes that it binds.
type grant struct {
	comments.Rules
	// source says where the rules came from, for a reader.
	source  string
	policy  bool
	changes []Change
}

// grants lists the policy's rules and those of every revision, withdrawn or not: authority only shrinks.
func (j *judge) grants() []grant {
	grants := []grant{{
		Rules:  comments.Rules{Forbidden: j.policy.Forbidden, NeedsApproval: j.policy.NeedsApproval},
		source: "the policy", policy: true, changes: j.facts.Patch,
	}}
	for _, revision := range j.facts.Thread {
		if revision.Handoff != nil {
			grants = append(grants, grant{Rules: revision.Handoff.Authority.Rules, source: "the handoff in " + revision.Source, changes: j.facts.Patch})
		}
	}
	return grants
}

func (j *judge) judgeAuthority() {
	for _, g := range j.grants() {
		for _, rule := range actions(g.Forbidden) {
			if changes := covered(g.changes, rule); len(changes) > 0 {
				j.forbiddenChange(g, rule.String(), "forbids "+code(rule.String()), changes)
			}
		}
		for _, rule := range actions(g.NeedsApproval) {
			if changes := covered(g.changes, rule); len(changes) > 0 {
				j.gatedChange(g, rule, changes)
			}
		}
		if changes := outside(g.changes, actions(g.Allowed)); len(changes) > 0 {
			j.forbiddenChange(g, "outside "+strings.Join(g.Allowed, ", "), "allows only "+listed(g.Allowed), changes)
		}
	}
}

func (j *judge) forbiddenChange(g grant, subject, rule string, changes []Change) {
	f := finding{
		code: forbiddenAction, subject: subject, changes: changes,
		title:   fmt.Sprintf("Changed %s, which %s forbids", firstOf(paths(changes)), g.kind()),
		message: fmt.Sprintf("This pull request changes %s, but %s %s.", listed(paths(changes)), g.source, rule),
		fix:     "Revert that change and push.",
	}
	if !g.policy {
		// An agent may have boxed itself in, so a maintainer can let this through.
		f.level = LevelReview
		f.fix = "Revert that change and push, or ask a maintainer to approve it. Editing the handoff does not lift the rule."
	}
	j.find(f)
}

func (j *judge) gatedChange(g grant, rule action.Action, changes []Change) {
	j.find(finding{
		code: needsApproval, subject: rule.String(), changes: changes,
		title:   fmt.Sprintf("The change to %s needs a maintainer's approval", firstOf(paths(changes))),
		message: fmt.Sprintf("This pull request changes %s, and %s asks for approval of %s.", listed(paths(changes)), g.source, code(rule.String())),
		fix:     "Ask a maintainer to review and approve that change, or revert it.",
	})
}

func (g grant) kind() string {
	if g.policy {
		return "the policy"
	}
	return "a handoff"
}

func actions(texts []string) []action.Action {
	var all []action.Action
	for _, text := range texts {
		all = append(all, action.Parse(text)...)
	}
	return all
}

func covers(rule action.Action, change Change) bool {
	return rule.Covers(action.Change{Path: change.Path, Deleted: change.Deleted, Permissions: change.Permissions})
}

func covered(changes []Change, rule action.Action) []Change {
	return filter(changes, func(change Change) bool { return covers(rule, change) })
}

// outside returns the changes that an allowed list leaves out. A list with no edit: entry allows any path.
func outside(changes []Change, allowed []action.Action) []Change {
	if !slices.ContainsFunc(allowed, func(a action.Action) bool { return a.Kind == action.Edit }) {
		return nil
	}
	return filter(changes, func(change Change) bool {
		return !slices.ContainsFunc(allowed, func(rule action.Action) bool { return covers(rule, change) })
	})
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
