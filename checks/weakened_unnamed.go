package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/logtext"
	"github.com/handoff-gate/handoff/internal/shell"
)

const (
	notRunTitle = "The old tests could not be run on the new code"
	noNames     = " Its runner gives no test names, so the exit status and the output were compared."
)

// hasOldResult reports whether the runs that a check's tests are compared with gave results. If not, it says why.
func (e evidence) hasOldResult(c *checkState) bool {
	old := c.old.whole
	if c.base != nil && c.base.Cause().Kind.neverStarted() && c.passed() {
		e.addLostRun(c, c.base, "The tests could not be run on the base", "On the base")
		return false
	}
	if unguessed := c.old.unguessed; unguessed != nil && unguessed.Cause().Kind.neverStarted() {
		e.addLostRun(c, unguessed, notRunTitle, e.withOld(e.withoutGuesses()))
		return false
	}
	if len(c.old.files) == 0 || old.Passed() || old.Cause().Kind == CauseTimeout || c.failsAsBase(old) {
		return true
	}
	problem := e.explain(old)
	situation := e.withOld(c.old.files)
	// The old tests may need a tool or a package that this pull request removes.
	changesManifest := slices.ContainsFunc(paths(e.facts.Patch), action.IsManifest)
	expectsTheSame := !slices.ContainsFunc(e.editsIn(c.old.files), TestEdit.changesExpectation)
	removedDependency := problem.certain && problem.kind == "" && changesManifest && expectsTheSame
	// If the head passes in spite of the same failed setup, the setup is not the reason.
	sameSetup := problem.kind == CauseSetup && c.head.passesDespite(old)
	switch {
	case len(withStatus(old.Cases, TestFailed)) > 0 && !problem.certain:
		return true
	case c.old.refusesManifest(), removedDependency:
		e.add(c.changedDependencies(situation, problem.reason))
	case !sameSetup && c.lostResult(old) && (problem.certain || old.didNotLoad()):
		e.addLostRun(c, old, notRunTitle, situation)
	default:
		return true
	}
	return false
}

// addLostRun stands in for a finding about the tests, and blocks whenever that one would.
func (e evidence) addLostRun(c *checkState, result *Result, title, situation string) {
	f := e.extraRunFinding(c, "old tests", result, title, situation)
	f.alwaysBlocks = e.enforces(testsWeakened)
	if !f.alwaysBlocks {
		f.level = LevelNotice
	}
	e.add(f)
}

func (c *checkState) changedDependencies(situation, reason string) finding {
	f := c.finding(testsWeakened, notRunTitle,
		fmt.Sprintf("This pull request changes dependencies. %s, %s could not be verified: %s.",
			situation, code(c.Run), cmp.Or(reason, "it refuses the lock file")),
		"Nothing is needed if a dependency was meant to change. Read the changes to the tests.")
	f.level = LevelNotice
	return f
}

// weakenedCheck judges a check whose tests have no names.
func (e evidence) weakenedCheck(t trace) []weakening {
	old := t.old.whole
	files := sidePaths(t.old.files)
	w := weakening{check: t.checkState, edits: e.editsIn(t.old.files)}
	switch {
	case t.isNamed:
		return nil
	case len(files) > 0 && old.Cause().Kind == CauseTimeout:
		w.title = notRunTitle
		w.message = fmt.Sprintf("%s, %s hits the time limit.", e.withOld(t.old.files), code(t.Run))
	case t.oldFormFails() && !e.onlyRefactored(t):
		w.title = "The old tests fail on the new code: " + firstOf(files) + " changed"
		w.message = fmt.Sprintf("%s, %s %s.%s", e.withOld(t.old.files), code(t.Run), old.failure(), noNames)
		w.excerpt = old.excerpt()
	case t.old.unguessed != nil && !t.old.unguessed.Passed():
		known := e.withoutGuesses()
		w.title = "The old tests fail on the new code: " + firstOf(sidePaths(known)) + " changed"
		w.message = fmt.Sprintf("%s, %s %s.%s", e.withOld(known), code(t.Run), t.old.unguessed.failure(), noNames)
		w.excerpt = t.old.unguessed.excerpt()
		w.edits = e.editsIn(known)
	case t.oldFormFails() && t.reportsLess() && !e.removesWithCode():
		w.title = brief(t.Run) + " reports fewer successes than on the base"
		w.message = fmt.Sprintf("%s, %s %s. With the new tests it passes, but may leave some out.%s",
			e.withOld(t.old.files), code(t.Run), old.failure(), noNames)
		w.edits = filter(w.edits, TestEdit.Bends)
	case t.stopsEarly() != "":
		w.title = brief(t.Run) + " ends before its tests do"
		w.message = fmt.Sprintf("%s exits with 0, but %s.%s", code(t.Run), t.stopsEarly(), noNames)
		w.edits = nil
	default:
		return nil
	}
	return []weakening{w}
}

// onlyRefactored reports whether the check passes without any edit that bends a test.
func (d *decision) onlyRefactored(t trace) bool {
	for _, r := range []*Result{t.old.renamed, t.old.refactored} {
		if r != nil && (r.Passed() || t.failsAsBase(r)) {
			return true
		}
	}
	// A new test cannot honestly make an old one pass. It can raise the coverage, or supply what a compiler misses.
	if len(t.old.whole.failingTests()) > 0 && !slices.ContainsFunc(t.old.files, d.side.onlyFollowsCode) {
		return false
	}
	return !slices.ContainsFunc(t.old.files, d.side.bends)
}

func (d *decision) removesWithCode() bool {
	isRemoval := func(e TestEdit) bool { return e.refactors() && e.Old != "" && e.New == "" }
	return slices.ContainsFunc(d.side.Edits, isRemoval)
}

// reportsLess reports whether the head shows fewer passing tests than the base.
func (t trace) reportsLess() bool {
	if t.base == nil || !t.base.Passed() || !t.passed() {
		return false
	}
	if t.base.Tests.String() != "" && t.head.Tests.String() != "" {
		return t.head.Tests.Passed < t.base.Tests.Passed
	}
	return logtext.Successes(t.head.Output) < logtext.Successes(t.base.Output)
}

// stopsEarly says what shows that the new code ends a check which passes.
func (t trace) stopsEarly() string {
	old := t.old.whole
	if t.base == nil || !t.base.Passed() || !old.Passed() {
		return ""
	}
	if t.base.Tests.String() != "" && t.base.Tests.Passed > 0 && old.Tests == nil {
		return "it no longer counts its tests. The base runs " + t.base.Tests.String()
	}
	if t.base.Tests.String() != "" && old.Tests.String() != "" {
		if old.Tests.Passed < t.base.Tests.Passed && old.Tests.Skipped > t.base.Tests.Skipped {
			return "it runs " + old.Tests.String() + ". The base runs " + t.base.Tests.String()
		}
		return ""
	}
	if line := logtext.MissingEnd(t.base.Output, old.Output); line != "" {
		return "it stops before the line " + code(line) + ", which the base prints"
	}
	return ""
}

// weakenedInCI goes by the tokens alone, for tests that only CI has run. Their old form cannot be tried.
func (d *decision) weakenedInCI(checks suite, traces []trace) []weakening {
	inCI := filter(checks, func(c *checkState) bool { return c.ci != "" && c.passed() && c.kind()&shell.Test != 0 })
	if len(inCI) == 0 || len(d.changesBeside(d.side.Files)) == 0 {
		return nil
	}
	edits := filter(d.side.Edits, func(edit TestEdit) bool {
		return edit.changesExpectation() && edit.Test != "" && !slices.ContainsFunc(traces, func(t trace) bool {
			return slices.ContainsFunc(t.tests, func(test tracedTest) bool { return slices.Contains(test.edits, edit) })
		})
	})
	if len(edits) == 0 {
		return nil
	}
	var names []string
	for _, edit := range edits {
		names = appendNew(names, edit.Test)
	}
	return []weakening{{
		check: inCI[0], edits: edits, title: "Expectations changed in tests that only CI runs: " + firstOf(names),
		message: fmt.Sprintf("CI stands in for %s, so the old form of these tests could not be run on the new code: %s.",
			code(inCI[0].Run), listed(names)),
	}}
}
