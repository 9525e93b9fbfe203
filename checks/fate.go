package checks

import "slices"

// A fate is what became of a test that passed on the base.
type fate int

const (
	fateKept fate = iota
	// fateBroken fails at the head, which the check's own finding reports.
	fateBroken
	// fateRemoved no longer runs, and that hides no failure.
	fateRemoved
	// fateRefactored does not pass in its old form, and has only followed the code.
	fateRefactored
	fateWeakened
)

// findFates is the table in docs/tests.md.
func (d *decision) findFates(t trace) {
	passing := map[testKey]bool{}
	for _, test := range t.tests {
		if test.old == TestPassed {
			passing[test.key()] = true
			passing[testKey{path: test.Path}] = true
		}
	}
	excuses := d.excusesIn(t)
	for i, test := range t.tests {
		// A case that the code no longer gives rise to has gone with it.
		hasSiblings := passing[test.key()] && test.withoutCase() != test.TestCase
		isCase := hasSiblings || (test.Generated && passing[testKey{path: test.Path}])
		isInChangedCode := test.Generated && d.change(test.Path).Path != "" && !d.change(test.Path).Test
		wentWithCode := test.source.WithCode || (test.old == "" && (isCase || isInChangedCode))
		passesRefactored := test.renamed == TestPassed || (test.refactored == TestPassed && test.renamed != TestFailed)
		mayBeExcused := !test.isLost() && !test.isBent() && test.renamed != TestFailed
		switch {
		case test.head == TestFailed && t.passed():
			t.tests[i].fate = fateWeakened
		case test.head == TestFailed:
			t.tests[i].fate = fateBroken
		case test.isLost() && (test.old == TestPassed || passesRefactored || wentWithCode):
			t.tests[i].fate = fateRemoved
		case test.old == TestPassed:
			t.tests[i].fate = fateKept
		case passesRefactored, mayBeExcused && excuses.cover(test):
			t.tests[i].fate = fateRefactored
		default:
			t.tests[i].fate = fateWeakened
		}
	}
}

// excuses says why a test may pass at the head and not in its old form, when no edit inside it bends it.
type excuses struct {
	// shared are the edits outside a test's own code that may bend it. reverted were old in the refactored run.
	shared   []TestEdit
	reverted []SideFile
	// ofTests holds the changed files that have tests of their own.
	ofTests map[string]bool
	// isUnread is set if a file may hold any edit.
	isUnread bool
	// followsCode is set if the test side has a refactoring, and explainsLoading if it has any edit at all.
	followsCode, explainsLoading bool
}

func (d *decision) excusesIn(t trace) excuses {
	e := excuses{reverted: d.withoutRefactorings(t.old.files), ofTests: map[string]bool{}}
	isOld := func(edit TestEdit) bool {
		return slices.ContainsFunc(t.old.files, func(f SideFile) bool { return edit.isIn(f.Path) })
	}
	edits := filter(d.side.Edits, isOld)
	e.shared = filter(edits, func(edit TestEdit) bool { return edit.Bends() && edit.Test == "" })
	e.isUnread = slices.ContainsFunc(t.old.files, func(f SideFile) bool { return f.Unread })
	hasMove := slices.ContainsFunc(d.side.Tests, SourceTest.hasMoved)
	e.followsCode = hasMove || slices.ContainsFunc(edits, TestEdit.refactors)
	failsByItself := !t.old.whole.Passed() && !t.old.whole.Cause().Kind.incomplete()
	e.explainsLoading = failsByItself && (len(edits) > 0 || hasMove)
	for _, test := range t.tests {
		e.ofTests[test.Path] = true
	}
	return e
}

// sharedBy leaves out what another file of tests keeps to itself.
func (e excuses) sharedBy(test tracedTest) []TestEdit {
	return filter(e.shared, func(edit TestEdit) bool {
		return mayBeIn(test.TestCase, edit.OldPath) || !e.ofTests[edit.OldPath] || edit.Kind == EditBypasses
	})
}

// cover goes by the refactored run where that shows the test, and by the tokens where it does not.
func (e excuses) cover(test tracedTest) bool {
	wasReverted := slices.ContainsFunc(e.reverted, func(f SideFile) bool {
		return f.Path == test.Path || f.Path == test.source.OldPath
	})
	switch {
	case test.refactored != "" && test.refactored != TestNotRun && !wasReverted:
		return false
	case e.isUnread, len(e.sharedBy(test)) > 0:
		return false
	case test.old == "" || test.old == TestNotRun:
		return e.explainsLoading || test.source.hasMoved()
	}
	return test.old == TestFailed && e.followsCode
}
