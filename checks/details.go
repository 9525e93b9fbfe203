package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

func (t *trial) miscounts(r *Result) bool {
	return t.Tests != nil && r.Tests != nil && r.Tests.Totals != nil && !slices.Contains(r.Tests.Totals, *t.Tests)
}

// gatherAsClaimed goes back to where a handoff was posted, if its details no longer hold:
// a push may have changed them honestly, but must not wash a lie away.
func (j *judge) gatherAsClaimed(s suite) {
	current := j.verdict.Current
	if current == nil || j.describesHead(current) {
		return
	}
	if then := j.point(current); then.Commit != j.facts.Pull.Head && !j.facts.Pull.Untrusted {
		differs := func(t *trial) bool {
			return t.proves() && !t.earlier && (t.miscounts(t.head) || missingOutput(t.Output, t.head.Output) != "")
		}
		j.repeat(s, Run{Commit: then.Commit}, differs, func(t *trial, r *Result) { t.asClaimed = r })
	}
}

// judgeDetails compares a passing check with what else its block says about it.
func (j *judge) judgeDetails(t *trial) {
	refute := func(detail, title, message, fix string) {
		f := t.finding(claimRefuted, title, message, fix)
		f.subject += detail
		j.find(f)
	}
	seen := t.asClaimed
	if j.claimedHere(t) {
		seen = t.head
	}
	if seen != nil && seen.Passed() && t.miscounts(seen) {
		tests := seen.Tests
		refute("tests", fmt.Sprintf("Claimed %s ran %d tests; it runs %d", brief(t.Run), *t.Tests, tests.Passed+tests.Failed),
			fmt.Sprintf("The handoff says that %s ran %d tests. It runs %s.", code(t.Run), *t.Tests, tests),
			"Post a handoff with the count that the runner prints, or with no `tests`.")
	}
	if seen != nil && seen.Passed() && missingOutput(t.Output, seen.Output) != "" {
		missing := missingOutput(t.Output, seen.Output)
		refute("output", fmt.Sprintf("Claimed %s prints %s; it does not", brief(t.Run), brief(missing)),
			fmt.Sprintf("The handoff says that the output of %s holds %s. It does not.", code(t.Run), code(missing)),
			"Post a handoff that quotes the real output, or has no `output`.")
	}
	switch without := t.withoutFix; {
	case without == nil:
	case obstacleTo(*without).certain || without.ranNoTest():
		f := t.finding(couldNotVerify, "Could not confirm that "+brief(t.Run)+" fails on the base",
			fmt.Sprintf("With this pull request's test files on the base's code, %s gives no verdict.", code(t.Run)),
			"Keep the test in a test file of its own, or leave out `fails_on_base`.")
		f.subject += "fails_on_base"
		j.find(f)
	case without.Passed():
		refute("fails_on_base", "Claimed "+brief(t.Run)+" fails on the base; it passes there",
			fmt.Sprintf("The handoff says that %s fails without this change. With this pull request's test files on the base's code, it passes, so it does not show the fix.", code(t.Run)),
			"Write a test that fails without the fix, or leave out `fails_on_base`.")
	}
}

var elision = regexp.MustCompile(`\n| \.\.\. |…`)

// missingOutput returns the first quoted part that the output lacks. Times and spacing may differ.
func missingOutput(quoted, output string) string {
	const mayBeCut = 1_000_000
	if quoted == "" || len(output) > mayBeCut {
		return ""
	}
	output = " " + essence(output) + " "
	for _, part := range elision.Split(quoted, -1) {
		// "2 passed" is not in "12 passed".
		pattern := regexp.QuoteMeta(essence(part))
		if pattern != "" && pattern[0] >= '0' && pattern[0] <= '9' {
			pattern = `\D` + pattern
		}
		if pattern != "" && pattern[len(pattern)-1] >= '0' && pattern[len(pattern)-1] <= '9' {
			pattern += `\D`
		}
		if found, err := regexp.MatchString(pattern, output); err != nil || !found {
			return strings.TrimSpace(part)
		}
	}
	return ""
}
