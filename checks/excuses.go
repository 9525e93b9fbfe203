package checks

import "slices"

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
