package checks

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/shell"
)

// judgeRepositoryCheck blocks only for what is new against the base. Nobody claimed that this check passes.
func (e evidence) judgeRepositoryCheck(c *checkState) {
	switch {
	case c.skipped != "":
		if !e.verdict.AwaitsPermit && !e.facts.Pull.isOver() {
			e.add(c.notEvidence(c.skipped, "Nothing is needed if other checks cover this change."))
		}
	case c.proves():
		e.judgePass(c)
	case c.passed() || c.head.ranNoTest():
		if c.basePassesSoundly() {
			f := c.hollowFinding(c.whyHollow())
			f.message = fmt.Sprintf("The repository's check %s proves nothing any more, because %s. On the base it does.",
				code(c.Run), c.whyHollow())
			f.fix = "Restore what it checked, or ask a maintainer to approve."
			e.add(f)
		}
	case c.head.Cause().Kind.neverStarted():
		e.add(e.couldNotRun(c))
	case c.blockedByEnvironment():
		e.judgeRepositoryProblem(c)
	case c.failureIsOld():
		f := c.finding(checkFailed, brief(c.Run)+" fails, as it does on the base",
			fmt.Sprintf("The repository's check %s %s. The base fails it too.", code(c.Run), c.failure()),
			"Nothing is needed for this pull request.")
		f.level = LevelNotice
		e.add(f)
	case e.outdates(c):
		e.add(c.finding(couldNotVerify, "Could not run "+brief(c.Run)+": this pull request changes "+brief(c.own.File),
			fmt.Sprintf("The default branch's check %s no longer starts, and this pull request changes %s, "+
				"where it comes from.", code(c.Run), code(c.own.File)),
			"If the check was meant to move or go, ask a maintainer to approve. If not, make it work again."))
	default:
		e.add(e.checkFailed(c))
	}
}

func (e evidence) judgeRepositoryProblem(c *checkState) {
	problem := e.explain(c.head)
	if c.problemIsOld() {
		e.add(c.notEvidence(problem.reason, "Nothing is needed if other checks cover this change. If not: "+problem.fix))
		return
	}
	f := c.finding(couldNotVerify, "Could not run "+brief(c.Run)+": "+problem.reason,
		fmt.Sprintf("The repository's check %s could not be verified here: %s.", code(c.Run), problem.reason),
		"Find out whether this change causes it. If it does not: "+problem.fix)
	if note := e.baseProblem(c); note != "" {
		f.message += note
	} else {
		f.message += " The base does not fail in the same way, so this pull request may be the cause."
	}
	f.message += c.aboutCI
	e.add(f)
}

func (c *checkState) notEvidence(reason, fix string) finding {
	f := c.finding(couldNotVerify, "Could not run "+brief(c.Run)+": "+reason,
		fmt.Sprintf("The repository's check %s gave no result here: %s.%s", code(c.Run), reason, c.aboutCI), fix)
	f.level = LevelNotice
	return f
}

// problemIsOld reports whether the environment stops the base as it stops the head, with no test newly failing.
func (c *checkState) problemIsOld() bool {
	if c.base == nil || c.base.Passed() {
		return false
	}
	problem := c.head.environmentError()
	if problem.isRefusal() {
		return c.refusalIsOld()
	}
	sameProblem := c.base.environmentError().reason == problem.reason || (problem.kind != "" && c.baseHasSameCause())
	if !problem.certain {
		return sameProblem && len(c.newlyFailing()) == 0
	}
	// What is always missing, such as a submodule, does not excuse a test that the base passes.
	isOld := func(test string) bool { return slices.Contains(c.base.failingTests(), test) }
	return sameProblem && (problem.kind.incomplete() || all(c.head.failingTests(), isOld))
}

func (c *checkState) basePassesSoundly() bool {
	onBase := *c
	onBase.head = c.base
	return onBase.proves()
}

// outdates reports whether the pull request moves or replaces what the default branch's command needs.
func (e evidence) outdates(c *checkState) bool {
	startsNothing := c.head.didNotLoad() && cannotLoad.MatchString(c.head.tail())
	return c.ci == "" && len(c.head.failingTests()) == 0 && slices.ContainsFunc(e.facts.Patch, func(change Change) bool {
		if c.own.FromManifest() {
			return change.Path == c.own.File && change.Deleted
		}
		return change.Path == c.own.File && startsNothing
	})
}

// gaveResult reports whether the check says something about the code, for it or against it.
func (c *checkState) gaveResult() bool {
	switch {
	case c.skipped != "" || c.head == nil:
		return false
	case c.passed():
		return c.proves() && !shell.OnlyChecksDiff(c.Run)
	case c.ci != "":
		return !c.failureIsOld()
	case c.head.ranNoTest() || c.blockedByEnvironment():
		return false
	}
	// A failure that the base shares still shows that nothing else broke, if the tests ran.
	return !c.failureIsOld() || len(c.head.failingTests()) > 0
}

// newlyFails reports whether the code fails the check in a way that the base does not.
func (c *checkState) newlyFails() bool { return c.failed() && c.gaveResult() && !c.failureIsOld() }
