package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/shell"
)

// oldRuns are a check's results on the head's code, with some of the base's test side.
type oldRuns struct {
	// whole has the base's version of files. It has run only the tests in only, if there are any.
	whole *Result
	files []SideFile
	only  []TestCase
	// retry repeats it.
	retry *Result
	// renamed is the same with the code's renames, and so shows what the old tests make of the new code.
	renamed *Result
	// refactored keeps the head's version of the files that only follow the code.
	refactored *Result
	// unguessed keeps the files that may be product code.
	unguessed *Result
	// settings has the base's settings and nothing else.
	settings *Result
}

// mayRunTests reports whether the check passes, and may be one that runs tests.
func (c *checkState) mayRunTests() bool { return c.judged() && c.proves() && c.mayBeTests() }

func (c *checkState) mayBeTests() bool {
	return c.kind() == 0 || c.kind()&shell.Test != 0 || len(c.head.Cases) > 0
}

// comparesTests reports whether the check's tests are followed from the base.
func (col collector) comparesTests(c *checkState) bool {
	if !c.judged() || !c.verifies() || c.head == nil || len(col.codeChanges()) == 0 {
		return false
	}
	isOfTests := c.kind()&shell.Test != 0 || len(c.head.Cases) > 0 || (c.kind() == 0 && c.source == SourcePolicy)
	// An unknown runner names no test on the base either. Its output is compared only for a reason.
	isKnown := c.head.Tests != nil || len(c.head.Cases)+len(c.command().Tools)+len(shell.Tools(c.Run)) > 0
	hasReason := isKnown || len(col.side.Files) > 0 || col.side.AddsExit
	return isOfTests && hasReason && (c.proves() || (c.mayBeRealFailure() && len(c.head.Cases) > 0))
}

// mayHideTests reports whether the check stands in nobody's way, so that a lost test in it would go unseen.
func (c *checkState) mayHideTests() bool {
	isExcused := c.judged() && c.verifies() && c.ci == "" && c.hasOnlyOldFailures()
	return c.mayRunTests() || (isExcused && c.mayBeTests())
}

// runOldTests runs the base's test side on the new code. Further runs find out why a test does not pass there.
func (col collector) runOldTests() {
	if !col.runWholeOldSide() || !col.runRenamed() {
		return
	}
	col.runRefactored()
	col.runUnguessed()
	if col.policy.Sandbox.Retries == 0 {
		return
	}
	retry := func(c *checkState) Run {
		run := col.oldRun(c.old.files)
		run.Attempt = 1
		return run
	}
	col.runEach(col.mayFailByChance, retry, func(c *checkState, r *Result) { c.old.retry = r })
}

// runEach is run for checks that may each need another run. Those that need the same one share it.
func (col collector) runEach(
	wanted func(*checkState) bool, runFor func(*checkState) Run, record func(*checkState, *Result),
) (finished bool) {
	keys := map[*checkState]string{}
	chosen := filter(col.checks, wanted)
	for _, c := range chosen {
		keys[c] = runFor(c).Key()
	}
	finished = true
	for _, c := range chosen {
		sharesRun := func(other *checkState) bool { return keys[other] == keys[c] }
		finished = col.run(runFor(c), sharesRun, record) && finished
	}
	return finished
}

func (col collector) oldRun(files []SideFile) Run {
	return Run{Commit: col.facts.Pull.Head, Graft: col.graft(col.facts.Pull.MergeBase, files)}
}

// runWholeOldSide reports whether each check has the result that says most about its old tests.
func (col collector) runWholeOldSide() bool {
	side := col.side.Files
	wanted := (*checkState).mayHideTests
	if !col.runWhole(side, col.selectTests(filter(col.checks, wanted)), wanted) {
		return false
	}
	if !col.runWhole(side, nil, col.selectionMissed) {
		return false
	}
	// The old settings may not fit the new code or lock file, and the command may name a new file.
	// That must not excuse the old tests.
	existing := filter(side, func(f SideFile) bool { return f.Role != SideSettings && !col.change(f.Path).Added })
	if len(existing) == len(side) {
		return true
	}
	return col.runWhole(existing, nil, func(c *checkState) bool {
		// With nothing else to run, and no names to follow, the refusal is all that there is to report.
		isLastWord := len(existing) == 0 && len(c.head.Cases) == 0 && c.old.refusesManifest()
		return col.couldNotStartOld(c) && !isLastWord
	})
}

// runWhole makes no run whose tree is, in effect, the head or the base.
func (col collector) runWhole(files []SideFile, only []TestCase, wanted func(*checkState) bool) bool {
	run := col.oldRun(files)
	run.Only = only
	record := func(c *checkState, r *Result) { c.old = oldRuns{whole: r, files: files, only: only} }
	switch {
	case run.Graft.From == "", only != nil && len(only) == 0:
		for _, c := range filter(col.checks, wanted) {
			c.old = oldRuns{whole: c.head}
		}
		return true
	case len(col.changesBeside(files)) == 0:
		only = nil
		run = Run{Commit: col.facts.Pull.MergeBase}
	}
	return col.run(run, wanted, record)
}

// selectTests lists the tests that the test side's changes can affect. It is nil if any test may be one.
func (col collector) selectTests(checks suite) []TestCase {
	if !checks.isWorthSelecting() || !all(col.side.Files, func(f SideFile) bool { return f.Isolated }) {
		return nil
	}
	only := []TestCase{}
	for _, c := range checks {
		if c.base == nil || len(c.base.Cases) == 0 {
			return nil
		}
		atHead := col.declared.pair(c.base.Cases, c.head.Cases)
		for _, test := range withStatus(c.base.Cases, TestPassed) {
			isChanged := slices.ContainsFunc(col.side.Files, func(f SideFile) bool { return holds(test, f.Path) })
			if test.Path == "" {
				return nil
			}
			if isChanged || atHead.status(test) != TestPassed {
				only = appendNew(only, TestCase{Path: test.Path})
			}
		}
	}
	return only
}

// selectionMissed reports whether a selected test did not run, and the run shows no reason for that.
func (col collector) selectionMissed(c *checkState) bool {
	if len(c.old.only) == 0 || len(c.old.whole.failures()) > 0 {
		return false
	}
	return slices.ContainsFunc(col.trace(c).tests, func(t tracedTest) bool { return t.old == "" })
}

func (col collector) couldNotStartOld(c *checkState) bool {
	old := c.old.whole
	if len(c.old.files) == 0 || old.Passed() || old.Cause().Kind.incomplete() {
		return false
	}
	hasOldSettings := slices.ContainsFunc(c.old.files, func(f SideFile) bool { return f.Role == SideSettings })
	isNewCommand := c.base == nil || c.base.didNotLoad()
	return c.old.refusesManifest() || (old.didNotLoad() && (hasOldSettings || isNewCommand))
}

func (o oldRuns) refusesManifest() bool { return len(o.files) > 0 && o.whole.refusesManifest(o.files) }

// refusesManifest reports whether the base's manifest does not install beside the new lock file.
func (r *Result) refusesManifest(files []SideFile) bool {
	if !slices.ContainsFunc(sidePaths(files), action.IsManifest) {
		return false
	}
	problem := r.environmentError()
	lacksPackage := problem.certain && (problem.kind == CauseSetup || problem.kind == "")
	return lacksPackage || staleLock.MatchString(r.Output)
}

// isInDoubt reports whether some old test does not pass, and a refactoring may be the reason.
func (col collector) isInDoubt(c *checkState) bool {
	return len(c.old.files) > 0 && !c.old.whole.Cause().Kind.incomplete() && col.trace(c).mayBeRefactored()
}

// runRenamed reports whether the old tests have been run with the code's new names, where that is needed.
func (col collector) runRenamed() bool {
	renamed := func(c *checkState) Run {
		run := col.oldRun(c.old.files)
		run.Only = c.old.only
		run.Graft.Renames = filter(col.side.Renames, func(r Replacement) bool {
			return slices.Contains(run.Graft.Paths, r.Path) || slices.Contains(run.Graft.Parts, r.Path)
		})
		return run
	}
	wanted := func(c *checkState) bool { return len(renamed(c).Graft.Renames) > 0 && col.isInDoubt(c) }
	return col.runEach(wanted, renamed, func(c *checkState, r *Result) { c.old.renamed = r })
}

// runRefactored shows whether the files that only follow the code make the old tests pass.
func (col collector) runRefactored() {
	if !slices.ContainsFunc(col.side.Files, col.side.onlyFollowsCode) {
		return
	}
	refactored := func(c *checkState) Run { return col.oldRun(col.withoutRefactorings(c.old.files)) }
	isHead := func(c *checkState) bool { return refactored(c).Graft.From == "" }
	needsRun := func(c *checkState) bool { return !isHead(c) && col.isInDoubt(c) }
	for _, c := range filter(filter(col.checks, isHead), col.isInDoubt) {
		c.old.refactored = c.head
	}
	col.runEach(needsRun, refactored, func(c *checkState, r *Result) { c.old.refactored = r })
}

// withoutRefactorings keeps the files that may bend a test. New tests may, by what they do to the code.
func (d *decision) withoutRefactorings(files []SideFile) []SideFile {
	return filter(files, func(f SideFile) bool {
		return d.side.bends(f) || (d.side.addsTests(f) && !d.side.onlyFollowsCode(f))
	})
}

// runUnguessed makes sure that an old test did not pass only because a product file was old too.
func (col collector) runUnguessed() {
	known := col.withoutGuesses()
	if len(known) == len(col.side.Files) || !slices.ContainsFunc(known, col.side.bends) {
		return
	}
	mayBeMasked := func(c *checkState) bool {
		if c.old.whole == nil {
			return false
		}
		trace := col.trace(c)
		if !trace.isNamed {
			return c.old.whole.Passed()
		}
		return slices.ContainsFunc(trace.tests, func(t tracedTest) bool { return t.old == TestPassed && t.isBent() })
	}
	col.run(col.oldRun(known), mayBeMasked, func(c *checkState, r *Result) { c.old.unguessed = r })
}

func (d *decision) withoutGuesses() []SideFile {
	return filter(d.side.Files, func(f SideFile) bool { return !f.Guessed || d.change(f.Path).Deleted })
}

// mayFailByChance reports whether the old tests failed, and no edit of their own accounts for that.
func (col collector) mayFailByChance(c *checkState) bool {
	old := c.old.whole
	if len(c.old.files) == 0 || old.Passed() || old.environmentError().certain || c.old.renamed != nil {
		return false
	}
	trace := col.trace(c)
	if !trace.isNamed {
		return !old.didNotLoad() && trace.oldFormFails()
	}
	return slices.ContainsFunc(trace.tests, func(t tracedTest) bool {
		return t.fate == fateWeakened && t.old == TestFailed && t.head == TestPassed && !t.isBent()
	})
}
