package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/action"
)

// A Rule is one restriction that is in force.
type Rule struct {
	// Kind is "forbidden", "needs approval" or "allowed".
	Kind   string
	Action string
	// Source says where it comes from, and whom it binds.
	Source string
}

// A grant is one source of restrictions, and what it binds.
type grant struct {
	comments.Rules
	source string
	// from is nil for the policy.
	from *Revision
	// next is set for the rules of a receiver's turn, and over once the receiver has handed off.
	next, over bool

	changes   []Change
	events    []Event
	revisions []*Revision
}

// listGrants returns the policy's rules and those of every revision, withdrawn or not: authority only shrinks.
func (j *judge) listGrants() []grant {
	turns := j.turns()
	whole := grant{changes: j.facts.Patch, events: j.facts.Events}
	if len(j.facts.Commits) > 0 {
		whole.events = append(slices.Clone(whole.events), commitEvents()...)
	}
	for _, t := range turns {
		whole.revisions = append(whole.revisions, t.revisions...)
	}
	policy := whole
	policy.Rules, policy.source = comments.Rules{Forbidden: j.policy.Forbidden, NeedsApproval: j.policy.NeedsApproval}, "the policy"
	grants := []grant{policy}
	for i, t := range turns {
		for k, revision := range t.revisions {
			if rules := revision.Handoff.Authority.Rules; !isEmpty(rules) {
				g := whole
				g.Rules, g.source, g.from = rules, "the handoff in "+revision.Source, revision
				grants = append(grants, g)
			}
			if !isEmpty(revision.Handoff.Next.Rules) {
				later := filter(t.revisions[k:], func(r *Revision) bool { return r.Place != revision.Place })
				grants = append(grants, j.nextGrant(revision, later, turns[i+1:]))
			}
		}
	}
	return grants
}

// nextGrant binds what happens after a handoff, until the end of the next sender's turn.
func (j *judge) nextGrant(revision *Revision, sameTurn []*Revision, later []turn) grant {
	g := grant{Rules: revision.Handoff.Next.Rules, source: "`next` of the handoff in " + revision.Source, from: revision, next: true, revisions: sameTurn}
	start, end := j.point(revision), j.now()
	var closing *Revision
	if len(later) > 0 {
		closing, g.over = later[0].last, true
		end, g.revisions = j.end(closing), append(g.revisions, later[0].revisions...)
	}
	g.changes = j.changedBetween(start, end)
	g.events = filter(j.facts.Events, func(e Event) bool {
		if e.Head != "" {
			// Heads give the order exactly; GitHub's times are in whole seconds.
			at := j.position(e.Head)
			return at >= j.position(revision.Head) && (closing == nil || at < j.position(closing.Head))
		}
		return (e.At > revision.At || e.At == revision.At && e.Action != string(action.ForcePush)) && (closing == nil || e.At <= closing.At)
	})
	if len(g.changes) > 0 {
		g.events = append(g.events, commitEvents()...)
	}
	return g
}

func commitEvents() []Event {
	return []Event{{Action: string(action.Commit), What: "Commits were made"}, {Action: string(action.Push), What: "Commits were pushed"}}
}

func isEmpty(r comments.Rules) bool { return len(r.Allowed)+len(r.Forbidden)+len(r.NeedsApproval) == 0 }

// listedOrForbidden are the actions that a list of permitted next actions forbids by leaving them out.
var listedOrForbidden = []action.Kind{
	action.ForcePush, action.Retarget, action.Merge, action.Deploy, action.Release,
	action.ChangeCI, action.ChangeDependencies, action.ChangePermissions, action.ChangeAgentInstructions, action.ChangePolicy,
}

// unlisted returns what next.allowed forbids.
func (g grant) unlisted() (forbidden []action.Action) {
	if !g.next || len(g.Allowed) == 0 {
		return nil
	}
	allowed := actions(g.Allowed)
	for _, kind := range listedOrForbidden {
		if a := (action.Action{Kind: kind}); !slices.Contains(allowed, a) {
			forbidden = append(forbidden, a)
		}
	}
	return forbidden
}

func (g grant) kind() string {
	if g.from == nil {
		return "the policy"
	}
	return "a handoff"
}

// showRules lists the rules that still bind what happens next.
func (j *judge) showRules() {
	shown := map[[2]string]bool{}
	for _, g := range j.grants {
		for _, list := range []struct {
			kind  string
			texts []string
		}{{"forbidden", g.Forbidden}, {"needs approval", g.NeedsApproval}, {"allowed", g.Allowed}} {
			for _, text := range list.texts {
				if key := [2]string{list.kind, text}; !g.over && !shown[key] {
					shown[key] = true
					j.verdict.Rules = append(j.verdict.Rules, Rule{Kind: list.kind, Action: text, Source: g.source})
				}
			}
		}
	}
}

// Watches reports whether any rule concerns an action, such as "deploy", so
// that GitHub's records of it are worth reading.
func Watches(policy config.Policy, facts Facts, name string) bool {
	j := &judge{policy: policy, facts: facts}
	return slices.ContainsFunc(j.listGrants(), func(g grant) bool {
		return slices.Contains(slices.Concat(actions(g.Forbidden), actions(g.NeedsApproval), g.unlisted()), action.Action{Kind: action.Kind(name)})
	})
}

func actions(texts []string) []action.Action {
	var all []action.Action
	for _, text := range texts {
		all = append(all, action.Parse(text)...)
	}
	return all
}
