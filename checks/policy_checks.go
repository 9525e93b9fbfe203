package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/shell"
)

// policySuite leaves out the checks whose paths the pull request does not change, unless a claim has no other.
func policySuite(d *decision, recorded suite) suite {
	var touched, claimed suite
	for _, check := range d.policy.Checks {
		c := requiredCheck(comments.Check{Name: check.Name, Run: check.Run, Dir: check.Dir}, SourcePolicy, "the policy")
		globs := d.policy.CheckPaths[check.Name]
		isChanged := func(glob string) bool {
			return len(d.facts.restricted(d.facts.Patch, action.Parse("edit:" + glob)[0])) > 0
		}
		needsIt := func(claim string) bool {
			return slices.ContainsFunc(claimedKinds(claim), func(kind shell.Kind) bool { return c.kind()&kind != 0 })
		}
		if len(globs) == 0 || slices.ContainsFunc(globs, isChanged) {
			touched = append(touched, c)
		} else if len(recorded) == 0 && slices.ContainsFunc(claimsWithoutCheck(d, nil), needsIt) {
			claimed = append(claimed, c)
		}
	}
	return firstNonEmpty(touched, claimed)
}
