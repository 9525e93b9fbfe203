// Package testrun reads what test runners print, and knows which files hold tests
// and which configure them. What it knows of each language is in package ecosystem. It does no I/O.
package testrun

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// Input is what one command left behind.
type Input struct {
	Output  string            // stdout and stderr; may have colours, and a cut middle
	Reports map[string][]byte // XML files that the command wrote; not all are JUnit
	Root    string            // absolute path of the tree
	Dir     string            // where the command ran, relative to Root
	Files   func() []string   // tracked paths
	Passed  bool              // the command exited with 0
	// Read gives a tracked file. IsAbsent reports whether the command's machine lacks a program or an absolute path.
	// Either may be nil.
	Read     func(file string) []byte
	IsAbsent func(name string) bool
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
	Lacks   string // a program or system file that it needs, and that the machine does not have
}

// cannotStart matches a line that says why a command could not start any test.
var cannotStart = regexp.MustCompile(`^` + ecosystem.Pattern(lang.CannotStart,
	`(\S*/)?(ba|da)?sh: .*(No such file( or directory)?|not found)$`))

// Read returns nil if it recognises nothing.
func Read(in Input) *Report {
	t, lines, readings := readConsole(in.Output, nil)
	var otherTotals []int
	if quoted := quotedLanguages(readings, in); quoted != nil {
		otherTotals = t.Totals() // in case they did run
		t, lines, _ = readConsole(in.Output, quoted)
	}
	if quotesOwnRunner(t, in) {
		t = &tally.Tally{All: t.Last}
		t.RanUncounted()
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
	totals := t.Totals()
	if totals != nil {
		totals = slices.Compact(slices.Sorted(slices.Values(append(totals, otherTotals...))))
	}
	return &Report{
		Passed: t.All.Passed, Failed: t.All.Failed, Skipped: t.All.Skipped,
		Totals:   totals,
		None:     !t.Ran && len(t.Failures) == 0,
		Failures: describe(t.Failures, in),
	}
}

// readConsole has each language read the output, except those named. It returns the lines that they left.
func readConsole(output string, except []string) (t *tally.Tally, lines []string, readings []reading) {
	type reader struct {
		lang.Reader
		language lang.Language
	}
	var readers []reader
	lines = tally.Lines(output)
	for _, l := range ecosystem.All {
		if slices.Contains(except, l.Name) {
			continue
		}
		if l.CleanOutput != nil {
			lines = l.CleanOutput(lines)
		}
		for _, r := range l.Readers {
			readers = append(readers, reader{r, l})
		}
	}
	slices.SortStableFunc(readers, func(a, b reader) int { return b.Priority - a.Priority })
	t = &tally.Tally{IsTestFile: func(file string) bool { return RoleOf(file) == Test }}
	for _, r := range readers {
		before := *t
		r.Read(t, lines)
		failures := t.Failures[len(before.Failures):]
		if t.All == before.All && t.Partial == before.Partial && len(failures) == 0 {
			continue
		}
		i := slices.IndexFunc(readings, func(known reading) bool { return known.language.Name == r.language.Name })
		if i < 0 {
			i = len(readings)
			readings = append(readings, reading{language: r.language})
		}
		readings[i].failures = append(readings[i].failures, failures...)
	}
	return t, lines, readings
}
