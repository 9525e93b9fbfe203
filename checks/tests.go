package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/logtext"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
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
	// Lacks is a program or system file that its error names, and that the sandbox really does not have.
	Lacks string `json:"lacks,omitempty"`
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

// Verdicts counts the tests that passed or failed. It is 0 if the runner neither names nor counts them.
func (r Result) Verdicts() int {
	if len(r.Cases) == 0 && r.Tests != nil {
		return r.Tests.Passed + r.Tests.Failed
	}
	return len(withStatus(r.Cases, TestPassed, TestFailed))
}

// tail is the last lines of the log, where a command says why it stopped. The whole log is too slow to search.
func (r *Result) tail() string {
	const maxLines = 200
	const maxBytes = 16 << 10
	from := len(r.Output)
	for range maxLines {
		from = max(strings.LastIndexByte(r.Output[:from], '\n'), 0)
	}
	return strings.ToValidUTF8(r.Output[max(from, len(r.Output)-maxBytes):], "")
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
	return r.Tests != nil && r.Tests.None && len(r.Tests.Failures) == 0 && !r.Cause().Kind.incomplete()
}

// cannotLoad is what shells, make and npm print when asked for something that this tree lacks.
var cannotLoad = regexp.MustCompile(`(?i)no such file|cannot open|can't open|no rule to make target|missing script|` +
	`command not found|cannot find module|modulenotfounderror|importerror|syntax ?error`)

// didNotLoad reports whether a failure came before any test could give a verdict.
func (r *Result) didNotLoad() bool {
	if r.Cause().Kind.incomplete() {
		return false
	}
	if failures := r.failures(); len(failures) > 0 {
		return len(r.failingTests()) == 0
	}
	return r.ranNoTest() || r.ExitCode == exitNotFound || cannotLoad.MatchString(r.tail())
}

// excerpt shows the first failing tests or, where no runner was understood, the end of the log.
func (r *Result) excerpt() string {
	const maxFailures = 4
	const maxLines = 15
	failures := r.failures()
	if len(failures) == 0 {
		lines := slices.Compact(strings.Split(strings.TrimRight(r.tail(), "\n"), "\n"))
		// A package manager prints its usage after the cause.
		if cause := slices.IndexFunc(lines, staleLock.MatchString); cause >= 0 {
			lines = lines[:min(len(lines), cause+maxLines/3)]
		}
		return strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
	}
	var shown []string
	for _, f := range failures[:min(len(failures), maxFailures)] {
		where := ""
		if f.Path != "" {
			where = fmt.Sprintf(" (%s:%d)", f.Path, f.Line)
		}
		shown = append(shown, strings.TrimSpace(f.Name+where+"\n  "+strings.ReplaceAll(f.Message, "\n", "\n  ")))
	}
	return strings.Join(shown, "\n")
}

// newlyFailing names the failures at the head that the base does not have.
func (c *checkState) newlyFailing() (names []string) {
	for _, f := range c.head.failures() {
		same := func(old TestFailure) bool {
			if old.Name != f.Name || old.Load != f.Load {
				return false
			}
			return !f.Load || logtext.Normalize(old.Message) == logtext.Normalize(f.Message)
		}
		if !slices.ContainsFunc(c.base.failures(), same) {
			names = append(names, f.Name)
		}
	}
	return firstNonEmpty(names, namesOf(c.brokenTests))
}

// baseHasSameCause reports whether the environment treats the base as it treats the head.
func (c *checkState) baseHasSameCause() bool {
	if c.base == nil {
		return false
	}
	if c.head.environmentError().isRefusal() {
		return c.refusalIsOld()
	}
	head := c.head.Cause()
	base := c.base.Cause()
	if head.Kind == CauseLFS && len(c.newlyFailing()) > 0 {
		return false // a file that is always missing must not excuse every test
	}
	// Only a limit's detail is a name. The others are messages, which may differ.
	return base.Kind == head.Kind && (head.Kind != CauseLimit || base.Detail == head.Detail)
}

// baseIsComparable reports whether the base failed with the same status, and not for a cause of its own.
func (c *checkState) baseIsComparable() bool {
	if c.base == nil || c.base.Passed() {
		return false
	}
	// The status may count the failures, or tell that the runner stopped at one.
	bothNameFailures := len(c.base.Cases) > 0 && len(c.base.failures()) > 0 && len(c.head.failures()) > 0
	if c.base.ExitCode != c.head.ExitCode && !bothNameFailures {
		return false
	}
	return c.base.Cause() == Cause{} || c.baseHasSameCause()
}

// failsLikeBase reports whether the base fails just as the head does.
func (c *checkState) failsLikeBase() bool {
	switch {
	case !c.baseIsComparable(), len(c.brokenTests) > 0:
		return false
	case c.Finds == comments.FindsNothing && strings.Contains(c.head.Output, shell.FoundMatch):
		return false // a match in the tree is no fault of the sandbox
	case strings.Contains(c.head.Output, shell.ListedFiles):
		return false
	case len(c.head.failures()) > 0:
		// The list of failures is capped; the count is not.
		return len(c.newlyFailing()) == 0 && c.head.Tests.Failed <= c.base.Tests.Failed
	}
	return logtext.Normalize(c.base.tail()) == logtext.Normalize(c.head.tail())
}

// failureIsOld reports whether the failure is older than the pull request, with no test newly failing.
func (c *checkState) failureIsOld() bool {
	if c.failsLikeBase() {
		return true
	}
	if !c.baseIsComparable() || len(c.head.failures())+len(c.brokenTests) > 0 {
		return false
	}
	isSameKind := c.base.didNotLoad() == c.head.didNotLoad() && c.base.environmentError().reason == ""
	return isSameKind && c.newComplaint() == ""
}

// newComplaint is a line with which the check fails at the head, and which the base does not print.
func (c *checkState) newComplaint() string { return logtext.NewComplaint(c.base.Output, c.head.tail()) }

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
	case strings.Contains(r.tail(), shell.ListedFiles):
		return "lists files that are not formatted"
	}
	return fmt.Sprintf("exits with status %d", r.ExitCode)
}
