package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/action"
)

// A ruleSet is the restrictions from one source, and the work that they apply to.
type ruleSet struct {
	comments.Rules
	source string
	// from is nil for the policy.
	from *Revision
	// forNextTurn is set for the rules under `next`, and expired once their receiver has handed off.
	forNextTurn, expired bool

	changes   []Change
	events    []Event
	revisions []*Revision
}

// ruleSets returns the policy's rules and those of every revision, withdrawn or not: authority only shrinks.
func ruleSets(policy config.Policy, h history) []ruleSet {
	// The policy applies to the whole pull request, and so does a handoff's `authority`.
	whole := ruleSet{
		Rules:  comments.Rules{Forbidden: policy.Forbidden, NeedsApproval: policy.NeedsApproval},
		source: "the policy", changes: h.Patch, events: h.Events, revisions: h.validRevisions(),
	}
	if len(h.Commits) > 0 {
		whole.events = slices.Concat(whole.events, commitEvents)
	}
	sets := []ruleSet{whole}
	turns := h.turns()
	for i, t := range turns {
		for k, revision := range t.revisions {
			if rules := revision.Handoff.Authority.Rules; !isEmpty(rules) {
				set := whole
				set.Rules = rules
				set.source = "the handoff in " + revision.Source
				set.from = revision
				sets = append(sets, set)
			}
			if !isEmpty(revision.Handoff.Next.Rules) {
				restOfTurn := filter(t.revisions[k:], func(r *Revision) bool { return r.Place != revision.Place })
				sets = append(sets, nextTurnRules(h, revision, restOfTurn, turns[i+1:]))
			}
		}
	}
	return sets
}

// nextTurnRules apply to what happens after a handoff, until the end of the next sender's turn.
func nextTurnRules(h history, revision *Revision, restOfTurn []*Revision, later []turn) ruleSet {
	set := ruleSet{
		Rules: revision.Handoff.Next.Rules, source: "`next` of the handoff in " + revision.Source,
		from: revision, forNextTurn: true, revisions: restOfTurn,
	}
	end := h.head()
	set.events = filter(h.Events, func(e Event) bool { return h.happenedAfter(e, revision) })
	if len(later) > 0 {
		closing := later[0].last
		end = h.turnEnd(closing)
		set.expired = true
		set.revisions = append(set.revisions, later[0].revisions...)
		set.events = filter(set.events, func(e Event) bool { return h.happenedBefore(e, closing) })
	}
	set.changes = h.changedBetween(h.writtenAt(revision), end)
	if len(set.changes) > 0 {
		set.events = append(set.events, commitEvents...)
	}
	return set
}

// happenedAfter prefers the order of heads, which is exact. GitHub's times are in whole seconds.
func (h history) happenedAfter(e Event, revision *Revision) bool {
	if e.Head != "" {
		return h.position(e.Head) >= h.position(revision.Head)
	}
	return e.At > revision.At || (e.At == revision.At && e.Action != string(action.ForcePush))
}

func (h history) happenedBefore(e Event, revision *Revision) bool {
	if e.Head != "" {
		return h.position(e.Head) < h.position(revision.Head)
	}
	return e.At <= revision.At
}

var commitEvents = []Event{
	{Action: string(action.Commit), What: "Commits were made"},
	{Action: string(action.Push), What: "Commits were pushed"},
}

func isEmpty(r comments.Rules) bool { return len(r.Allowed)+len(r.Forbidden)+len(r.NeedsApproval) == 0 }

// unlisted returns what `next.allowed` forbids.
func (s ruleSet) unlisted() []action.Action {
	if !s.forNextTurn || len(s.Allowed) == 0 {
		return nil
	}
	return action.Unlisted(actions(s.Allowed))
}

// author is the source in a few words.
func (s ruleSet) author() string {
	if s.from == nil {
		return "the policy"
	}
	return "a handoff"
}

// Watches reports whether any rule concerns an action, such as "deploy", so
// that GitHub's records of it are worth reading.
func Watches(policy config.Policy, facts Facts, name string) bool {
	return slices.ContainsFunc(ruleSets(policy, history{facts}), func(s ruleSet) bool {
		restricted := slices.Concat(actions(s.Forbidden), actions(s.NeedsApproval), s.unlisted())
		return slices.Contains(restricted, action.Action{Kind: action.Kind(name)})
	})
}

func actions(texts []string) []action.Action {
	var parsed []action.Action
	for _, text := range texts {
		parsed = append(parsed, action.Parse(text)...)
	}
	return parsed
}

// restricted returns the changes that fall under a rule that restricts, by any path that leads to them.
func (f Facts) restricted(changes []Change, rule action.Action) []Change {
	return filter(changes, func(change Change) bool {
		names := append([]string{change.Path}, f.Aliases[change.Path]...)
		return slices.ContainsFunc(names, func(name string) bool {
			return rule.Restricts(action.Change{Path: name, Deleted: change.Deleted, Permissions: change.Permissions})
		})
	})
}

// covers goes by the change's own path alone: neither a link nor another letter case widens what is allowed.
func covers(rule action.Action, change Change) bool { return rule.Covers(byOwnPath(change)) }

func byOwnPath(c Change) action.Change {
	return action.Change{Path: c.Path, Deleted: c.Deleted, Permissions: c.Permissions}
}

// outside returns the changes that an allowed list leaves out.
func outside(changes []Change, allowed []action.Action) []Change {
	return filter(changes, func(c Change) bool { return action.Outside(allowed, byOwnPath(c)) })
}
