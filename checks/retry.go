package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/comments"
)

// selectAfterSeconds is how long checks must take before some of their tests are run alone.
// A quicker suite is run whole, which leaves no doubt.
const selectAfterSeconds = 3

// retryFailures reports whether the retries have finished.
func (col collector) retryFailures() bool {
	needsRetry := func(c *checkState) bool { return c.mayBeRealFailure() && c.Result != comments.Failed }
	keepPass := func(c *checkState, r *Result) {
		if r.Passed() {
			c.flaky = c.head
			c.head = r
		}
	}
	for attempt := 1; attempt <= col.policy.Sandbox.Retries && slices.ContainsFunc(col.checks, needsRetry); attempt++ {
		run := Run{Commit: col.facts.Pull.Head, Attempt: attempt}
		failsAgain := map[*checkState]bool{}
		// A test that fails alone too settles it. If none does, the other tests may be the cause.
		if only := filter(col.checks, needsRetry).failedTests(); len(only) > 0 {
			narrow := run
			narrow.Only = only
			if !col.run(narrow, needsRetry, func(c *checkState, r *Result) { failsAgain[c] = r.repeatsFailureOf(c.head) }) {
				return false
			}
		}
		if !col.run(run, func(c *checkState) bool { return needsRetry(c) && !failsAgain[c] }, keepPass) {
			return false
		}
	}
	return true
}

// mayBeRealFailure leaves out failures that another try would only repeat, slowly.
func (c *checkState) mayBeRealFailure() bool {
	if !c.failed() || !c.failureCounts || !c.judged() {
		return false
	}
	return !c.head.ranNoTest() && !c.head.environmentError().certain
}

// isWorthSelecting reports whether the checks are slow, name their tests, and leave the files as they are.
func (s suite) isWorthSelecting() bool {
	seconds := 0.0
	for _, c := range s {
		if len(c.head.Cases) == 0 || len(c.head.Rewrote) > 0 {
			return false
		}
		seconds += c.head.Seconds
	}
	return seconds > selectAfterSeconds
}

// failedTests is empty if the checks should be retried whole.
func (s suite) failedTests() (tests []TestCase) {
	const maxSelected = 20
	if !s.isWorthSelecting() {
		return nil
	}
	for _, c := range s {
		failed := withStatus(c.head.Cases, TestFailed)
		if len(failed) == 0 {
			return nil
		}
		tests = append(tests, failed[:min(len(failed), maxSelected)]...)
	}
	return tests
}

func (r *Result) repeatsFailureOf(first *Result) bool {
	again := withStatus(r.Cases, TestFailed)
	return !r.Passed() && slices.ContainsFunc(withStatus(first.Cases, TestFailed), func(test TestCase) bool {
		return slices.Contains(again, test)
	})
}

// runPastOldFailures runs a failed check again without stopping, if it may have stopped at a failure
// that the base has too. A red base excuses only the tests that fail there.
func (col collector) runPastOldFailures() bool {
	stoppedEarly := func(c *checkState) bool {
		if !c.mayBeRealFailure() || c.base == nil || c.base.Passed() || len(c.base.Cases) == 0 {
			return false
		}
		atHead := col.declared.pair(c.base.Cases, c.head.Cases)
		isMissing := func(test TestCase) bool {
			return atHead.status(test) == "" || atHead.status(test) == TestNotRun
		}
		return len(c.brokenTests) == 0 && slices.ContainsFunc(withStatus(c.base.Cases, TestPassed, TestFailed), isMissing)
	}
	return col.run(Run{Commit: col.facts.Pull.Head, KeepGoing: true}, stoppedEarly, func(c *checkState, r *Result) {
		if !r.Passed() {
			c.head = r
			col.compareWithBase(c, c.base)
		}
	})
}

// compareWithBase gives a check the base's result, and notes the tests that newly fail.
func (col collector) compareWithBase(c *checkState, base *Result) {
	c.base = base
	c.brokenTests = nil
	if len(base.Cases) == 0 {
		return
	}
	atHead := col.declared.pair(base.Cases, c.head.Cases)
	for _, test := range withStatus(base.Cases, TestPassed, TestSkipped) {
		if atHead.status(test) == TestFailed {
			c.brokenTests = append(c.brokenTests, atHead.found[test.Name])
		}
	}
	c.brokenTests = append(c.brokenTests, withStatus(atHead.fresh, TestFailed)...)
}
