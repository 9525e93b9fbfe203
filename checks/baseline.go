package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/shell"
)

// Baselines lists the runs on a commit of the default branch that pull requests from it are likely to need:
// the policy's checks, or else the repository's own tests. Decide asks for these steps, or for the first of them.
func Baselines(policy config.Policy, repository Repository, branch, commit string) []Run {
	pull := Pull{Head: commit, MergeBase: commit, BaseBranch: branch}
	d := &decision{policy: policy, facts: Facts{Pull: pull, Repository: repository}}
	suites := likelyPolicySuites(policy)
	if policy.Checks == nil {
		own := &selection{decision: d}
		own.require(shell.Test, repository.Projects)
		suites = own.checks.apart()
	}
	for _, s := range suites {
		collect(d, s) // with no results, it asks for the first try alone
	}
	return d.verdict.Pending
}

// likelyPolicySuites has the suite for a change within each check's paths, and last for a change outside them all.
func likelyPolicySuites(policy config.Policy) (suites []suite) {
	suiteFor := func(globs []string) (s suite) {
		for _, check := range policy.Checks {
			if own := policy.CheckPaths[check.Name]; len(own) == 0 || slices.Equal(own, globs) {
				required := comments.Check{Name: check.Name, Run: check.Run, Dir: check.Dir}
				s = append(s, requiredCheck(required, SourcePolicy, "the policy"))
			}
		}
		return s
	}
	for _, check := range policy.Checks {
		if globs := policy.CheckPaths[check.Name]; len(globs) > 0 {
			suites = append(suites, suiteFor(globs))
		}
	}
	return append(suites, suiteFor(nil))
}
