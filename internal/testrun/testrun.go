// Package testrun reads what test runners print, and knows which files hold tests
// and which configure them. What it knows of each language is in package ecosystem. It does no I/O.
package testrun

import (
	"regexp"
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
)

// Input is what one command left behind.
type Input struct {
	Output  string            // stdout and stderr; may have colours, and a cut middle
	Reports map[string][]byte // XML files that the command wrote; not all are JUnit
	Root    string            // absolute path of the tree
	Dir     string            // where the command ran, relative to Root
	Files   func() []string   // tracked paths; called only if there are failures
}

// Report is the sum of every test run in one command's output.
type Report struct {
	Passed, Failed, Skipped int
	// Totals holds every figure that an honest author might give as the number
	// of tests. It is nil when the output does not give complete counts.
	Totals []int
	// None means that no runner in the output ran a test.
	None bool
	// Failures holds at most 200 entries; Failed may be larger.
	Failures []Failure
}

// Failure is a failed test, or tests that could not start.
type Failure struct {
	Name    string // stable between runs and commits
	Path    string // a tracked path, or ""
	Line    int
	Message string // a few lines, at most 1 KB
	Load    bool   // no verdict: the tests did not compile, import, collect or load
}

// cannotStart matches a line that says why a command could not start any test.
var cannotStart = regexp.MustCompile(`^` + ecosystem.Pattern(lang.CannotStart,
	`(\S*/)?(ba|da)?sh: .*(No such file( or directory)?|not found)$`))

// Read returns nil if it recognises nothing.
func Read(in Input) *Report {
	lines := tally.Lines(in.Output)
	var readers []lang.Reader
	for _, l := range ecosystem.All {
		if l.CleanOutput != nil {
			lines = l.CleanOutput(lines)
		}
		readers = append(readers, l.Readers...)
	}
	slices.SortStableFunc(readers, func(a, b lang.Reader) int { return b.Priority - a.Priority })
	t := &tally.Tally{IsTestFile: func(file string) bool { return RoleOf(file) == Test }}
	for _, reader := range readers {
		reader.Read(t, lines)
	}
	cut := slices.ContainsFunc(lines, tally.IsCut)
	t.Partial = t.Partial || cut
	t.Ran = t.Ran || cut
	if !t.Counted || cut {
		t.UseReports(readJUnit(in.Reports))
	}
	noResults := t.All.Passed == 0 && len(t.Failures) == 0
	if noResults && (!t.Ran || cut) {
		if i := slices.IndexFunc(lines, cannotStart.MatchString); i >= 0 {
			t.Fail(tally.Failure{Name: "test command", Message: lines[i : i+1], Load: true})
		}
	}
	if !t.Seen {
		return nil
	}
	return &Report{
		Passed: t.All.Passed, Failed: t.All.Failed, Skipped: t.All.Skipped,
		Totals:   t.Totals(),
		None:     !t.Ran && len(t.Failures) == 0,
		Failures: describe(t.Failures, in),
	}
}
