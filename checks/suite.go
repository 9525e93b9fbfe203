package checks

import (
	"cmp"
	"fmt"
	"path"
	"slices"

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
	// purpose tells a check from the other steps that agents list. Those neither block nor count as evidence.
	purpose shell.Purpose
	step    Step
	// head is the deciding result at the head; base is the same command's at the merge base.
	head, base *Result
	// flaky holds the first failure of a check that passed on a retry.
	flaky *Result
}

// A suite is trials that run in order in one copy, so that a build can precede a test.
type suite []*trial

func newTrial(check comments.Check, required string) *trial {
	if check.Dir = path.Clean(check.Dir); check.Dir == "." {
		check.Dir = ""
	}
	t := &trial{Check: check, required: required, purpose: shell.Verifies, step: Step{Script: shell.Runnable(check.Run), Dir: check.Dir}}
	if required == "" {
		t.purpose = shell.PurposeOf(check.Run)
	}
	switch t.purpose {
	case shell.Looks:
		t.skipped = "it only shows something"
	case shell.Serves:
		t.skipped = "it would never exit"
	}
	return t
}

func (t *trial) failed() bool { return t.head != nil && !t.head.Passed() }

// worthRepeating leaves out failures that another try would only repeat, slowly.
func (t *trial) worthRepeating() bool {
	return t.failed() && t.purpose == shell.Verifies && !obstacleTo(*t.head).certain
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
// same commands on the base. It reports whether all of that is in.
func (j *judge) gather(s suite) bool {
	s = filter(s, func(t *trial) bool { return t.skipped == "" })
	pull := j.facts.Pull
	if !j.repeat(s, Run{Commit: pull.Head}, func(*trial) bool { return true }, func(t *trial, r *Result) { t.head = r }) {
		return false
	}
	unexpected := func(t *trial) bool { return t.worthRepeating() && t.Result != comments.Failed }
	keepPass := func(t *trial, r *Result) {
		if r.Passed() {
			t.flaky, t.head = t.head, r
		}
	}
	for attempt := 1; attempt <= j.policy.Sandbox.Retries; attempt++ {
		if !j.repeat(s, Run{Commit: pull.Head, Attempt: attempt}, unexpected, keepPass) {
			return false
		}
	}
	recorded := func(t *trial) bool { return t.worthRepeating() && t.Result != "" }
	return j.repeat(s, Run{Commit: pull.MergeBase}, recorded, func(t *trial, r *Result) { t.base = r })
}

// show adds the trial to the verdict's checks, under a name of its own.
func (j *judge) show(t *trial) {
	check := Check{Name: cmp.Or(t.Name, t.Run), Run: t.Run, Dir: t.Dir, Required: t.required != "", Claimed: t.Result, Result: t.head}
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
	case t.head.Passed():
		return ObservedPassed, ""
	}
	if t.purpose == shell.Prepares {
		return CouldNotRun, "it only prepares, and did not work here"
	}
	if o := t.obstacle(); o.cause != "" {
		return CouldNotRun, o.cause
	}
	return ObservedFailed, ""
}
