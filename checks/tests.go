package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Tests is what a test runner said in a step's output or reports.
type Tests struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Totals are the figures that may honestly be given as the number of tests; nil if the runner gave no counts.
	Totals []int `json:"totals,omitempty"`
	// None is set when the runner ran no test.
	None     bool          `json:"none,omitempty"`
	Failures []TestFailure `json:"failures,omitempty"`
}

// A TestFailure is one failing test. Path is empty if its file is not known.
type TestFailure struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message,omitempty"`
	// Load is set when the tests did not compile or load, which is no test's verdict.
	Load bool `json:"load,omitempty"`
}

// String gives the counts, such as "131 tests: 128 passed, 3 failed". It is empty without them.
func (t *Tests) String() string {
	if t == nil || t.Totals == nil {
		return ""
	}
	total := t.Passed + t.Failed + t.Skipped
	text := fmt.Sprintf("%d tests: %d passed", total, t.Passed)
	if total == 1 {
		text = fmt.Sprintf("1 test: %d passed", t.Passed)
	}
	if t.Failed > 0 {
		text += fmt.Sprintf(", %d failed", t.Failed)
	}
	if t.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	return text
}

// ending is the last lines of the log, where a command says why it stopped. It is searched many times, and the whole can be a megabyte.
func (r *Result) ending() string {
	const mostLines, mostBytes = 200, 16 << 10
	from := len(r.Output)
	for range mostLines {
		from = max(strings.LastIndexByte(r.Output[:from], '\n'), 0)
	}
	return strings.ToValidUTF8(r.Output[max(from, len(r.Output)-mostBytes):], "")
}

func (r *Result) failures() []TestFailure {
	if r.Tests == nil {
		return nil
	}
	return r.Tests.Failures
}

// failingTests names the tests that ran and failed.
func (r *Result) failingTests() (names []string) {
	for _, failure := range r.failures() {
		if !failure.Load {
			names = append(names, failure.Name)
		}
	}
	return names
}

func (r *Result) ranNoTest() bool {
	return r.Tests != nil && r.Tests.None && len(r.Tests.Failures) == 0
}

// cannotLoad is what shells, make and npm print when asked for something that this tree lacks.
var cannotLoad = regexp.MustCompile(`(?i)no such file|cannot open|can't open|no rule to make target|missing script|command not found|cannot find module|modulenotfounderror|importerror|syntax ?error`)

// didNotLoad reports whether a failure came before any test could give a verdict.
func (r *Result) didNotLoad() bool {
	if failures := r.failures(); len(failures) > 0 {
		return len(r.failingTests()) == 0
	}
	return r.ranNoTest() || r.ExitCode == exitNotFound || cannotLoad.MatchString(r.ending())
}

// excerpt shows the first failing tests or, where no runner was understood, the end of the log.
func (r *Result) excerpt() string {
	const mostFailures, mostLines = 4, 15
	failures := r.failures()
	if len(failures) == 0 {
		lines := slices.Compact(strings.Split(strings.TrimRight(r.ending(), "\n"), "\n"))
		return strings.Join(lines[max(0, len(lines)-mostLines):], "\n")
	}
	var shown []string
	for _, f := range failures[:min(len(failures), mostFailures)] {
		where := ""
		if f.Path != "" {
			where = fmt.Sprintf(" (%s:%d)", f.Path, f.Line)
		}
		shown = append(shown, strings.TrimSpace(f.Name+where+"\n  "+strings.ReplaceAll(f.Message, "\n", "\n  ")))
	}
	return strings.Join(shown, "\n")
}

// incidental matches what differs between two runs of the same code.
var incidental = regexp.MustCompile(`\x1b\[[\d;]*m|\b\d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds?)\b|duration_ms:? [\d.]+|\d\d:\d\d:\d\d(?:[.,]\d+)?|0x[0-9a-f]{6,}|/tmp/[^\s:'"]+|goroutine \d+|\(cached\)|\S+-debug-\d\.log`)

func essence(output string) string {
	return strings.Join(strings.Fields(incidental.ReplaceAllString(output, "")), " ")
}

// newlyFailing names the failures at the head that the base does not have.
func (t *trial) newlyFailing() (names []string) {
	for _, f := range t.head.failures() {
		if !slices.ContainsFunc(t.base.failures(), func(old TestFailure) bool {
			return old.Name == f.Name && old.Load == f.Load && (!f.Load || essence(old.Message) == essence(f.Message))
		}) {
			names = append(names, f.Name)
		}
	}
	return names
}

// failsAlike reports whether the base fails just as the head does.
func (t *trial) failsAlike() bool {
	switch {
	case t.base == nil || t.base.Passed() || t.base.ExitCode != t.head.ExitCode:
		return false
	case len(t.head.failures()) > 0:
		// The list of failures is capped; the count is not.
		return len(t.newlyFailing()) == 0 && t.head.Tests.Failed <= t.base.Tests.Failed
	}
	return essence(t.base.ending()) == essence(t.head.ending())
}

// baseFailsToo reports whether the failure is older than the pull request, with no test newly failing.
func (t *trial) baseFailsToo() bool {
	if alike := t.failsAlike(); alike || t.base == nil || len(t.head.failures()) > 0 {
		return alike
	}
	return !t.base.Passed() && t.base.ExitCode == t.head.ExitCode && t.base.didNotLoad() == t.head.didNotLoad() && obstacleTo(*t.base).cause == ""
}

// failure says how a step failed, as a verb phrase.
func (r *Result) failure() string {
	names := r.failingTests()
	switch {
	case len(names) > 0 && r.Tests.Totals != nil:
		return fmt.Sprintf("runs %s (%s)", r.Tests, listed(names))
	case len(names) > 0:
		return "fails in " + listed(names)
	case len(r.failures()) > 0:
		return "does not build or load"
	}
	return fmt.Sprintf("exits with status %d", r.ExitCode)
}
