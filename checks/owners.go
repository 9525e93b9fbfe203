package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/digest"
)

// judgeOwners binds each named writer's turns to its globs.
func (j *judge) judgeOwners() {
	turns := j.turns()
	for i := range j.facts.Thread {
		revision := &j.facts.Thread[i]
		if revision.Handoff == nil {
			continue
		}
		authority := revision.Handoff.Authority
		writers := slices.Sorted(maps.Keys(authority.Owners))
		for w, writer := range writers {
			globs := authority.Owners[writer]
			if changes := outside(j.changesBy(writer, turns), edits(globs)); len(changes) > 0 && !strings.EqualFold(writer, authority.IntegrationOwner) {
				d := changed(changes)
				d.sentence = fmt.Sprintf("%s changed %s", code(writer), listed(paths(changes)))
				j.forbid(grant{from: revision, source: "the handoff in " + revision.Source}, d, "owner "+writer, "gives that writer only "+listed(globs))
			}
			for _, other := range writers[w+1:] {
				if shared := j.overlap(globs, authority.Owners[other]); len(shared) > 0 && !revision.Withdrawn {
					j.find(finding{
						code: ownersOverlap, subject: digest.Of(writer, other),
						title:   fmt.Sprintf("%s and %s both own %s", brief(writer), brief(other), firstOf(shared)),
						message: fmt.Sprintf("The globs of %s and %s overlap in %s, so either may overwrite the other's work there.", code(writer), code(other), listed(shared)),
						fix:     "Give each path one owner.",
					})
				}
			}
		}
	}
}

// changesBy returns what changed in a writer's turns.
func (j *judge) changesBy(writer string, turns []turn) (changes []Change) {
	start := Snapshot{}
	for i, t := range turns {
		end := j.end(t.last)
		// A handoff with no commit never goes stale, so it answers for what follows until someone else hands off.
		if i == len(turns)-1 && t.last.Handoff.Commit == "" {
			end = j.now()
		}
		if t.isBy(writer) {
			changes = append(changes, j.changedBetween(start, end)...)
		}
		start = end
	}
	return changes
}

// overlap returns the globs that lie within the other side's, or else the changed paths that both cover.
func (j *judge) overlap(these, those []string) []string {
	within := func(globs, others []string) []string {
		return filter(globs, func(glob string) bool { return len(outside([]Change{{Path: glob}}, edits(others))) == 0 })
	}
	shared := append(within(these, those), within(those, these)...)
	if len(shared) == 0 {
		shared = within(within(paths(j.facts.Patch), these), those)
	}
	slices.Sort(shared)
	return slices.Compact(shared)
}

func edits(globs []string) (rules []action.Action) {
	for _, glob := range globs {
		rules = append(rules, action.Parse("edit:"+glob)...)
	}
	return rules
}
