package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
)

// A decision holds the inputs of one call of Decide, and the verdict as it grows.
type decision struct {
	policy  config.Policy
	facts   Facts
	history history
	verdict Verdict
	// unpushed are the replies whose work is not in the pull request. The thread in facts leaves them out.
	unpushed []Revision
	// claims are the latest handoff's, and knownProjects is filled in by projects.
	claims        []parsedClaim
	knownProjects []string
	// side is the pull request's test side. changes holds the patch by path, once it is needed.
	side     TestSide
	declared declaredTests
	changes  map[string]Change
	// needPerson holds the ids of the findings that have needsPerson.
	needPerson map[string]bool
	// waiting is set when the verdict waits for something other than a run, such as CI.
	waiting bool
}

// Decide judges a pull request. If the verdict has pending runs, carry them
// out, add their results to the facts and call it again.
func Decide(policy config.Policy, facts Facts) Verdict {
	facts.Thread = markEmptyAsInvalid(facts.Thread)
	counted, unpushed := history{facts}.splitByWork()
	facts.Thread = counted
	d := &decision{policy: policy, facts: facts, history: history{facts}, unpushed: unpushed}
	d.needPerson = map[string]bool{}
	d.side = testSideOf(facts)
	d.declared = newDeclaredTests(d.side)
	d.verdict = Verdict{
		Commit:     facts.Pull.Head,
		ReportOnly: policy.Mode == "report",
		Merged:     facts.Pull.Merged,
		Group:      len(facts.Group) > 0,
	}
	switch {
	case d.verdict.Group && facts.Unreadable == "":
		judgeGroup(d)
	case !d.verdict.Group && !Applies(policy, facts):
		d.verdict.Exempt = true
	case facts.BrokenPolicy != nil && !facts.BrokenPolicy.Repaired:
		d.add(invalidPolicyFinding(facts.BrokenPolicy))
	case facts.Unreadable != "":
		d.add(unreadableFinding(facts.Pull.Head, facts.Unreadable))
	default:
		judgePull(d)
	}
	if facts.Pull.Head == "" && d.outcome() == Pass {
		d.verdict.Exempt = false
		d.add(unreadableFinding("", "its head commit is not known"))
	}
	slices.SortStableFunc(d.verdict.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(codeRank(a.Code), codeRank(b.Code)))
	})
	d.markRepairable()
	d.verdict.Outcome = d.outcome()
	return d.verdict
}

func judgePull(d *decision) {
	rules := authority{d, ruleSets(d.policy, d.history)}
	d.verdict.Chain = d.history.chain()
	d.verdict.Unpushed = len(filter(d.unpushed, func(r Revision) bool { return !r.Withdrawn }))
	d.verdict.Rules = rules.inForce()
	reportGaps(d)
	reportCaps(d)
	judgeHandoff(d)
	judgeBlockers(d)
	judgeEdits(d)
	judgeSecrets(d)
	rules.judgeViolations()
	judgeOwners(d)
	rules.judgeEscalation()
	if waitForWork(d) {
		return
	}
	judgeChecks(d, rules)
	judgeStatements(d)
	for _, f := range d.facts.Remembered {
		if !slices.ContainsFunc(d.verdict.Findings, func(found Finding) bool { return found.ID == f.ID }) {
			d.verdict.Findings = append(d.verdict.Findings, f)
		}
	}
}

// markEmptyAsInvalid gives a problem to each revision that has neither a handoff nor a problem.
func markEmptyAsInvalid(thread []Revision) []Revision {
	thread = slices.Clone(thread)
	for i, revision := range thread {
		if revision.Handoff == nil && revision.Problem == nil {
			thread[i].Problem = &Problem{Cause: "it is empty"}
			thread[i].Form = comments.FormBlock // so that it blocks anyone's pull request
		}
	}
	return thread
}

// unfinished reports whether the verdict still waits for a result.
func (d *decision) unfinished() bool { return len(d.verdict.Pending) > 0 || d.waiting }

func (d *decision) outcome() Outcome {
	blocking := filter(d.verdict.Findings, Finding.Blocks)
	switch {
	case d.unfinished():
		return Running
	case len(blocking) == 0:
		return Pass
	case all(blocking, func(f Finding) bool { return f.Level == LevelReview }):
		return NeedsReview
	}
	return Fail
}

func invalidPolicyFinding(broken *BrokenPolicy) finding {
	file := code(cmp.Or(broken.Path, config.PolicyPath))
	return finding{
		code: invalidPolicy, subject: broken.Cause,
		title:   "The policy is invalid: " + broken.String(),
		message: file + " on the default branch is invalid: " + broken.String() + ".",
		fix: "A maintainer must correct that line on the default branch. " +
			"A pull request that repairs the policy is judged under the defaults.",
	}
}

func unreadableFinding(head, cause string) finding {
	return finding{
		code: couldNotVerify, subject: "commit " + head, alwaysBlocks: true, unapprovable: true,
		title:   "Could not read this pull request",
		message: "Nothing was verified, because the pull request could not be read: " + code(cause) + ".",
		fix: "When the cause is gone, push again or have a maintainer re-run the check. " +
			"If a limit was hit, split the pull request, or ask an admin to review it and override.",
	}
}

func reportGaps(d *decision) {
	for _, gap := range d.facts.Gaps {
		d.add(finding{
			code: couldNotVerify, subject: gap.Task + " at " + d.facts.Pull.Head, alwaysBlocks: true,
			title:   "Could not " + gap.Task,
			message: fmt.Sprintf("Handoff could not %s: %s. Everything else was checked.", gap.Task, code(gap.Cause)),
			fix: cmp.Or(gap.Fix, "Make the pull request smaller, and remove large files from its commits.") +
				" Or ask a maintainer to check that part by hand and approve.",
		})
	}
}

func reportCaps(d *decision) {
	for _, c := range d.facts.Caps {
		d.add(finding{
			code: policyCapped, subject: c.Key,
			title: fmt.Sprintf("%s is capped at %s", code(c.Key), c.Limit),
			message: fmt.Sprintf("The policy sets %s to %s, but %s allows at most %s, so that value was used.",
				code(c.Key), c.Asked, code(c.Setting), c.Limit),
			fix: "A maintainer can lower the value in the policy, or ask the operator of Handoff to raise " +
				code(c.Setting) + ".",
		})
	}
}
