package checks

import (
	"cmp"
	"fmt"
	"slices"
)

// weakenedTests judges a check whose tests have names.
func (d *decision) weakenedTests(t trace) []weakening {
	tests := t.testsThat(fateWeakened)
	if len(tests) == 0 {
		return unfinishedTests(t)
	}
	// The tests that were edited are named first.
	slices.SortStableFunc(tests, func(a, b tracedTest) int { return cmp.Compare(b.suspicion(), a.suspicion()) })
	w := weakening{check: t.checkState, tests: tests, edits: d.neededEdits(t, tests), excerpt: d.excerptOf(t)}
	w.message = fmt.Sprintf("These tests of %s pass on the base.", code(t.Run))
	if len(t.old.files) > 0 {
		w.message += " " + d.withOld(t.old.files) + ", they do not pass on the new code."
	}
	var losses []loss
	byLoss := map[loss][]TestCase{}
	for _, test := range tests {
		losses = appendNew(losses, test.loss())
		byLoss[test.loss()] = append(byLoss[test.loss()], test.TestCase)
	}
	w.title = losses[0].title + ": " + firstOf(titlesOf(byLoss[losses[0]]))
	for _, l := range losses {
		w.message += fmt.Sprintf(" %s: %s.", l.label, listed(namesOf(byLoss[l])))
	}
	if moved := tests[0].source; moved.hasMoved() && tests[0].isLost() {
		w.message += fmt.Sprintf(" %s is now in %s.", code(moved.Title), code(moved.Path))
	}
	return []weakening{w}
}

func (t tracedTest) suspicion() int {
	switch {
	case t.isBent():
		return 3
	case t.head != TestPassed:
		return 2
	}
	return min(len(t.edits), 1)
}

// A loss words what became of a weakened test.
type loss struct{ title, label string }

func (t tracedTest) loss() loss {
	switch {
	case t.head == TestFailed:
		return loss{"Tests fail, and the check passes all the same", "Failing, though the check exits with 0"}
	case t.head == TestSkipped:
		return loss{"Tests are now skipped", "Now skipped"}
	case t.head == TestNotRun:
		return loss{"Tests no longer finish", "Never finished"}
	case t.isLost():
		return loss{"Tests no longer run", "No longer run"}
	case t.old == TestFailed, t.renamed == TestFailed:
		return loss{"The old tests fail on the new code", "Failing in the old form"}
	}
	return loss{"Tests changed, and their old form does not run", "Not run in the old form"}
}

// excerptOf is empty beside a refactoring. The error would be about the rename, and make the rest look harmless.
func (d *decision) excerptOf(t trace) string {
	switch {
	case slices.ContainsFunc(t.tests, func(test tracedTest) bool { return test.renamed == TestFailed }):
		return t.old.renamed.excerpt()
	case t.old.refactored != nil && len(t.old.refactored.failingTests()) > 0 && !d.mixesEdits():
		return t.old.refactored.excerpt()
	case t.old.whole.Passed(), slices.ContainsFunc(d.side.Edits, TestEdit.refactors):
		return ""
	}
	return t.old.whole.excerpt()
}

// mixesEdits reports whether some file has both a refactoring and a bent edit.
func (d *decision) mixesEdits() bool {
	return slices.ContainsFunc(d.side.Edits, func(e TestEdit) bool {
		return e.refactors() && d.side.bends(SideFile{Path: e.file()})
	})
}

// neededEdits lists the tests' own bent edits, and then those that they share.
func (d *decision) neededEdits(t trace, tests []tracedTest) []TestEdit {
	excuses := d.excusesIn(t)
	var own, shared []TestEdit
	seen := map[string]bool{}
	for _, test := range tests {
		// If the old test side passes without running it, the code is what keeps it from running.
		if test.isLost() && t.old.whole.Passed() {
			continue
		}
		own = append(own, filter(test.edits, TestEdit.Bends)...)
		if !seen[test.Path] {
			shared = append(shared, excuses.sharedBy(test)...)
		}
		seen[test.Path] = true
	}
	if len(shared) > 0 {
		// A shared edit may only bring in a new helper, which does the work.
		shared = append(shared, filter(d.side.Edits, func(e TestEdit) bool {
			return d.change(e.Path).Added && e.OldPath == "" && !d.side.addsTests(SideFile{Path: e.Path})
		})...)
	}
	if len(own)+len(shared) == 0 && !t.old.whole.Passed() && !tests[0].isLost() {
		return d.editsIn(t.old.files)
	}
	return distinct(append(own, shared...))
}

func casesOf(tests []tracedTest) (cases []TestCase) {
	for _, test := range tests {
		cases = append(cases, test.TestCase)
	}
	return cases
}

// editsIn prefers the edits that bend. With none, an addition must be what makes the difference.
func (d *decision) editsIn(files []SideFile) []TestEdit {
	edits := filter(d.side.Edits, func(e TestEdit) bool { return slices.ContainsFunc(sidePaths(files), e.isIn) })
	return firstNonEmpty(filter(edits, TestEdit.Bends), slices.DeleteFunc(edits, TestEdit.refactors))
}

// unfinishedTests reports new tests that never end, in a check that exits with 0.
func unfinishedTests(t trace) []weakening {
	names := namesOf(withStatus(t.added, TestNotRun))
	if len(names) == 0 || !t.passed() {
		return nil
	}
	return []weakening{{
		check: t.checkState, title: "Tests never finish: " + firstOf(names),
		message: fmt.Sprintf("%s exits with 0 before these tests end: %s.", code(t.Run), listed(names)),
	}}
}
