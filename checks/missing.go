package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/shell"
)

const blockHint = "a fenced `yaml handoff` block that lists under `verification` " +
	"each command that was run, and its result"

// insistsOnHandoff reports whether the policy itself says that no other evidence replaces a handoff.
func (d *decision) insistsOnHandoff() bool {
	raised := d.policy.Findings[missingHandoff.name] != "" && d.enforces(missingHandoff)
	return d.policy.InsistsOnHandoff || d.policy.RequireHandoff == "all" || raised
}

func (d *decision) lacksHandoff() bool {
	return Latest(d.facts.Thread) == nil && d.policy.RequireHandoff != "never"
}

func (d *decision) absentHandoff() finding {
	f := finding{
		code: missingHandoff, subject: "absent",
		title:   "No handoff yet",
		message: "This pull request needs a handoff, and neither its description nor its comments hold one.",
		fix:     "Post a comment with " + blockHint + ", or put that block in the description.",
	}
	if d.onlyEditsDescription() {
		f.fix = "Write " + blockHint + "."
	}
	return f
}

// requireSome blocks a change of code that nothing has checked: silence must not be the easy way to pass.
func (e evidence) requireSome(checks suite, rules authority) {
	switch {
	case e.lacksHandoff() && !e.insistsOnHandoff():
		e.judgeAbsent(checks)
	case e.verdict.Current != nil && e.policy.RequireHandoff != "never":
		e.judgeEmpty(checks, rules)
	}
}

func (e evidence) judgeAbsent(checks suite) {
	f := e.absentHandoff()
	switch {
	case e.excuse(&f, "This pull request has no handoff.", checks):
	case e.verdict.AwaitsPermit && len(checks) > 0:
		return // the checks may yet pass
	default:
		f.message += " No check of the policy or the repository gave a result in its place."
	}
	e.add(f)
}

// judgeEmpty looks at a handoff that may have left nothing to check.
func (e evidence) judgeEmpty(checks suite, rules authority) {
	listed := filter(checks, func(c *checkState) bool { return c.source != SourceRepository })
	if slices.ContainsFunc(listed, (*checkState).wasChecked) || e.explainsNoRun(rules) {
		return
	}
	for _, c := range listed {
		if c.purpose == shell.Looks && c.Result == comments.Passed && e.verdict.Current.Form == comments.FormBlock {
			e.add(c.hollowFinding("it only prints"))
			return
		}
	}
	const noCheck = "The handoff records no check that could be run."
	f := finding{
		code: missingHandoff, subject: "nothing checked",
		title: "Nothing was checked", message: noCheck,
		fix: "Write " + blockHint + ". A maintainer can also set `checks` in the policy.",
	}
	switch {
	case e.insistsOnHandoff():
		f.message += " The policy asks for a handoff that does."
	case e.excuse(&f, noCheck, checks):
		f.title = "The handoff records no check"
	default:
		f.message += " No check of the policy or the repository gave a result in its place."
	}
	e.add(f)
}

// excuse makes the finding a notice if the handoff's checks are not needed.
func (e evidence) excuse(f *finding, situation string, checks suite) bool {
	switch patch := e.facts.Patch; {
	case slices.ContainsFunc(checks, (*checkState).gaveResult):
		f.message = situation + " Other checks were used as the evidence."
	case len(patch) > 0 && all(patch, e.facts.isDocumentation):
		f.message = situation + " Only documentation changed, so no check is needed."
	default:
		return false
	}
	f.level = LevelNotice
	f.fix = "Nothing is needed. To tell the next agent what was done, write " + blockHint + "."
	return true
}

// isDocumentation is false for a file that agents obey or that tests read, whatever its format.
func (f Facts) isDocumentation(c Change) bool {
	instructs := len(f.restricted([]Change{c}, action.Action{Kind: action.ChangeAgentInstructions})) > 0
	return !instructs && !c.Test && action.IsDocumentation(c.Path) && all(f.Aliases[c.Path], action.IsDocumentation)
}

// wasChecked reports whether the check gave a result, or has a blocking finding of its own for giving none.
func (c *checkState) wasChecked() bool {
	if c.passed() && shell.OnlyChecksDiff(c.Run) {
		return false
	}
	counts := c.skipped == "" && (c.verifies() || (c.failureCounts && c.failed()))
	if !c.admitted() {
		return counts || c.ci != ""
	}
	observed, _ := c.observed()
	return counts && c.head != nil && observed != CouldNotRun && c.whyHollow() == ""
}

// explainsNoRun reports whether a finding already says why nothing was run.
func (e evidence) explainsNoRun(rules authority) bool {
	ruleBlocks := slices.ContainsFunc(e.verdict.Findings, func(f Finding) bool {
		return f.Blocks() && (f.Code == forbiddenAction.name || f.Code == needsApproval.name)
	})
	skippedByRule := func(c *checkState) bool { return rules.reasonToSkip(c.Run, e.verdict.Current) != "" }
	return e.verdict.AwaitsPermit || (ruleBlocks && slices.ContainsFunc(e.recorded, skippedByRule))
}
