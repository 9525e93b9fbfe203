package checks

import (
	"cmp"
	"slices"

	"github.com/handoff-gate/handoff/config"
)

// judge holds one call's inputs and the verdict as it grows.
type judge struct {
	policy  config.Policy
	facts   Facts
	grants  []grant
	verdict Verdict
	// waiting is set when the verdict hangs on something other than a run.
	waiting bool
}

// Decide judges a pull request. If the verdict has pending runs, carry them
// out, add their results to the facts and call it again.
func Decide(policy config.Policy, facts Facts) Verdict {
	j := &judge{policy: policy, facts: facts, verdict: Verdict{Commit: facts.Pull.Head, ReportOnly: policy.Mode == "report", Merged: facts.Pull.Merged, Group: len(facts.Group) > 0}}
	switch broken := facts.BrokenPolicy; {
	case len(facts.Group) > 0 && facts.Unreadable == "":
		j.judgeGroup()
	case len(facts.Group) == 0 && !Applies(policy, facts):
		j.verdict.Exempt = true
	case broken != nil && !broken.Repaired:
		j.invalidPolicy(broken.Problem)
	case facts.Unreadable != "":
		j.unreadable()
	default:
		j.grants = j.listGrants()
		j.showChain()
		j.showRules()
		j.judgeHandoff()
		j.judgeBlockers()
		j.judgeEdits()
		j.judgeSecrets()
		j.judgeAuthority()
		j.judgeOwners()
		j.judgeEscalation()
		j.judgeChecks()
	}
	slices.SortStableFunc(j.verdict.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(codeRank(a.Code), codeRank(b.Code)))
	})
	j.verdict.Outcome = j.outcome()
	return j.verdict
}

func (j *judge) outcome() Outcome {
	if len(j.verdict.Pending) > 0 || j.waiting {
		return Running
	}
	first := slices.IndexFunc(j.verdict.Findings, Finding.Blocks)
	switch {
	case first < 0:
		return Pass
	case j.verdict.Findings[first].Level == LevelReview:
		return NeedsReview
	}
	return Fail
}

func (j *judge) invalidPolicy(p Problem) {
	j.find(finding{
		code: invalidPolicy, subject: p.Cause,
		title:   "The policy is invalid: " + p.String(),
		message: code(config.PolicyPath) + " on the default branch is invalid: " + p.String() + ".",
		fix:     "Correct that line on the default branch. A pull request that repairs the policy is judged under the defaults.",
	})
}

func (j *judge) unreadable() {
	j.find(finding{
		code: couldNotVerify, subject: "commit " + j.facts.Pull.Head,
		title:   "Could not read this pull request",
		message: "Nothing was verified, because the pull request could not be read: " + code(j.facts.Unreadable) + ".",
		fix:     "Re-run the check once the cause is gone. If a limit was hit, split the pull request, or have a maintainer review it by hand.",
	})
}
