package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/comments"
)

// A Wait is what a pull request lacks before there is anything to judge.
type Wait string

// The things that a gate can wait for, other than a run.
const (
	WaitForChange Wait = "change"
	WaitForReport Wait = "report"
)

// waitForWork reports whether it is too early to judge, and if so leaves the verdict without findings or an end.
// Agents open a pull request before they start. It comes after the rules, because a broken one cannot wait.
func waitForWork(d *decision) bool {
	wait := awaited(d.facts)
	isUrgent := func(f Finding) bool {
		return f.Blocks() && (f.Code == forbiddenAction.name || f.Code == secretExposed.name)
	}
	if wait == "" || slices.ContainsFunc(d.verdict.Findings, isUrgent) {
		return false
	}
	d.verdict.WaitsFor = wait
	d.verdict.Findings = nil
	d.verdict.Current = nil
	d.waiting = true
	return true
}

func awaited(facts Facts) Wait {
	switch {
	case facts.Pull.Merged:
		return ""
	case facts.Pull.Empty:
		return WaitForChange
	case facts.Pull.Draft && !slices.ContainsFunc(facts.Thread, reportsSomething):
		return WaitForReport
	}
	return ""
}

// reportsSomething is false for a description that only plans, as with a test plan that has no box ticked.
func reportsSomething(revision Revision) bool {
	if revision.Handoff == nil || revision.Form != comments.FormReport {
		return true
	}
	hasResult := func(c comments.Check) bool { return c.Result != comments.NotRun }
	return len(revision.Handoff.Claims) > 0 || slices.ContainsFunc(revision.Handoff.Verification, hasResult)
}
