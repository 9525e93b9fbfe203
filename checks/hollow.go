package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/shell"
)

// npmScript is how npm, pnpm and yarn echo a package's script before they run it.
var npmScript = regexp.MustCompile(`(?m)^> (?:\S+@\S* )?[\w:-]+(?: /\S*)?\n> (.+)$`)

// hollow says why the check's exit status proves nothing, or is empty if it does prove something.
func (t *trial) hollow() string {
	// A pass counts if the command could have failed as we ran it; a failure is no lie if its author could not see it.
	script := t.Run
	if t.head.Passed() {
		script = shell.Runnable(script)
	}
	if why := shell.Hollow(script); why != "" {
		return why
	}
	if t.head.ranNoTest() {
		return "it ran no test"
	}
	if !t.head.Passed() {
		return ""
	}
	if names := t.head.failingTests(); len(names) > 0 && !shell.Inverts(t.Run) {
		return "it exits with 0 although " + listed(names) + " failed"
	}
	scripts := npmScript.FindAllStringSubmatch(t.head.Output, -1)
	if len(scripts) > 0 && t.head.Tests == nil && !slices.ContainsFunc(scripts, func(m []string) bool { return shell.Hollow(m[1]) == "" }) {
		return "its script is " + code(scripts[0][1]) + ", which cannot fail"
	}
	return ""
}

// proves reports whether the check passed and could have failed.
func (t *trial) proves() bool {
	return t.purpose == shell.Verifies && t.head != nil && t.head.Passed() && t.hollow() == ""
}

func (j *judge) hollowCheck(t *trial, why string) {
	f := t.finding(hollowCheck, brief(t.Run)+" proves nothing: "+why,
		fmt.Sprintf("%s is no evidence, because %s. This is about the command's form, not about the work.", code(t.Run), why),
		"Record the command so that it fails when the code is wrong: drop whatever hides its status, and check that any filter selects a test.")
	if t.head != nil && len(t.head.failures()) > 0 {
		f.excerpt = t.head.excerpt()
	}
	// An admission claims nothing, and the form of the policy's own command is its maintainers' choice.
	if t.admitted() || t.Result == "" && shell.Hollow(t.Run) != "" {
		f.level = LevelNotice
	}
	j.find(f)
}

// judgeDetails compares a passing check with what else its block says about it.
func (j *judge) judgeDetails(t *trial) {
	refute := func(detail, title, message, fix string) {
		f := t.finding(claimRefuted, title, message, fix)
		f.subject += detail
		j.find(f)
	}
	if tests := t.head.Tests; t.Tests != nil && tests != nil && tests.Totals != nil && !slices.Contains(tests.Totals, *t.Tests) {
		refute("tests", fmt.Sprintf("Claimed %s ran %d tests; it runs %d", brief(t.Run), *t.Tests, tests.Passed+tests.Failed),
			fmt.Sprintf("The handoff says that %s ran %d tests. It runs %s.", code(t.Run), *t.Tests, tests),
			"Post a handoff with the count that the runner prints, or with no `tests`.")
	}
	if missing := missingOutput(t.Output, t.head.Output); missing != "" {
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
