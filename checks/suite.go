package checks

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A trial is one check and the evidence gathered about it.
type trial struct {
	// Check is as recorded. Its Result is empty when the latest handoff does not record it.
	comments.Check
	// required says who demands the check whatever the handoff lists.
	required string
	// skipped says why the check is not run at all.
	skipped string
	// purpose tells a check from the other steps that agents list. Those are no evidence.
	purpose shell.Purpose
	// ci names the check run that stands in for running it.
	ci string
	// judged is set if its failure counts.
	judged bool
	step   Step
	// head is the deciding result at the head; base is the same command's at the merge base.
	head, base *Result
	// asClaimed is the result at the commit that the handoff was written at, if that is not the head.
	asClaimed *Result
	// flaky holds the first failure of a check that passed on a retry.
	flaky *Result
	// withoutFix is the head's tests on the base's code; oldTests is the base's oldFiles on the head's code.
	withoutFix, oldTests *Result
	oldFiles             []Change
	// earlier is set for a check of an earlier handoff, and dropped if nothing else runs it now.
	earlier, dropped bool
}

// A suite is trials that run in order in one copy, so that a build can precede a test.
type suite []*trial

func newTrial(check comments.Check, required string) *trial {
	if check.Dir = path.Clean(check.Dir); check.Dir == "." {
		check.Dir = ""
	}
	t := &trial{Check: check, required: required, purpose: shell.Verifies, step: Step{Script: check.Run, Dir: check.Dir, CountTests: check.Tests != nil}}
	if required == "" {
		t.purpose = shell.PurposeOf(check.Run)
	}
	if t.purpose == shell.Serves {
		t.skipped = "it would never exit"
	}
	t.judged = t.purpose == shell.Verifies
	return t
}

// permittedSuite lists a handoff's checks, and skips those that may not run.
func (j *judge) permittedSuite(revision *Revision) suite {
	s := recordedSuite(revision)
	for _, t := range s {
		t.skipped = cmp.Or(j.barred(t, revision), t.skipped)
	}
	return s
}

// recordedSuite lists a handoff's checks.
func recordedSuite(revision *Revision) (s suite) {
	for _, check := range revision.Handoff.Verification {
		t := newTrial(check, "")
		// A block says exactly that `cat report.txt` worked. Git's answers depend on the author's remotes.
		t.judged = t.judged || t.purpose == shell.Looks && revision.Form == comments.FormBlock && !strings.HasPrefix(t.Run, "git ")
		s = append(s, t)
	}
	return s
}

func (t *trial) label() string { return cmp.Or(t.Name, t.Run) }

func (t *trial) failed() bool { return t.head != nil && !t.head.Passed() }

// worthRepeating leaves out failures that another try would only repeat, slowly.
func (t *trial) worthRepeating() bool {
	return t.failed() && t.judged && t.earlier == t.dropped && !t.head.ranNoTest() && !obstacleTo(*t.head).certain
}

// through returns the steps up to the last trial that is wanted, since earlier steps may prepare it.
func (s suite) through(wanted func(*trial) bool) []Step {
	var steps []Step
	end := 0
	for _, t := range s {
		if steps = append(steps, t.step); wanted(t) {
			end = len(steps)
		}
	}
	return steps[:end]
}

// repeat runs the wanted trials as described by run, and hands each its result.
// It reports whether the results are in.
func (j *judge) repeat(s suite, run Run, wanted func(*trial) bool, record func(*trial, *Result)) bool {
	if run.Steps = s.through(wanted); len(run.Steps) == 0 {
		return true
	}
	results := j.await(run)
	for i := range results {
		if wanted(s[i]) {
			record(s[i], &results[i])
		}
	}
	return results != nil
}

// gather asks for the suite's first try, then retries of what failed, then the
// runs that mix the head with the base.
func (j *judge) gather(s suite) {
	for _, t := range filter(s, func(t *trial) bool { return t.skipped == "" }) {
		j.takeFromCI(t)
	}
	s = filter(s, func(t *trial) bool { return t.skipped == "" && t.ci == "" })
	pull := j.facts.Pull
	for _, t := range s {
		if pull.BaseBranch != "" && strings.Contains(t.Run, pull.BaseBranch) {
			t.step.BaseBranch, t.step.Base = pull.BaseBranch, pull.MergeBase
		}
	}
	if !j.repeat(s, Run{Commit: pull.Head}, func(*trial) bool { return true }, func(t *trial, r *Result) { t.head = r }) {
		return
	}
	unexpected := func(t *trial) bool { return t.worthRepeating() && t.Result != comments.Failed }
	keepPass := func(t *trial, r *Result) {
		if r.Passed() {
			t.flaky, t.head = t.head, r
		}
	}
	for attempt := 1; attempt <= j.policy.Sandbox.Retries; attempt++ {
		if !j.repeat(s, Run{Commit: pull.Head, Attempt: attempt}, unexpected, keepPass) {
			return
		}
	}
	recorded := func(t *trial) bool { return t.worthRepeating() && t.Result != "" }
	j.repeat(s, Run{Commit: pull.MergeBase}, recorded, func(t *trial, r *Result) { t.base = r })
	j.gatherAsClaimed(s)
	j.gatherWithoutFix(s)
	j.gatherOldTests(s)
}

// show adds the trial to the verdict's checks, under a name of its own.
func (j *judge) show(t *trial) {
	check := Check{Name: t.label(), Run: t.Run, Dir: t.Dir, Required: t.required != "", Claimed: t.Result, Result: t.head, CI: t.ci}
	if t.ci != "" {
		check.Result = nil
	}
	if check.Result != nil {
		for _, service := range j.policy.Sandbox.Services {
			check.Services = append(check.Services, cmp.Or(service.Name, service.Run))
		}
	}
	check.Observed, check.Reason = t.observed()
	checks := j.verdict.Checks
	if i := slices.IndexFunc(checks, func(c Check) bool {
		return c.Name == check.Name && c.Run == check.Run && c.Dir == check.Dir && c.Required != check.Required
	}); i >= 0 {
		// The handoff and the policy name the same check: show it once, at its worst.
		claimed := cmp.Or(check.Claimed, checks[i].Claimed)
		if checks[i].Observed == ObservedPassed {
			checks[i] = check
		}
		checks[i].Claimed, checks[i].Required = claimed, true
		return
	}
	name := check.Name
	for n := 2; slices.ContainsFunc(checks, func(c Check) bool { return c.Name == check.Name }); n++ {
		check.Name = fmt.Sprintf("%s (%d)", name, n)
	}
	j.verdict.Checks = append(checks, check)
}

func (t *trial) observed() (Observation, string) {
	switch {
	case t.skipped != "":
		return CouldNotRun, t.skipped
	case t.head == nil:
		return "", ""
	case t.head.Passed() && t.purpose == shell.Verifies:
		return ObservedPassed, t.hollow()
	case t.head.Passed():
		return ObservedPassed, ""
	}
	if !t.judged {
		return CouldNotRun, "it verifies nothing, and did not work here"
	}
	if o := t.obstacle(); o.cause != "" {
		return CouldNotRun, o.cause
	}
	return ObservedFailed, ""
}
