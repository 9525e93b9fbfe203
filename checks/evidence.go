package checks

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/words"
)

// judgeChecks reruns the handoff's checks and the policy's, and compares the results with the claims.
func (j *judge) judgeChecks() {
	var recorded, required suite
	if current := j.verdict.Current; current != nil {
		recorded = j.permittedSuite(current)
	}
	for _, check := range j.policy.Checks {
		required = append(required, newTrial(comments.Check{Name: check.Name, Run: check.Run}, "the policy"))
	}
	gates := j.gates()
	all := slices.Concat(recorded, required, gates)
	earlier := j.earlierSuites(all)
	j.admitFork(slices.Concat(recorded, gates, slices.Concat(earlier...)), required)
	for _, s := range append([]suite{recorded, required, gates}, earlier...) {
		j.gather(s)
	}
	if j.facts.Pull.Merged {
		// Nothing runs after a merge; what was not in by then stays unknown.
		j.verdict.Pending = nil
		for _, t := range filter(all, func(t *trial) bool { return t.head == nil && t.skipped == "" }) {
			t.skipped = "the pull request was merged first"
		}
	}
	for _, t := range all {
		j.show(t)
	}
	if len(j.verdict.Pending) > 0 || j.waiting {
		return
	}
	for _, t := range all {
		j.judgeTrial(t, recorded)
	}
	for _, t := range slices.Concat(earlier...) {
		j.judgeDropped(t)
	}
	carried := filter(slices.Concat(earlier...), func(t *trial) bool { return t.dropped && t.proves() })
	j.judgeClaims(slices.Concat(all, carried))
	j.demandEvidence(slices.Concat(all, carried))
	j.verdict.Suites = passedSuites(append([]suite{recorded, required, gates}, earlier...)...)
}

func (j *judge) judgeTrial(t *trial, recorded suite) {
	switch {
	case t.skipped != "" && t.ci != "":
		f := t.finding(couldNotVerify, "Could not confirm "+brief(t.Run)+": "+t.skipped,
			fmt.Sprintf("%s was not verified, because %s.", code(t.Run), t.skipped), "Have that check run pass on this commit, or ask a maintainer to check by hand and approve.")
		if t.admitted() {
			f.level = LevelNotice
		}
		j.find(f)
	case t.skipped != "" && t.required != "" && !j.verdict.AwaitsPermit:
		j.find(t.finding(couldNotVerify, "Could not run "+brief(t.Run)+": "+t.skipped,
			fmt.Sprintf("%s is required by %s, but was not run, because %s.", code(t.Run), t.required, t.skipped), "Ask a maintainer to check it by hand and approve."))
	case t.head == nil || !t.judged || t.head.Passed() && t.purpose != shell.Verifies:
	case t.head.Passed():
		j.judgePass(t)
	case t.required == "" && t.purpose == shell.Verifies && !t.head.TimedOut && t.hollow() != "":
		j.hollowCheck(t, t.hollow())
	case t.obstacle().cause != "":
		j.couldNotRun(t)
	case j.claimedHere(t) && t.failsAlike():
		j.find(t.finding(couldNotVerify,
			"Could not confirm "+brief(t.Run)+": it fails on the base too",
			fmt.Sprintf("The handoff says that %s passed. It %s here, and fails in the same way on the base, so the cause may be our sandbox.", code(t.Run), t.failure()),
			"If it fails for you too, fix it or record it as `failed`. If it needs something that the sandbox lacks, add that under `sandbox` in the policy."))
	case j.claimedHere(t):
		count := ""
		if t.Tests != nil {
			count = fmt.Sprintf(" with %d tests", *t.Tests)
		}
		j.find(t.finding(claimRefuted,
			"Claimed "+brief(t.Run)+" passed; it fails",
			fmt.Sprintf("The handoff says that %s passed%s. At %s it %s.", code(t.Run), count, code(words.Short(j.facts.Pull.Head)), t.failure()),
			"Fix the failure and push, then post a new handoff. Make sure that every file it needs is committed."))
	case !slices.ContainsFunc(recorded, func(r *trial) bool { return r.Run == t.Run && r.Dir == t.Dir && j.refuted(r) }):
		j.checkFailed(t)
	}
}

// claimedHere reports whether the check is said to pass on the content that is now at the head.
func (j *judge) claimedHere(t *trial) bool {
	return t.Result == comments.Passed && j.describesHead(j.verdict.Current)
}

func (j *judge) refuted(t *trial) bool {
	return t.failed() && j.claimedHere(t) && t.hollow() == "" && t.obstacle().cause == "" && !t.failsAlike()
}

// admitted reports whether the handoff owns up to having no pass for a check that nothing else requires.
func (t *trial) admitted() bool {
	return t.required == "" && (t.Result == comments.Failed || t.Result == comments.NotRun)
}

func (j *judge) judgePass(t *trial) {
	if why := t.hollow(); why != "" {
		j.hollowCheck(t, why)
	} else if t.Result == comments.Passed {
		j.judgeDetails(t)
	}
	j.judgeOldTests(t)
	if rewrote := t.head.Rewrote; len(rewrote) > 0 {
		j.find(t.finding(workspaceChanged, brief(t.Run)+" rewrites "+firstOf(rewrote),
			fmt.Sprintf("%s changed the tracked %s. The next check saw the committed version.", code(t.Run), listed(rewrote)),
			"Commit what it generates, or record the command's check-only form."))
	}
	if t.flaky != nil {
		f := t.finding(flakyCheck, brief(t.Run)+" is flaky", code(t.Run)+" failed, then passed on a retry.",
			"Find what makes it unreliable. With `sandbox.retries: 0` in the policy, the first failure counts.")
		f.excerpt = t.flaky.excerpt()
		j.find(f)
	}
}

func (j *judge) couldNotRun(t *trial) {
	o := t.obstacle()
	if t.head.TimedOut {
		o.cause += " of " + j.policy.Sandbox.Timeout.String()
	}
	f := t.finding(couldNotVerify, "Could not run "+brief(t.Run)+": "+o.cause,
		fmt.Sprintf("%s could not be verified here: %s. That says nothing against the work.", code(t.Run), o.cause), o.fix)
	if t.admitted() {
		f.level = LevelNotice
	}
	j.find(f)
}

func (j *judge) checkFailed(t *trial) {
	f := t.finding(checkFailed, brief(t.Run)+" fails", fmt.Sprintf("%s %s.", code(t.Run), t.failure()), "Fix the failure and push.")
	switch {
	case t.required != "":
		f.message += " It is required by " + t.required + "."
	case t.admitted() && t.baseFailsToo():
		f.level = LevelNotice
		f.title += ", as it does on the base"
		f.message += " The handoff does not claim otherwise, and the base fails it too."
		f.fix = "Nothing is needed for this pull request."
	case t.Result == comments.Passed:
		f.message += " The handoff's pass was for earlier content."
	case t.base != nil && !t.base.Passed() && len(t.newlyFailing()) > 0:
		f.message += " The base fails too, but not in " + listed(t.newlyFailing()) + "."
	case t.base != nil && t.base.Passed():
		f.message += " It passes on the base."
	}
	j.find(f)
}

// demandEvidence blocks a handoff that left nothing to check: silence must not be the easy way through.
func (j *judge) demandEvidence(trials suite) {
	checked := slices.ContainsFunc(trials, func(t *trial) bool {
		observed, _ := t.observed()
		// A check that is not admitted, and gives no verdict, has a finding of its own.
		return t.ci != "" && !t.admitted() || (t.purpose == shell.Verifies || t.judged && t.failed()) && t.skipped == "" && (!t.admitted() || observed != CouldNotRun && t.hollow() == "")
	})
	if checked || j.verdict.Current == nil || j.explained() || j.policy.RequireHandoff == "never" {
		return
	}
	if i := slices.IndexFunc(trials, func(t *trial) bool { return t.purpose == shell.Looks && t.Result == comments.Passed }); i >= 0 && j.verdict.Current.Form == comments.FormBlock {
		j.hollowCheck(trials[i], "it only prints")
		return
	}
	j.find(finding{
		code: missingHandoff, subject: "nothing checked",
		title:   "Nothing was checked",
		message: "The handoff records no check that could be run, and the policy requires none.",
		fix:     "Post " + blockHint + ". A maintainer can also set `checks` in the policy.",
	})
}

// explained reports whether a finding already says why nothing was run.
func (j *judge) explained() bool {
	return slices.ContainsFunc(j.verdict.Findings, func(f Finding) bool {
		return f.Level != LevelNotice && (f.Code == untrustedCode.name || f.Blocks() && (f.Code == forbiddenAction.name || f.Code == needsApproval.name) && j.barredAny())
	})
}

func (j *judge) barredAny() bool {
	return slices.ContainsFunc(recordedSuite(j.verdict.Current), func(t *trial) bool { return j.barred(t, j.verdict.Current) != "" })
}

// finding describes this trial, with the end of its log.
func (t *trial) finding(c findingCode, title, message, fix string) finding {
	f := finding{code: c, subject: digest.Of(t.Run, t.Dir), title: title, message: message, fix: fix}
	if t.failed() {
		f.excerpt = t.head.excerpt()
	}
	return f
}

func (t *trial) failure() string {
	if t.ci != "" {
		return "fails in CI, as " + code(t.ci)
	}
	return t.head.failure()
}
