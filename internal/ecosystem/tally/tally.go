// Package tally sums up the test runs in a command's output, for the readers that each language has.
package tally

import "slices"

// MaxFailures bounds the failures that are reported for one command.
const MaxFailures = 200

// Counts are numbers of tests.
type Counts struct{ Passed, Failed, Skipped int }

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Passed += other.Passed
	c.Failed += other.Failed
	c.Skipped += other.Skipped
}

// OutOf builds counts for runners that print a total in place of the passes.
func OutOf(total, failed, skipped int) Counts {
	return Counts{Passed: max(total-failed-skipped, 0), Failed: failed, Skipped: skipped}
}

// A Failure is a failed test as a reader found it.
type Failure struct {
	Name    string
	Message []string
	Trace   []string // lines that may name its file, the best first
	Package string   // tells apart files of one name
	Load    bool     // the tests did not compile, import, collect or load
}

// A Tally sums the runs in one output.
type Tally struct {
	All      Counts
	Last     Counts // the last summary
	Seen     bool   // a runner was recognised
	Ran      bool   // a test ran
	Counted  bool   // a runner gave complete counts
	Partial  bool   // tests ran that the counts leave out
	Failures []Failure
	// IsTestFile reports whether a path is that of a test, in any language.
	IsTestFile func(file string) bool

	top, leaves Counts // they differ from All where tests nest
}

// Count adds a runner's summary.
func (t *Tally) Count(c Counts) { t.CountNested(c, c, c) }

// CountNested adds the counts of all tests, of those with no parent, and of those with no subtests.
func (t *Tally) CountNested(all, top, leaves Counts) {
	t.All.Add(all)
	t.Last = all
	t.top.Add(top)
	t.leaves.Add(leaves)
	t.Seen = true
	t.Counted = t.Counted || all != Counts{}
	t.Ran = t.Ran || leaves.Passed+all.Failed > 0
}

// RanUncounted notes that an unknown number of tests ran.
func (t *Tally) RanUncounted() {
	t.Seen = true
	t.Ran = true
	t.Partial = true
}

// Fail adds a failure.
func (t *Tally) Fail(f Failure) {
	t.Seen = true
	if len(t.Failures) < 2*MaxFailures { // leaves room for those printed twice
		t.Failures = append(t.Failures, f)
	}
}

// UseReports replaces the console's incomplete counts with those of report files.
func (t *Tally) UseReports(reports *Tally) {
	if !reports.Counted || reports.All.Failed < t.All.Failed {
		t.Seen = t.Seen || reports.Seen
		return
	}
	if len(t.Failures) > 0 {
		reports.Failures = t.Failures
	}
	*t = *reports
}

// Totals lists every figure that an honest author might give as the number of tests, or nil if that is not known.
func (t *Tally) Totals() []int {
	if t.Partial || (!t.Counted && len(t.Failures) > 0) {
		return nil
	}
	var totals []int
	for _, c := range []Counts{t.All, t.top, t.leaves} {
		totals = append(totals, c.Passed, c.Passed+c.Failed, c.Passed+c.Failed+c.Skipped)
	}
	slices.Sort(totals)
	return slices.Compact(totals)
}
