package checks

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/shell"
)

// isTest reports whether the check passes, and may be one that runs tests.
func (t *trial) isTest() bool {
	kind := shell.KindOf(t.Run)
	return t.proves() && t.earlier == t.dropped && (t.head.Tests != nil || kind == 0 || kind&shell.Test != 0)
}

// testSide returns the changes that decide what the suite tests, as opposed to the code under test.
func (j *judge) testSide(s suite) []Change {
	var scripts []string
	for _, t := range s {
		for _, script := range shell.Scripts(t.Run) {
			// `sh app.sh` runs the code itself; only its name says that a script is a test.
			if shell.KindOf("./"+script) != 0 || reproduction.MatchString(script) {
				scripts = append(scripts, path.Join(t.Dir, script))
			}
		}
	}
	return filter(j.facts.Patch, func(c Change) bool { return c.Test || c.Runner || slices.Contains(scripts, c.Path) })
}

var reproduction = regexp.MustCompile(`(?i)repro|check|verify|smoke|validate`)

// goneInterface is how languages with no compiler say that an old test uses something that no longer exists.
var goneInterface = regexp.MustCompile(`is not a (function|constructor)|module '[\w.]+' has no attribute`)

func (r *Result) missesInterface() bool {
	return len(r.failures()) > 0 && !slices.ContainsFunc(r.failures(), func(f TestFailure) bool { return !f.Load && !goneInterface.MatchString(f.Message) })
}

// gatherWithoutFix runs the head's tests on the base's code, where a check is said to fail there.
func (j *judge) gatherWithoutFix(s suite) {
	pull := j.facts.Pull
	run := Run{Commit: pull.MergeBase}
	if side := paths(j.testSide(s)); len(side) > 0 {
		run.Graft = Graft{From: pull.Head, Paths: side}
	}
	wanted := func(t *trial) bool { return t.FailsOnBase && t.proves() && t.Result == comments.Passed && !t.earlier }
	j.repeat(s, run, wanted, func(t *trial, r *Result) { t.withoutFix = r })
}

// gatherOldTests runs the base's tests and runner configuration on the new code.
func (j *judge) gatherOldTests(s suite) {
	side := j.testSide(s)
	// New test files stay at first, since the command may name them.
	changed := filter(side, func(c Change) bool { return !c.Added || c.Runner })
	if len(changed) == 0 {
		return
	}
	old := func(changes []Change, attempt int, wanted func(*trial) bool) bool {
		run := Run{Commit: j.facts.Pull.Head, Graft: Graft{From: j.facts.Pull.MergeBase, Paths: paths(changes)}, Attempt: attempt}
		return j.repeat(s, run, wanted, func(t *trial, r *Result) {
			if t.oldTests == nil || r.Passed() || !r.didNotLoad() {
				t.oldTests, t.oldFiles = r, changes
			}
		})
	}
	fails := func(t *trial) bool {
		return t.oldTests != nil && !t.oldTests.Passed() && !obstacleTo(*t.oldTests).certain
	}
	if !old(changed, 0, (*trial).isTest) {
		return
	}
	// A new file may clash with an old one, as after a rename, and must not excuse it.
	if len(side) > len(changed) && !old(side, 0, func(t *trial) bool { return fails(t) && t.oldTests.didNotLoad() }) {
		return
	}
	if j.policy.Sandbox.Retries > 0 {
		old(changed, 1, func(t *trial) bool { return fails(t) && !t.oldTests.didNotLoad() && len(t.oldFiles) == len(changed) })
	}
}

func (j *judge) judgeOldTests(t *trial) {
	old := t.oldTests
	if old == nil || old.Passed() {
		return
	}
	files := paths(t.oldFiles)
	// The id covers the whole patch: approving a new expectation says nothing about later code.
	f := t.finding(testsWeakened, "The old tests fail on the new code: "+firstOf(files)+" changed",
		fmt.Sprintf("%s passes only with this pull request's changes to %s. With the base's version, it %s.", code(t.Run), listed(files), old.failure()),
		"If the behaviour was meant to change, ask a maintainer to compare the old and new expectations and approve. If not, restore the tests and fix the code.")
	f.excerpt, f.diff = old.excerpt(), j.facts.TestDiff
	if old.didNotLoad() || old.missesInterface() || obstacleTo(*old).certain {
		f.level, f.title = LevelNotice, "The old tests could not be run on the new code"
		f.message = fmt.Sprintf("With the base's version of %s, %s no longer compiles or loads, so the old tests say nothing about the new code.", listed(files), code(t.Run))
		f.fix = "Nothing, if an interface was meant to change. Read the changes to the tests."
	}
	if old.TimedOut {
		f.level, f.message = "", fmt.Sprintf("With the base's version of %s, %s hits the time limit.", listed(files), code(t.Run))
	}
	j.find(f)
}
