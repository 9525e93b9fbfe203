package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
)

// policySuite leaves out the checks whose paths the pull request does not change, unless a claim needs them.
func policySuite(d *decision, recorded suite) suite {
	var chosen, others suite
	for _, check := range d.policy.Checks {
		c := requiredCheck(comments.Check{Name: check.Name, Run: check.Run, Dir: check.Dir}, SourcePolicy, "the policy")
		globs := d.policy.CheckPaths[check.Name]
		isChanged := func(glob string) bool {
			return len(d.facts.restricted(d.facts.Patch, action.Parse("edit:" + glob)[0])) > 0
		}
		d.describe(suite{c})
		if len(globs) == 0 || slices.ContainsFunc(globs, isChanged) {
			chosen = append(chosen, c)
		} else {
			others = append(others, c)
		}
	}
	for _, part := range d.checkParts(recorded) {
		r := d.reachOf(part)
		for _, c := range others {
			planned := witnesses(slices.Concat(recorded, chosen))
			isCovered := r.gap(planned) == "" && len(r.notRun(planned, r.beyond)) == 0
			if !isCovered && r.concerns(c.witness()) {
				chosen = appendNew(chosen, c)
			}
		}
	}
	return chosen
}
