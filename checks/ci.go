package checks

import (
	"maps"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A CIRun is the newest check run of one name that another App has put on the head.
type CIRun struct {
	// App is that App's slug.
	App, Name string
	// Conclusion is empty while it is in progress.
	Conclusion string
}

// defaultCI is the App of a check run that the policy names without one.
const defaultCI = "github-actions"

// standIn returns the check run that the policy lets stand in for a command. Every
// part of the command must fit the pattern, or CI would vouch for more than it ran.
func (j *judge) standIn(command string) string {
	if len(j.policy.CI) == 0 {
		return ""
	}
	calls, _ := shell.Calls(command)
	calls = filter(calls, func(call shell.Call) bool { return shell.PurposeOf(call.String()) != shell.Looks })
	for _, pattern := range slices.Sorted(maps.Keys(j.policy.CI)) {
		if pattern == command || len(calls) > 0 && !slices.ContainsFunc(calls, func(call shell.Call) bool { return !shell.Runs(call.String(), pattern) }) {
			return j.policy.CI[pattern]
		}
	}
	return ""
}

// takeFromCI gives a trial its result from the check run that stands in for it, if there is one.
func (j *judge) takeFromCI(t *trial) {
	if t.ci = j.standIn(t.Run); t.ci == "" {
		return
	}
	i := slices.IndexFunc(j.facts.CI, func(run CIRun) bool { return run.App+"/"+run.Name == t.ci || run.App == defaultCI && run.Name == t.ci })
	switch {
	case len(covered(j.facts.Patch, action.Action{Kind: action.ChangeCI})) > 0:
		t.skipped = "this pull request changes CI, so " + code(t.ci) + " does not count"
	case j.facts.CI == nil:
		t.skipped = "the policy leaves it to " + code(t.ci) + " in CI, which only the App can see"
	case i < 0 || j.facts.CI[i].Conclusion == "":
		over := j.facts.Pull.Merged || j.facts.CIOverdue
		j.waiting = j.waiting || !over && t.earlier == t.dropped && t.Result != comments.NotRun
		if over || t.Result == comments.NotRun {
			t.skipped = code(t.ci) + " has not finished in CI"
		}
	case j.facts.CI[i].Conclusion == "success":
		t.head = &Result{}
	case slices.Contains([]string{"failure", "timed_out"}, j.facts.CI[i].Conclusion):
		t.head = &Result{ExitCode: 1}
	default:
		t.skipped = code(t.ci) + " ended as " + code(j.facts.CI[i].Conclusion) + " in CI"
	}
}
