package checks

import (
	"slices"
	"strings"
)

// maxExpectations bounds those that a verdict holds. The needed ones come first.
const maxExpectations = 100

// A testSummary collects the tests of all the checks, by what happened to them.
type testSummary struct {
	*decision
	added, removed, skipped, changed, failing []TestCase
	// harmless are the tests whose absence hides no failure.
	harmless []TestCase
	// named holds the tests that some run has named, by title.
	named map[string][]TestCase
	// generates holds the files that compute titles. A run may have named any of their tests.
	generates map[string]bool
}

// summarizeTests fills in TestChanges. The files speak for the tests that no run has named.
func (e evidence) summarizeTests(traces []trace, weakenings []weakening) {
	s := testSummary{decision: e.decision, named: map[string][]TestCase{}, generates: map[string]bool{}}
	ranTests := false
	for _, t := range traces {
		s.addRun(t)
		ranTests = ranTests || t.head.Tests != nil || t.old.whole != nil
	}
	e.addToComparison(s.removed, WasRemoved)
	e.addToComparison(s.skipped, WasSkipped)
	for _, test := range e.side.Tests {
		s.addDeclared(test)
	}
	e.verdict.TestChanges = &TestChanges{
		Added: namesOf(s.added), Removed: namesOf(s.removed), Skipped: namesOf(s.skipped),
		Changed: namesOf(s.changed), NewlyFailing: namesOf(s.failing),
		Expectations: e.expectations(weakenings),
		Unnamed:      len(s.named) == 0 && (ranTests || len(e.side.Tests) > 0),
	}
	// What keeps a failing test from running often takes others with it.
	hidesTests := func(w weakening) bool { return slices.ContainsFunc(w.tests, tracedTest.isLost) }
	if len(s.harmless) > 0 && !slices.ContainsFunc(weakenings, hidesTests) {
		e.add(removedFinding(namesOf(s.harmless)))
	}
}

func (s *testSummary) addRun(t trace) {
	for _, test := range slices.Concat(t.head.Cases, casesOf(t.tests)) {
		s.named[test.Title] = append(s.named[test.Title], test)
		if test.Generated {
			s.generates[test.Path] = true
		}
	}
	// Without the base's names, or where its tests did not load, any test would look new.
	knowsBase := t.base != nil && len(t.base.Cases) > 0 && !t.base.hasLoadFailure()
	s.added = append(s.added, filter(t.added, func(test TestCase) bool { return knowsBase || s.isNewInFile(test) })...)
	s.addFailing(t.checkState)
	s.addChanged(filter(t.tests, func(test tracedTest) bool { return test.head == TestPassed }))
	for _, test := range filter(t.tests, tracedTest.isLost) {
		s.addLost(t, test)
	}
}

func (s *testSummary) isNewInFile(test TestCase) bool {
	return slices.ContainsFunc(s.side.Tests, func(source SourceTest) bool {
		return source.How == WasAdded && source.Title == test.Title && mayBeIn(test, source.Path)
	})
}

// addFailing goes by the output where the base has not named its tests.
func (s *testSummary) addFailing(c *checkState) {
	s.failing = append(s.failing, c.brokenTests...)
	if !c.failed() || !c.failureCounts || c.base == nil || len(c.brokenTests) > 0 {
		return
	}
	for _, name := range c.newlyFailing() {
		if slices.Contains(c.head.failingTests(), name) {
			s.failing = append(s.failing, TestCase{Name: name})
		}
	}
}

// addChanged names the cases of a table that fail in their old form, or else the table.
func (s *testSummary) addChanged(tests []tracedTest) {
	hasCases := map[testKey]bool{}
	for _, test := range tests {
		// After a rename, every case fails in its old form.
		failsAsItWas := test.old == TestFailed && !slices.ContainsFunc(test.edits, TestEdit.refactors)
		if test.fate == fateWeakened && (failsAsItWas || test.renamed == TestFailed) {
			s.changed = append(s.changed, test.TestCase)
			hasCases[test.key()] = true
		}
	}
	for _, test := range tests {
		needsEdit := test.fate == fateWeakened && test.isBent()
		expectsOther := !test.Generated && slices.ContainsFunc(test.edits, TestEdit.changesExpectation)
		if !hasCases[test.key()] && (needsEdit || expectsOther) {
			s.changed = append(s.changed, test.withoutCase())
		}
	}
}

func (r *Result) hasLoadFailure() bool { return len(r.failures()) > len(r.failingTests()) }

// addLost leaves out a test that did not run because the check failed first.
func (s *testSummary) addLost(t trace, test tracedTest) {
	switch {
	case test.head == TestSkipped:
		s.skipped = append(s.skipped, test.TestCase)
	case t.old.whole != nil, test.source.How == WasRemoved:
		s.removed = append(s.removed, test.TestCase)
	}
	if test.fate == fateRemoved {
		s.harmless = append(s.harmless, test.TestCase)
	}
}

// addToComparison lets the statements about tests rest on the runs too. The files may not show that one is lost.
func (d *decision) addToComparison(tests []TestCase, how How) {
	const maxAdded = 50
	known := d.facts.Comparison.Tests
	tests = filter(tests, func(test TestCase) bool {
		isCase := test.Generated || !strings.HasSuffix(test.Name, test.Title)
		return !isCase && !slices.ContainsFunc(known, func(other Difference) bool {
			return other.Name == test.Title && other.How != WasChanged
		})
	})
	known = slices.Clone(known)
	for _, test := range tests[:min(len(tests), maxAdded)] {
		known = appendNew(known, Difference{Path: test.Path, Name: test.Title, How: how})
	}
	d.facts.Comparison.Tests = known
}

func (s *testSummary) addDeclared(test SourceTest) {
	isNamed := func(file, title string) bool {
		return slices.ContainsFunc(s.named[title], func(run TestCase) bool { return mayBeIn(run, file) })
	}
	mayBeNamed := s.generates[test.Path] || s.generates[test.OldPath]
	if mayBeNamed || isNamed(test.Path, test.Title) || isNamed(test.OldPath, test.OldTitle) {
		return
	}
	current := TestCase{Name: test.Path + " > " + test.Title}
	old := TestCase{Name: test.OldPath + " > " + test.OldTitle, Path: test.OldPath, Title: test.OldTitle}
	switch {
	case test.How == WasAdded:
		s.added = append(s.added, current)
	case test.How == WasRemoved:
		s.removed = append(s.removed, old)
		s.noteHarmless(old)
	case test.How == WasSkipped:
		s.skipped = append(s.skipped, old)
		s.noteHarmless(old)
	case slices.ContainsFunc(s.declared.editsOf(old), TestEdit.changesExpectation):
		s.changed = append(s.changed, old)
	}
}

func (s *testSummary) noteHarmless(test TestCase) {
	isWeakened := func(f Finding) bool { return f.Code == testsWeakened.name && f.Level != LevelNotice }
	if !slices.ContainsFunc(s.verdict.Findings, isWeakened) {
		s.harmless = append(s.harmless, test)
	}
}

// expectations lists the edits that the checks need, and then the other changes to what an old test expects.
func (d *decision) expectations(weakenings []weakening) (list []Expectation) {
	seen := map[TestEdit]bool{}
	add := func(edits []TestEdit, needed bool) {
		for _, edit := range edits {
			if !seen[edit] && len(list) < maxExpectations {
				seen[edit] = true
				list = append(list, Expectation{TestEdit: edit, Needed: needed})
			}
		}
	}
	for _, w := range weakenings {
		add(w.edits, true)
	}
	add(filter(d.side.Edits, func(e TestEdit) bool { return e.changesExpectation() && e.Test != "" }), false)
	return list
}

func removedFinding(names []string) finding {
	return finding{
		code: testsRemoved, title: "No longer tested: " + firstOf(names),
		message: "These tests are removed or skipped: " + listed(names) +
			". Each passes in its old form, went with its code, or was not followed by name.",
		fix: "Nothing is needed if they were meant to go. If not, restore them.",
	}
}
