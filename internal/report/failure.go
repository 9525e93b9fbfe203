package report

import (
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/logtext"
)

// FirstFailure splits a failed step's output into lines, and finds that of its first failure.
// at is -1 if the step printed nothing.
func FirstFailure(result *checks.Result) (lines []string, at int) {
	var tests []logtext.FailedTest
	if result.Tests != nil {
		for _, failure := range result.Tests.Failures {
			tests = append(tests, logtext.FailedTest{Name: failure.Name, Message: failure.Message, Load: failure.Load})
		}
	}
	lines = strings.SplitAfter(result.Output, "\n")
	return lines, logtext.FirstFailure(lines, tests)
}

// failureLine is what to show of an output whose format is not known.
func failureLine(result *checks.Result) string {
	lines, at := FirstFailure(result)
	if at < 0 {
		return ""
	}
	return printable(lines[at])
}
