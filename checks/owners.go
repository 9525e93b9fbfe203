package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/digest"
)

// judgeOwners limits each named writer's turns to its globs.
func judgeOwners(d *decision) {
	for _, revision := range d.history.validRevisions() {
		owners := revision.Handoff.Authority.Owners
		writers := slices.Sorted(maps.Keys(owners))
		for i, writer := range writers {
			changes := outside(d.history.changesBy(writer), editRules(owners[writer]))
			if len(changes) > 0 && !strings.EqualFold(writer, revision.Handoff.Authority.IntegrationOwner) {
				v := changeViolation(changes)
				v.sentence = code(writer) + " changed " + listed(paths(changes))
				set := ruleSet{from: revision, source: "the handoff in " + revision.Source}
				d.add(set.forbiddenFinding(v, "owner "+writer, "gives that writer only "+listed(owners[writer])))
			}
			for _, other := range writers[i+1:] {
				shared := overlap(owners[writer], owners[other], d.facts.Patch)
				if len(shared) > 0 && !revision.Withdrawn {
					d.add(overlapFinding(writer, other, shared))
				}
			}
		}
	}
}

func overlapFinding(writer, other string, shared []string) finding {
	return finding{
		code: ownersOverlap, subject: digest.Of(writer, other),
		title: fmt.Sprintf("%s and %s both own %s", brief(writer), brief(other), firstOf(shared)),
		message: fmt.Sprintf("The globs of %s and %s overlap in %s, so either may overwrite the other's work there.",
			code(writer), code(other), listed(shared)),
		fix: "Give each path one owner.",
	}
}

// changesBy returns what changed in a writer's turns.
func (h history) changesBy(writer string) (changes []Change) {
	turns := h.turns()
	start := Snapshot{}
	for i, t := range turns {
		end := h.turnEnd(t.last)
		// A handoff with no commit never goes stale, so it answers for what follows until someone else hands off.
		if i == len(turns)-1 && t.last.Handoff.Commit == "" {
			end = h.head()
		}
		if t.isBy(writer) {
			changes = append(changes, h.changedBetween(start, end)...)
		}
		start = end
	}
	return changes
}

// overlap returns the globs that lie within the other side's, or else the changed paths that both cover.
func overlap(these, those []string, patch []Change) []string {
	within := func(globs, others []string) []string {
		return filter(globs, func(glob string) bool {
			return len(outside([]Change{{Path: glob}}, editRules(others))) == 0
		})
	}
	shared := append(within(these, those), within(those, these)...)
	if len(shared) == 0 {
		shared = within(within(paths(patch), these), those)
	}
	slices.Sort(shared)
	return slices.Compact(shared)
}

func editRules(globs []string) (rules []action.Action) {
	for _, glob := range globs {
		rules = append(rules, action.Parse("edit:"+glob)...)
	}
	return rules
}
