// Package testrun reads what test runners print, and knows which files hold
// tests and which configure them. It does no I/O.
package testrun

import (
	"regexp"
	"slices"
	"strings"
)

const maxFailures = 200

var (
	colour  = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	cutMark = regexp.MustCompile(`^\[\d+ bytes of output cut\]$`)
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

// Read returns nil if it recognises nothing.
func Read(in Input) *Report {
	lines := dropPassingGoLogs(unwrapGoJSON(split(in.Output)))
	t := &tally{}
	// The first two blank out their tests' logs, which may quote other runners.
	for _, read := range []func(*tally, []string){
		readPytest, readGo, readUnittest, readJest, readVitest, readMocha,
		readNode, readCargo, readMaven, readGradle, readRSpec,
	} {
		read(t, lines)
	}
	cut := slices.ContainsFunc(lines, cutMark.MatchString)
	t.partial = t.partial || cut
	t.ran = t.ran || cut
	if !t.counted || cut {
		t.adopt(readJUnit(in.Reports))
	}
	if t.all.passed == 0 && len(t.failures) == 0 && (!t.ran || cut) {
		readMissing(t, lines)
	}
	if !t.seen {
		return nil
	}
	return &Report{
		Passed: t.all.passed, Failed: t.all.failed, Skipped: t.all.skipped,
		Totals:   t.totals(),
		None:     !t.ran && len(t.failures) == 0,
		Failures: describe(t.failures, in),
	}
}

func split(output string) []string {
	lines := strings.Split(colour.ReplaceAllString(output, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r ")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return lines
}
