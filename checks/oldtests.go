package checks

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/shell"
)

// mayRunTests reports whether the check passes, and may be one that runs tests.
func (c *checkState) mayRunTests() bool {
	kind := shell.KindOf(c.Run)
	return c.judged() && c.proves() && (c.head.Tests != nil || kind == 0 || kind&shell.Test != 0)
}

var testScriptName = regexp.MustCompile(`(?i)repro|check|verify|smoke|validate`)

// testSide returns the changes that decide what the suite tests, as opposed to the code under test.
func (col collector) testSide() []Change {
	var scripts []string
	for _, c := range col.checks {
		for _, script := range shell.Scripts(c.Run) {
			// `sh app.sh` runs the code itself; only its name says that a script is a test.
			if shell.KindOf("./"+script) != 0 || testScriptName.MatchString(script) {
				scripts = append(scripts, path.Join(c.Dir, script))
			}
		}
	}
	return filter(col.facts.Patch, func(c Change) bool {
		return c.Test || c.Runner || slices.Contains(scripts, c.Path)
	})
}

// runOldTests runs the base's tests and runner configuration on the new code.
func (col collector) runOldTests() {
	side := col.testSide()
	// New test files stay at first, since the command may name them.
	changed := filter(side, func(c Change) bool { return !c.Added || c.Runner })
	if len(changed) == 0 || !col.runWithOld(changed, 0, (*checkState).mayRunTests) {
		return
	}
	fails := func(c *checkState) bool {
		return c.oldTests != nil && !c.oldTests.Passed() && !c.oldTests.environmentError().certain
	}
	// A new file may clash with an old one, as after a rename, or be a snapshot that no old test uses.
	// That must neither excuse nor accuse the old tests.
	noTestFails := func(c *checkState) bool {
		return fails(c) && (c.oldTests.didNotLoad() || (c.oldTests.Tests != nil && len(c.oldTests.failures()) == 0))
	}
	if len(side) > len(changed) && !col.runWithOld(side, 0, noTestFails) {
		return
	}
	// An old manifest may not install beside the new lock file. That must not excuse the old tests either.
	withoutManifests := filter(changed, func(c Change) bool { return !isManifest(c) })
	if len(withoutManifests) > 0 && !col.runWithOld(withoutManifests, 0, (*checkState).oldManifestFails) {
		return
	}
	if col.policy.Sandbox.Retries > 0 {
		col.runWithOld(changed, 1, func(c *checkState) bool {
			return fails(c) && !c.oldTests.didNotLoad() && len(c.oldFiles) == len(changed)
		})
	}
}

// runWithOld runs the wanted checks at the head, with some files as the base has them.
func (col collector) runWithOld(files []Change, attempt int, wanted func(*checkState) bool) bool {
	pull := col.facts.Pull
	run := Run{Commit: pull.Head, Graft: Graft{From: pull.MergeBase, Paths: paths(files)}, Attempt: attempt}
	return col.run(run, wanted, func(c *checkState, r *Result) {
		switch {
		case c.oldTests == nil || r.Passed():
		case attempt > 0:
			return // only a pass takes back a failure
		case r.didNotLoad() && r.Cause() == Cause{}:
			return // it says no more than the first run
		}
		c.oldTests = r
		c.oldFiles = files
	})
}

func isManifest(c Change) bool { return covers(action.Action{Kind: action.ChangeDependencies}, c) }

func (c *checkState) oldManifestFails() bool {
	if c.oldTests == nil || !slices.ContainsFunc(c.oldFiles, isManifest) {
		return false
	}
	problem := c.oldTests.environmentError()
	return (problem.kind == CauseSetup && problem.certain) || staleLock.MatchString(c.oldTests.Output)
}

// removedInterface is how languages with no compiler say that an old test uses something that no longer exists.
var removedInterface = regexp.MustCompile(`is not a (function|constructor)|module '[\w.]+' has no attribute`)

func (r *Result) usesRemovedInterface() bool {
	return len(r.failures()) > 0 && all(r.failures(), func(f TestFailure) bool {
		return f.Load || removedInterface.MatchString(f.Message)
	})
}

func (e evidence) judgeOldTests(c *checkState) {
	old := c.oldTests
	if old == nil || old.Passed() {
		return
	}
	const notRunTitle = "The old tests could not be run on the new code"
	files := paths(c.oldFiles)
	situation := "With the base's version of " + listed(files)
	// The id covers the whole patch: approving a new expectation says nothing about later code.
	f := c.finding(testsWeakened, "The old tests fail on the new code: "+firstOf(files)+" changed",
		fmt.Sprintf("%s passes only with this pull request's changes to %s. With the base's version, it %s.",
			code(c.Run), listed(files), old.failure()),
		"If the behaviour was meant to change, ask a maintainer to compare the old and new expectations and approve. "+
			"If not, restore the tests and fix the code.")
	f.excerpt = old.excerpt()
	excuse := func(message string) {
		f.level = LevelNotice
		f.title = notRunTitle
		f.message = message
		f.fix = "Nothing is needed if an interface or a dependency was meant to change. Read the changes to the tests."
	}

	problem := e.explain(old)
	doesNotLoad := old.didNotLoad() || old.usesRemovedInterface()
	// The old tests may need a tool or a package that this pull request removes.
	removedDependency := problem.certain && problem.kind == "" && slices.ContainsFunc(e.facts.Patch, isManifest)
	// If the head passes in spite of the same failed setup, the setup is not the reason.
	sameSetup := problem.kind == CauseSetup && c.head.passesDespite(old)
	switch {
	case problem.kind == CauseTimeout:
		f.title = notRunTitle
		f.message = fmt.Sprintf("%s, %s hits the time limit.", situation, code(c.Run))
	case removedDependency || c.oldManifestFails():
		excuse(fmt.Sprintf("This pull request changes dependencies. %s, %s could not be verified: %s.",
			situation, code(c.Run), cmp.Or(problem.reason, "it refuses the lock file")))
	case !sameSetup && c.lostResult(old) && (problem.certain || doesNotLoad):
		f = e.extraRunFinding(c, "old tests", old, notRunTitle, situation)
		// This stands in for a finding about the tests, and blocks whenever that one would.
		f.alwaysBlocks = e.enforces(testsWeakened)
		if !f.alwaysBlocks {
			f.level = LevelNotice
		}
	case doesNotLoad:
		excuse(fmt.Sprintf("%s, %s no longer compiles or loads, so the old tests say nothing about the new code.",
			situation, code(c.Run)))
	}
	f.diff = e.facts.TestDiff
	e.add(f)
}
