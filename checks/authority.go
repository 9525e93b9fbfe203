package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/shell"
)

// authority compares what was done with the rules of the policy and the handoffs.
type authority struct {
	*decision
	sets []ruleSet
}

// A violation is something that happened and that a rule restricts.
type violation struct {
	// title and sentence say what happened; detail tells it from other violations of the same rule.
	title, sentence, detail string
	changes                 []Change
}

func (a authority) judgeViolations() {
	for _, set := range a.sets {
		for _, rule := range actions(set.Forbidden) {
			for _, v := range a.violations(set, rule) {
				a.add(set.forbiddenFinding(v, rule.String(), "forbids "+code(rule.String())))
			}
		}
		for _, rule := range set.unlisted() {
			for _, v := range a.violations(set, rule) {
				a.add(set.forbiddenFinding(v, rule.String(), "permits only "+listed(set.Allowed)))
			}
		}
		if changes := outside(set.changes, actions(set.Allowed)); len(changes) > 0 {
			subject := "outside " + strings.Join(set.Allowed, ", ")
			a.add(set.forbiddenFinding(changeViolation(changes), subject, "allows only "+listed(set.Allowed)))
		}
		for _, rule := range actions(set.NeedsApproval) {
			for _, v := range a.violations(set, rule) {
				a.add(set.approvalFinding(v, rule))
			}
		}
	}
}

func (s ruleSet) forbiddenFinding(v violation, subject, rule string) finding {
	f := finding{
		code: forbiddenAction, subject: subject + v.detail, changes: v.changes, needsPerson: v.changes == nil,
		title:   fmt.Sprintf("%s, which %s forbids", v.title, s.author()),
		message: fmt.Sprintf("%s, but %s %s.", v.sentence, s.source, rule),
		fix:     "Undo it if you can. If you cannot, the pull request needs an admin's override.",
	}
	if v.changes != nil {
		f.fix = "Revert that change and push."
	}
	if s.from != nil {
		// An agent may have restricted itself by mistake, so a maintainer can approve this.
		f.level = LevelReview
		f.fix = "Undo it, or ask a maintainer to approve it. The App keeps the rule if the handoff is edited or deleted."
	}
	return f
}

func (s ruleSet) approvalFinding(v violation, rule action.Action) finding {
	return finding{
		code: needsApproval, subject: rule.String() + v.detail, changes: v.changes,
		title:   v.title + ", which needs a maintainer's approval",
		message: fmt.Sprintf("%s, and %s asks for approval of %s.", v.sentence, s.source, code(rule.String())),
		fix:     "Ask a maintainer to review and approve it, or undo it.",
	}
}

func changeViolation(changes []Change) violation {
	return violation{
		title:    "Changed " + firstOf(paths(changes)),
		sentence: "This pull request changes " + listed(paths(changes)),
		changes:  changes,
	}
}

func commandViolation(command string) violation {
	return violation{
		title:    "Recorded " + brief(command),
		sentence: "A handoff records the command " + code(command),
		detail:   " " + command,
	}
}

// violations returns what git, GitHub and the handoffs' own admissions show under a rule.
func (a authority) violations(set ruleSet, rule action.Action) []violation {
	if changes := a.facts.restricted(set.changes, rule); len(changes) > 0 {
		v := changeViolation(changes)
		if links := a.matchingAliases(changes, rule); len(links) > 0 {
			v.sentence += " (reached through a symbolic link as " + listed(links) + ")"
		}
		return []violation{v}
	}
	for _, event := range set.events {
		if event.Action == string(rule.Kind) {
			return []violation{{title: event.What, sentence: event.What}}
		}
	}
	var found []violation
	for i, revision := range set.revisions {
		for _, check := range revision.Handoff.Verification {
			if check.Result != comments.NotRun && runs(rule, check.Run) {
				found = append(found, commandViolation(check.Run))
			}
		}
		// An edit that an earlier handoff admits and git does not show was undone, or never pushed.
		isLatest := i == len(set.revisions)-1 && !revision.Withdrawn
		if rule.ConcernsPaths() && !isLatest {
			continue
		}
		for _, admitted := range admissions(revision.Handoff) {
			if includes(rule, admitted) {
				name := admitted.String()
				found = append(found, violation{
					title: "Admitted " + brief(name), sentence: "A handoff admits " + code(name),
				})
			}
		}
	}
	return found
}

// matchingAliases explains why a rule applies to a path that it does not name.
func (a authority) matchingAliases(changes []Change, rule action.Action) []string {
	var matching []string
	for _, change := range changes {
		matching = append(matching, filter(a.facts.Aliases[change.Path], func(alias string) bool {
			return rule.Restricts(action.Change{Path: alias, Deleted: change.Deleted})
		})...)
	}
	return matching
}

func runs(rule action.Action, command string) bool {
	return rule.Kind == action.Run && shell.Runs(command, rule.Arg)
}

// includes reports whether doing a is doing something that the rule restricts.
func includes(rule, a action.Action) bool {
	switch a.Kind {
	case action.Edit, action.Delete:
		return rule == a || rule.Restricts(action.Change{Path: a.Arg, Deleted: a.Kind == action.Delete})
	case action.Run:
		return runs(rule, a.Arg)
	case action.Tool:
		return rule.NamesTool(a.Arg)
	}
	return rule.Kind == a.Kind && strings.EqualFold(rule.Arg, a.Arg)
}

const skippedForApproval = "it needs approval first"

// reasonToSkip says why a command from a handoff may not run, or is empty if it may.
// It is never asked about the policy's own checks: no handoff can switch them off.
func (a authority) reasonToSkip(command string, recordedIn *Revision) string {
	samePlace := func(r *Revision) bool { return r.Place == recordedIn.Place }
	for _, set := range a.sets {
		if set.forNextTurn && !slices.ContainsFunc(set.revisions, samePlace) {
			continue
		}
		if slices.ContainsFunc(actions(set.Forbidden), func(rule action.Action) bool { return runs(rule, command) }) {
			return set.author() + " forbids it"
		}
		for _, rule := range actions(set.NeedsApproval) {
			if runs(rule, command) && a.resolve(set.approvalFinding(commandViolation(command), rule)).Blocks() {
				return skippedForApproval
			}
		}
	}
	return ""
}

// inForce lists the rules that still apply to what happens next, each once.
// An allowed list stays whole, since without one of its entries it would allow less.
func (a authority) inForce() []Rule {
	var rules []Rule
	seen := map[Rule]bool{}
	list := func(kind string, texts []string, source, within string) {
		for _, text := range texts {
			if key := (Rule{Kind: kind, Action: text, Source: within}); !seen[key] {
				seen[key] = true
				rules = append(rules, Rule{Kind: kind, Action: text, Source: source})
			}
		}
	}
	for _, set := range a.sets {
		if !set.expired {
			list("forbidden", set.Forbidden, set.source, "")
			list("needs approval", set.NeedsApproval, set.source, "")
			list("allowed", set.Allowed, set.source, set.source)
		}
	}
	return rules
}
