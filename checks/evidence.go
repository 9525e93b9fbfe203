package checks

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/words"
)

// evidence turns the results of checks into findings.
type evidence struct {
	*decision
	// recorded are the latest handoff's checks. current has the required and the repository's own too.
	recorded, current suite
}

// judgeChecks runs the checks of the handoff, and the policy's or else the repository's own.
// It compares the results with the claims.
func judgeChecks(d *decision, rules authority) {
	e := evidence{decision: d}
	if d.verdict.Current != nil {
		e.recorded = rules.permittedSuite(d.verdict.Current)
	}
	d.claims = parseClaims(d.verdict.Current)
	d.describe(e.recorded)
	required := policySuite(d, e.recorded)
	gates := rules.gates()
	current := slices.Concat(e.recorded, required, gates)
	earlierLists := earlierSuites(rules, current)
	earlier := slices.Concat(earlierLists...)
	requirePermit(d, slices.Concat(e.recorded, gates, earlier), required)
	own := selectChecks(d, e.recorded)

	suites := append([]suite{e.recorded.prepared(), required, gates}, earlierLists...)
	suites = append(suites, own.checks.apart()...)
	d.countIfClaimed(slices.Concat(current, own.checks))
	collectOrAskCI(d, suites)
	if !d.unfinished() {
		added := own.addFallbacks()
		d.countIfClaimed(added)
		fallbacks := added.apart()
		collectOrAskCI(d, fallbacks)
		suites = append(suites, fallbacks...)
	}
	current = append(current, own.checks...)
	if d.facts.Pull.isOver() {
		d.verdict.Pending = nil
	}
	for _, c := range current {
		if d.facts.Pull.isOver() && c.head == nil && c.skipped == "" {
			c.skipped = "the pull request was merged first"
		}
		d.show(c)
	}
	if d.unfinished() {
		return
	}

	e.current = current
	for _, c := range current {
		e.judge(c)
	}
	counted := current
	for _, c := range earlier {
		if e.judgeDropped(c) {
			counted = append(counted, c)
		}
	}
	e.judgeTests(counted)
	if !e.judgeProbes(suites) {
		return
	}
	claimJudge{evidence: e, own: own, checks: counted}.judgeAll()
	e.requireSome(counted, rules)
	d.verdict.Suites = passedSuites(suites)
}

func (e evidence) judge(c *checkState) {
	switch {
	case c.source == SourceRepository:
		e.judgeRepositoryCheck(c)
	case c.skipped != "":
		e.judgeSkipped(c)
	case c.passed() && c.verifies():
		e.judgePass(c)
	case c.failed() && c.failureCounts:
		e.judgeFailure(c)
	case c.failed() && c.isClaimedInstall():
		e.judgeFailedInstall(c)
	}
}

func (e evidence) judgeSkipped(c *checkState) {
	switch {
	case c.ci != "":
		f := c.finding(couldNotVerify, "Could not confirm "+brief(c.Run)+": "+c.skipped,
			fmt.Sprintf("%s was not verified, because %s.", code(c.Run), c.skipped),
			"Have that check run pass on this commit, or ask a maintainer to check by hand and approve.")
		if c.admitted() {
			f.level = LevelNotice
		}
		e.add(f)
	case c.requiredBy != "" && !e.verdict.AwaitsPermit:
		e.add(c.finding(couldNotVerify, "Could not run "+brief(c.Run)+": "+c.skipped,
			fmt.Sprintf("%s is required by %s, but was not run, because %s.", code(c.Run), c.requiredBy, c.skipped),
			"Ask a maintainer to check it by hand and approve."))
	}
}

func (e evidence) judgePass(c *checkState) {
	if why := c.whyHollow(); why != "" {
		f := c.hollowFinding(why)
		if settings := e.bentSettings(c); len(settings) > 0 {
			f.message = fmt.Sprintf("%s is no evidence, because %s. This pull request changes %s, which may be the cause.",
				code(c.Run), why, listed(sidePaths(settings)))
			f.diff = diffOf(e.editsIn(settings))
		}
		e.add(f)
	} else if c.Result == comments.Passed && c.ci == "" {
		e.judgeDetails(c)
	}
	if rewrote := c.head.Rewrote; len(rewrote) > 0 {
		e.add(c.finding(workspaceChanged, brief(c.Run)+" rewrites "+firstOf(rewrote),
			code(c.Run)+" changed the tracked "+listed(rewrote)+". The next check saw the committed version.",
			"Commit what it generates, or record the command's check-only form."))
	}
	if c.flaky != nil {
		f := c.finding(flakyCheck, brief(c.Run)+" is flaky", code(c.Run)+" failed, then passed on a retry.",
			"Find what makes it unreliable. With `sandbox.retries: 0` in the policy, the first failure counts.")
		f.excerpt = c.flaky.excerpt()
		e.add(f)
	}
}

func (e evidence) judgeFailure(c *checkState) {
	ranToEnd := !c.head.Cause().Kind.incomplete()
	sameIsRefuted := func(other *checkState) bool { return isSameCommand(other.Run, other.Dir, c) && e.refuted(other) }
	switch {
	case ranToEnd && c.requiredBy == "" && c.verifies() && c.whyHollow() != "":
		e.add(c.hollowFinding(c.whyHollow()))
	case c.blockedByEnvironment():
		e.add(e.couldNotRun(c))
	case c.mayBeOtherFailure:
		e.add(e.checkFailed(c))
	case e.claimedAtHead(c) && c.ci == "" && c.failsLikeBase():
		e.add(e.failsOnBaseToo(c))
	case e.claimedAtHead(c):
		count := ""
		if c.Tests != nil {
			count = fmt.Sprintf(" with %d tests", *c.Tests)
		}
		e.add(c.finding(claimRefuted, "Claimed "+brief(c.Run)+" passed; it fails",
			fmt.Sprintf("The handoff says that %s passed%s. At %s it %s.%s",
				code(c.Run), count, code(words.Short(e.facts.Pull.Head)), c.failure(), e.baseProblem(c)),
			"Fix the failure and push, then write a new handoff. Make sure that every file it needs is committed."))
	case !slices.ContainsFunc(e.recorded, sameIsRefuted):
		e.add(e.checkFailed(c))
	}
}

func (e evidence) failsOnBaseToo(c *checkState) finding {
	place := "our sandbox"
	remedy := "If it needs something that the sandbox lacks, a maintainer can add that under `sandbox` in the policy."
	if e.facts.InJob {
		place = "the job's setup"
		remedy = "If it needs something that the job lacks, a maintainer can add a step for that before Handoff's."
	}
	return c.finding(couldNotVerify, "Could not confirm "+brief(c.Run)+": it fails on the base too",
		fmt.Sprintf("The handoff says that %s passed. It %s here, and fails in the same way on the base, "+
			"so the cause may be %s.%s", code(c.Run), c.failure(), place, c.aboutCI),
		"If it fails for you too, fix it or record it as `failed`. "+remedy)
}

// claimedAtHead reports whether the check is said to pass on the content that is now at the head.
func (e evidence) claimedAtHead(c *checkState) bool {
	return c.Result == comments.Passed && e.history.describesHead(e.verdict.Current)
}

func (e evidence) refuted(c *checkState) bool {
	if !c.failed() || !e.claimedAtHead(c) || c.mayBeOtherFailure {
		return false
	}
	if !c.failureCounts {
		return c.refusesLockFile()
	}
	return c.whyHollow() == "" && !c.blockedByEnvironment() && (c.ci != "" || !c.failsLikeBase())
}

func (e evidence) couldNotRun(c *checkState) finding {
	problem := e.explain(c.head)
	f := c.finding(couldNotVerify, "Could not run "+brief(c.Run)+": "+problem.reason,
		fmt.Sprintf("%s could not be verified here: %s.%s", code(c.Run), problem.reason, c.aboutCI), problem.fix)
	if c.excusedOnlyByBase() && !c.baseHasSameCause() {
		if note := e.baseProblem(c); note != "" {
			f.message += note
		} else if c.base != nil {
			f.message += " That does not happen on the base, so this pull request may be the cause."
			f.fix = "Find out whether this change causes it. If it does not: " + f.fix
		}
		return f
	}
	f.message += " That says nothing against the work."
	// A check that never started might have failed. Trouble on our side must not lower that to a notice.
	f.alwaysBlocks = problem.kind.neverStarted()
	if c.admitted() && !f.alwaysBlocks {
		f.level = LevelNotice
	}
	return f
}

// baseProblem is a sentence on why the check could not be compared with the base, or is empty.
func (e evidence) baseProblem(c *checkState) string {
	if c.base == nil || !c.base.Cause().Kind.incomplete() {
		return ""
	}
	return " It could not be compared with the base, where " + e.explain(c.base).reason + "."
}

// extraRunFinding reports that a run beside the check's own gave no result. The task tells it from other findings.
func (e evidence) extraRunFinding(c *checkState, task string, result *Result, title, situation string) finding {
	problem := e.explain(result)
	f := c.finding(couldNotVerify, title+": "+problem.reason,
		fmt.Sprintf("%s, %s could not be verified: %s.", situation, code(c.Run), problem.reason), problem.fix)
	f.subject += task
	f.excerpt = result.excerpt()
	f.alwaysBlocks = problem.kind.neverStarted()
	return f
}

func (e evidence) checkFailed(c *checkState) finding {
	f := c.finding(checkFailed, brief(c.Run)+" fails", code(c.Run)+" "+c.failure()+".", "Fix the failure and push.")
	switch {
	case c.requiredBy != "":
		f.message += " It is required by " + c.requiredBy + "."
	case c.admitted() && c.failureIsOld():
		f.level = LevelNotice
		f.title += ", as it does on the base"
		f.message += " The handoff does not claim otherwise, and the base fails it too."
		f.fix = "Nothing is needed for this pull request."
	case c.mayBeOtherFailure:
	case c.Result == comments.Passed:
		f.message += " The handoff's pass was for earlier content."
	case c.base == nil || e.baseProblem(c) != "":
		f.message += e.baseProblem(c)
	case c.base.Passed():
		f.message += " It passes on the base."
	case len(c.newlyFailing()) > 0:
		f.message += " The base fails too, but not in " + listed(c.newlyFailing()) + "."
	case c.newComplaint() != "":
		f.message += " The base fails too. No test is named, so the output was compared: the base does not print " +
			code(c.newComplaint()) + "."
	}
	if (claimJudge{evidence: e, checks: e.current}).callsOld(c) {
		f.title = "Claimed the failure is already on the base; it is new: " + f.title
	}
	return f
}
