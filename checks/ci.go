package checks

import (
	"maps"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A CIRun is a check run that another App has put on a commit.
type CIRun struct {
	// App is that App's slug.
	App, Name string
	// Conclusion is empty while it is in progress.
	Conclusion string
}

// defaultCI is the App of a check run that the policy names without one.
const defaultCI = "github-actions"

// ciRunFor returns the check run that the policy's `ci` lets stand in for a command.
// Every part of the command must fit the pattern, or CI would count for more than it ran.
func ciRunFor(ci map[string]string, command string) string {
	if len(ci) == 0 {
		return ""
	}
	calls, _ := shell.Calls(command)
	calls = filter(calls, func(call shell.Call) bool { return shell.PurposeOf(call.String()) != shell.Looks })
	for _, pattern := range slices.Sorted(maps.Keys(ci)) {
		fits := func(call shell.Call) bool { return shell.RunsAsWritten(call.String(), pattern) }
		if pattern == command || (len(calls) > 0 && all(calls, fits)) {
			return ci[pattern]
		}
	}
	return ""
}

// ciConclusion is empty if the check run has not started or not finished.
func ciConclusion(runs []CIRun, name string) string {
	for _, run := range runs {
		if run.App+"/"+run.Name == name || (run.App == defaultCI && run.Name == name) {
			return run.Conclusion
		}
	}
	return ""
}

// canSeeCI also notes that the verdict depends on CI.
func (d *decision) canSeeCI() bool {
	d.verdict.NeedsCI = true
	return d.facts.CI != nil
}

// takeFromCI gives a check its result from the check run that stands in for it, if there is one.
func takeFromCI(d *decision, c *checkState) {
	c.ci = ciRunFor(d.policy.CI, c.Run)
	if c.ci == "" {
		return
	}
	switch conclusion := ciConclusion(d.facts.CI, c.ci); {
	case len(d.facts.restricted(d.facts.Patch, action.Action{Kind: action.ChangeCI})) > 0:
		c.skipped = "this pull request changes CI, so " + code(c.ci) + " does not count"
	case !d.canSeeCI():
		c.skipped = "the policy leaves it to " + code(c.ci) + " in CI, which is not read for a local branch"
	case conclusion == "" && (d.facts.Pull.isOver() || d.facts.CIOverdue || c.Result == comments.NotRun):
		c.skipped = code(c.ci) + " has not finished in CI"
	case conclusion == "":
		d.waiting = d.waiting || c.judged()
	case conclusion == "success":
		c.head = &Result{}
	case conclusion == "failure" || conclusion == "timed_out":
		c.head = &Result{ExitCode: 1}
	default:
		c.skipped = code(c.ci) + " ended as " + code(conclusion) + " in CI"
	}
}
