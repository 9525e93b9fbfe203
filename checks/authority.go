package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A deed is something that happened and that a rule covers.
type deed struct {
	// title and sentence say what happened; detail tells it from other deeds under the same rule.
	title, sentence, detail string
	changes                 []Change
}

func (j *judge) judgeAuthority() {
	for _, g := range j.grants {
		for _, rule := range actions(g.Forbidden) {
			for _, d := range g.deeds(rule) {
				j.forbid(g, d, rule.String(), "forbids "+code(rule.String()))
			}
		}
		for _, rule := range g.unlisted() {
			for _, d := range g.deeds(rule) {
				j.forbid(g, d, rule.String(), "permits only "+listed(g.Allowed))
			}
		}
		if changes := outside(g.changes, actions(g.Allowed)); len(changes) > 0 {
			j.forbid(g, changed(changes), "outside "+strings.Join(g.Allowed, ", "), "allows only "+listed(g.Allowed))
		}
		for _, rule := range actions(g.NeedsApproval) {
			for _, d := range g.deeds(rule) {
				j.find(g.gated(rule, d))
			}
		}
	}
}

func (j *judge) forbid(g grant, d deed, subject, rule string) {
	f := finding{
		code: forbiddenAction, subject: subject + d.detail, changes: d.changes,
		title:   fmt.Sprintf("%s, which %s forbids", d.title, g.kind()),
		message: fmt.Sprintf("%s, but %s %s.", d.sentence, g.source, rule),
		fix:     "Undo it if that can be done; if not, only an admin's override lets the pull request through.",
	}
	if d.changes != nil {
		f.fix = "Revert that change and push."
	}
	if g.from != nil {
		// An agent may have boxed itself in, so a maintainer can let this through.
		f.level = LevelReview
		f.fix = "Undo it, or ask a maintainer to approve it. Editing or deleting the handoff does not lift the rule."
	}
	j.find(f)
}

func (g grant) gated(rule action.Action, d deed) finding {
	return finding{
		code: needsApproval, subject: rule.String() + d.detail, changes: d.changes,
		title:   d.title + ", which needs a maintainer's approval",
		message: fmt.Sprintf("%s, and %s asks for approval of %s.", d.sentence, g.source, code(rule.String())),
		fix:     "Ask a maintainer to review and approve it, or undo it.",
	}
}

func changed(changes []Change) deed {
	return deed{title: "Changed " + firstOf(paths(changes)), sentence: "This pull request changes " + listed(paths(changes)), changes: changes}
}

func ran(command string) deed {
	return deed{title: "Recorded " + brief(command), sentence: "A handoff records the command " + code(command), detail: " " + command}
}

// deeds returns what git, GitHub and the handoffs' own admissions show under a rule.
func (g grant) deeds(rule action.Action) (deeds []deed) {
	if changes := covered(g.changes, rule); len(changes) > 0 {
		return []deed{changed(changes)}
	}
	if i := slices.IndexFunc(g.events, func(e Event) bool { return e.Action == string(rule.Kind) }); i >= 0 {
		return []deed{{title: g.events[i].What, sentence: g.events[i].What}}
	}
	for _, revision := range g.revisions {
		for _, check := range revision.Handoff.Verification {
			if check.Result != comments.NotRun && runs(rule, check.Run) {
				deeds = append(deeds, ran(check.Run))
			}
		}
		for _, admitted := range admissions(revision.Handoff) {
			// An admitted edit that git does not show has been undone, or was never pushed.
			if includes(rule, admitted) && (!rule.ConcernsPaths() || !revision.Withdrawn && revision == g.revisions[len(g.revisions)-1]) {
				deeds = append(deeds, deed{title: "Admitted " + brief(admitted.String()), sentence: "A handoff admits " + code(admitted.String())})
			}
		}
	}
	return deeds
}

func runs(rule action.Action, command string) bool {
	return rule.Kind == action.Run && shell.Runs(command, rule.Arg)
}

// includes reports whether doing a is doing something that the rule names.
func includes(rule, a action.Action) bool {
	switch {
	case a.Kind == action.Edit || a.Kind == action.Delete:
		return rule == a || rule.Covers(action.Change{Path: a.Arg, Deleted: a.Kind == action.Delete})
	case a.Kind == action.Run:
		return runs(rule, a.Arg)
	case a.Kind == action.Tool && (rule.Kind == action.Tool || rule.Kind == action.Text):
		matched, _ := path.Match(strings.ToLower(strings.Trim(rule.Arg, "`")), strings.ToLower(a.Arg)) // a bad pattern matches nothing
		return matched
	}
	return rule.Kind == a.Kind && strings.EqualFold(rule.Arg, a.Arg)
}

// barred says why a command from a handoff is not run, or is empty if it may be.
// The policy's own checks are never barred: no handoff can switch them off.
func (j *judge) barred(t *trial, recordedIn *Revision) string {
	for _, g := range j.grants {
		if g.next && !slices.ContainsFunc(g.revisions, func(r *Revision) bool { return r.Place == recordedIn.Place }) {
			continue
		}
		if slices.ContainsFunc(actions(g.Forbidden), func(rule action.Action) bool { return runs(rule, t.Run) }) {
			return g.kind() + " forbids it"
		}
		for _, rule := range actions(g.NeedsApproval) {
			if runs(rule, t.Run) {
				if f := j.resolve(g.gated(rule, ran(t.Run))); f.Blocks() {
					return "it needs approval first"
				}
			}
		}
	}
	return ""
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
