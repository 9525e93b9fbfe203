package checks

import "slices"

// A trace follows one check's tests from the base, through their old form on the new code, to the head.
type trace struct {
	*checkState
	// isNamed is set if a run gave the names of the tests. If not, there are no tests.
	isNamed bool
	// tests passed on the base. added are the head's tests that the base lacks.
	tests []tracedTest
	added []TestCase
}

// A tracedTest is a test that passed on the base.
type tracedTest struct {
	TestCase
	source SourceTest
	// edits are those inside it.
	edits []TestEdit
	// These are empty for a run that does not have the test. In the refactored run, no edit that bends it is left.
	head, old, refactored TestStatus
	// renamed is empty too if that run leaves a doubt: the test needs more than renames, or a product file was old.
	renamed TestStatus
	fate    fate
}

func (t tracedTest) isBent() bool { return slices.ContainsFunc(t.edits, TestEdit.Bends) }

// isLost reports whether the head has no verdict of it.
func (t tracedTest) isLost() bool { return t.head != TestPassed && t.head != TestFailed }

func (t trace) testsThat(became fate) []tracedTest {
	return filter(t.tests, func(test tracedTest) bool { return test.fate == became })
}

func (d *decision) trace(c *checkState) trace {
	base := d.baseTests(c)
	t := trace{checkState: c, isNamed: len(base) > 0}
	atHead := d.declared.pair(base, c.head.Cases)
	t.added = atHead.fresh
	// The old form has the old titles.
	inRun := func(r *Result, declared declaredTests) pairing {
		if r == nil {
			return pairing{}
		}
		return declared.pair(base, r.Cases)
	}
	old := inRun(c.old.whole, declaredTests{})
	if c.old.whole == c.head {
		old = atHead
	}
	retried := inRun(c.old.retry, declaredTests{})
	unguessed := inRun(c.old.unguessed, declaredTests{})
	refactored := inRun(c.old.refactored, d.declared)
	renamed := inRun(c.old.renamed, declaredTests{})
	needsMore := func(e TestEdit) bool { return e.refactors() && !e.IsRename }
	allNeedMore := slices.ContainsFunc(d.side.Edits, func(e TestEdit) bool { return e.Test == "" && needsMore(e) })
	hasGuess := slices.ContainsFunc(c.old.files, func(f SideFile) bool { return f.Guessed })
	unowned := d.unownedEdits(base)
	for _, test := range withStatus(base, TestPassed) {
		traced := tracedTest{
			TestCase: test, source: d.declared.sourceOf(test), edits: d.declared.editsOf(test),
			head: atHead.status(test), old: old.status(test), refactored: refactored.status(test),
		}
		if test.Generated {
			traced.edits = filter(unowned, func(e TestEdit) bool { return mayBeIn(test, e.OldPath) })
		}
		traced.renamed = renamed.status(test)
		mayNeedMore := allNeedMore || slices.ContainsFunc(traced.edits, needsMore)
		mayBeMasked := hasGuess && traced.isBent()
		if (traced.renamed == TestFailed && mayNeedMore) || (traced.renamed == TestPassed && mayBeMasked) {
			traced.renamed = ""
		}
		switch {
		case len(c.old.only) > 0 && !slices.Contains(c.old.only, TestCase{Path: test.Path}):
			traced.old = traced.head
		case unguessed.status(test) == TestFailed && traced.isBent():
			traced.old = TestFailed
		case retried.status(test) == TestPassed:
			traced.old = TestPassed
		}
		t.tests = append(t.tests, traced)
	}
	if c.old.whole != nil {
		d.findFates(t)
	}
	return t
}

// baseTests takes the old run's word for them, if the base could not run the check.
func (d *decision) baseTests(c *checkState) []TestCase {
	if c.base != nil && len(c.base.Cases) > 0 {
		return c.base.Cases
	}
	if len(c.old.files) == 0 {
		return nil
	}
	var tests []TestCase
	for _, test := range withStatus(c.old.whole.Cases, TestPassed, TestFailed) {
		if !d.change(test.Path).Added {
			test.Status = TestPassed
			tests = append(tests, test)
		}
	}
	return tests
}

// unownedEdits are inside tests whose titles no run has, as when a title is computed.
func (d *decision) unownedEdits(base []TestCase) []TestEdit {
	isTitle := map[string]bool{}
	for _, test := range base {
		isTitle[test.Title] = true
	}
	return filter(d.side.Edits, func(e TestEdit) bool { return e.Test != "" && !isTitle[e.Test] })
}

// mayBeRefactored reports whether a run with the refactorings could excuse something.
func (t trace) mayBeRefactored() bool {
	if !t.isNamed {
		return t.oldFormFails() && (t.old.renamed == nil || !t.old.renamed.Passed())
	}
	return slices.ContainsFunc(t.tests, func(test tracedTest) bool {
		isSettled := test.renamed == TestPassed || test.renamed == TestFailed
		return !isSettled && (test.fate == fateRefactored || test.fate == fateWeakened)
	})
}

// oldFormFails reports whether the old test side fails the check, and not just as the base does.
func (t trace) oldFormFails() bool {
	old := t.old.whole
	if len(t.old.files) == 0 || old.Passed() || (t.old.retry != nil && t.old.retry.Passed()) {
		return false
	}
	return !t.failsAsBase(old)
}

func (c *checkState) failsAsBase(r *Result) bool {
	other := checkState{Check: c.Check, base: c.base, head: r}
	return other.failureIsOld()
}

// failsBesideTests reports whether the old test side fails the check, though no test of it is weakened.
func (t trace) failsBesideTests() bool {
	return t.isNamed && t.oldFormFails() && len(t.testsThat(fateWeakened)) == 0
}
