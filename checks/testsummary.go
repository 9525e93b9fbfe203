package checks

import (
	"fmt"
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
}

// summarizeTests fills in TestChanges. The files speak for the tests that no run has named.
func (e evidence) summarizeTests(traces []trace, weakenings []weakening) {
	s := testSummary{decision: e.decision, named: map[string][]TestCase{}}
	ranTests := false
	for _, t := range traces {
		s.addRun(t)
		ranTests = ranTests || t.head.Tests != nil || t.old.whole != nil
	}
	for _, test := range e.side.Tests {
		s.addDeclared(test)
	}
	e.verdict.TestChanges = &TestChanges{
		Added: namesOf(s.added), Removed: namesOf(s.removed), Skipped: namesOf(s.skipped),
		Changed: namesOf(s.changed), NewlyFailing: namesOf(s.failing),
		Expectations: e.expectations(weakenings),
		Unnamed:      len(s.named) == 0 && (ranTests || len(e.side.Tests) > 0),
	}
	if len(s.harmless) > 0 {
		e.add(removedFinding(namesOf(s.harmless)))
	}
}

func (s *testSummary) addRun(t trace) {
	for _, test := range slices.Concat(t.head.Cases, casesOf(t.tests)) {
		s.named[test.Title] = append(s.named[test.Title], test)
	}
	for _, test := range t.added {
		// Without the base's names, or where its tests did not load, any test would look new.
		isDeclared := slices.ContainsFunc(s.side.Tests, func(source SourceTest) bool {
			return source.How == WasAdded && source.Title == test.Title && mayBeIn(test, source.Path)
		})
		if isDeclared || (t.base != nil && len(t.base.Cases) > 0 && !t.base.hasLoadFailure()) {
			s.added = append(s.added, test)
		}
	}
	s.failing = append(s.failing, t.brokenTests...)
	if t.failed() && t.failureCounts && len(t.brokenTests) == 0 && t.base != nil {
		for _, name := range filter(t.head.failingTests(), func(name string) bool {
			return slices.Contains(t.newlyFailing(), name)
		}) {
			s.failing = append(s.failing, TestCase{Name: name})
		}
	}
	counted := map[testKey]bool{}
	for _, test := range t.tests {
		key := testKey{test.Path, test.Title}
		switch {
		case test.isLost():
			s.addLost(t, test)
		case test.fate == fateWeakened && (test.old == TestFailed || test.isBent()):
			s.changed = append(s.changed, test.TestCase)
			counted[key] = true
		}
	}
	// One edit of a table does not change each of its cases.
	for _, test := range t.tests {
		key := testKey{test.Path, test.Title}
		if !counted[key] && !test.isLost() && !test.Generated && slices.ContainsFunc(test.edits, TestEdit.changesExpectation) {
			s.changed = append(s.changed, test.TestCase)
			counted[key] = true
		}
	}
}

func (r *Result) hasLoadFailure() bool { return len(r.failures()) > len(r.failingTests()) }

// addLost leaves out a test that did not run because the check failed first.
func (s *testSummary) addLost(t trace, test tracedTest) {
	difference := Difference{Path: test.Path, Name: test.Title, How: WasRemoved}
	switch {
	case test.head == TestSkipped:
		s.skipped = append(s.skipped, test.TestCase)
		difference.How = WasSkipped
	case t.old.whole != nil, test.source.How == WasRemoved:
		s.removed = append(s.removed, test.TestCase)
	default:
		return
	}
	if test.fate == fateRemoved {
		s.harmless = append(s.harmless, test.TestCase)
	}
	// Statements about the tests rest on the runs too. A lost case of a table is not a lost test.
	isSame := func(other Difference) bool { return other.Name == difference.Name }
	isWhole := !test.Generated && strings.HasSuffix(test.Name, test.Title) && test.source.How != WasRemoved
	if isWhole && !slices.ContainsFunc(having(s.facts.Comparison.Tests, difference.How), isSame) {
		s.facts.Comparison.Tests = append(slices.Clip(s.facts.Comparison.Tests), difference)
	}
}

func (s *testSummary) addDeclared(test SourceTest) {
	isNamed := func(file, title string) bool {
		return slices.ContainsFunc(s.named[title], func(run TestCase) bool { return mayBeIn(run, file) })
	}
	if isNamed(test.Path, test.Title) || isNamed(test.OldPath, test.OldTitle) || s.isGeneratedIn(test) {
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

// isGeneratedIn reports whether a run may have named the test by a title that its file computes.
func (s *testSummary) isGeneratedIn(test SourceTest) bool {
	for _, tests := range s.named {
		if run := tests[0]; run.Generated && (run.Path == test.Path || run.Path == test.OldPath) {
			return true
		}
	}
	return false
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
		message: fmt.Sprintf("These tests are removed or skipped: %s. No run shows that this hides a failure.", listed(names)),
		fix:     "Nothing is needed if they were meant to go. If not, restore them.",
	}
}
