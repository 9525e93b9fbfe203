package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/report"
)

// How much the verdict box shows.
const (
	mostFailures = 3
	mostLines    = 4
)

// A failure is a failing test or, with no Test, the output that shows why a Command failed.
type failure struct {
	Test, Command, Message string
}

// failures is what the verdict box says went wrong.
type failures struct {
	Shown []failure
	// More is set if other failures are left out.
	More bool
	// Log is the id of the first failure's line in its log.
	Log string
}

// Failures reads the checks and not their findings, since a finding about a sentence has no output.
func (p pullView) Failures() (box failures) {
	v := p.Verdict
	if v.Outcome != checks.Fail && v.Outcome != checks.NeedsReview {
		return box
	}
	var all []failure
	for i, check := range v.Checks {
		if check.Result == nil || check.Result.Passed() || check.Observed == checks.ObservedPassed {
			continue
		}
		found := failuresOf(check)
		if len(all) == 0 && len(found) > 0 && strings.TrimSpace(check.Result.Output) != "" {
			box.Log = fmt.Sprintf("log-%d-failure", i)
		}
		all = append(all, found...)
	}
	if len(all) == 0 {
		all = excerptOf(v.Findings)
	}
	box.Shown = all[:min(len(all), mostFailures)]
	box.More = len(all) > mostFailures
	return box
}

func failuresOf(check checks.Check) (found []failure) {
	result := check.Result
	if result.Tests != nil {
		for _, test := range result.Tests.Failures {
			found = append(found, failure{Test: plainText(test.Name), Message: firstLines(test.Message)})
		}
	}
	if len(found) > 0 {
		return found
	}
	// The recorders may know a test that the output does not name.
	for _, test := range result.Cases {
		if test.Status == checks.TestFailed {
			found = append(found, failure{Test: plainText(test.Name)})
		}
	}
	cause := causeOf(result)
	if len(found) > 0 {
		found[0].Message = cause
	} else if cause != "" {
		found = []failure{{Command: fold(check.Run).Short, Message: cause}}
	}
	return found
}

// causeOf is the first failure in the output and what follows it.
func causeOf(result *checks.Result) string {
	lines, at := report.FirstFailure(result)
	if at < 0 {
		return ""
	}
	return firstLines(strings.Join(lines[at:min(len(lines), at+mostLines)], ""))
}

// excerptOf is for a failure in another run than the head's, such as that of the base's tests.
func excerptOf(findings []checks.Finding) []failure {
	i := slices.IndexFunc(findings, func(f checks.Finding) bool { return f.Blocks() && f.Excerpt != "" })
	if i < 0 {
		return nil
	}
	return []failure{{Message: firstLines(findings[i].Excerpt)}}
}

func firstLines(text string) string {
	const mostBytes = 600
	lines := strings.Split(strings.TrimSpace(plainText(text)), "\n")
	text = strings.Join(lines[:min(len(lines), mostLines)], "\n")
	if len(text) > mostBytes {
		return strings.ToValidUTF8(text[:mostBytes], "") + "…"
	}
	return text
}
