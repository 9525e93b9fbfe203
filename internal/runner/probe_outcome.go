package runner

import (
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// A probeOutcome is what a probeCommand did.
type probeOutcome struct {
	checks.Result
	hits []lang.Hit
	// longestWait is the longest time between two records of tests.
	longestWait time.Duration
}

func (o probeOutcome) withStatus(statuses ...checks.TestStatus) []checks.TestCase {
	return slices.DeleteFunc(slices.Clone(o.Cases), func(c checks.TestCase) bool { return !slices.Contains(statuses, c.Status) })
}

// verdicts counts the tests that passed or failed.
func (o probeOutcome) verdicts() int {
	if len(o.Cases) == 0 && o.Tests != nil {
		return o.Tests.Passed + o.Tests.Failed
	}
	return len(o.withStatus(checks.TestPassed, checks.TestFailed))
}

func (o probeOutcome) failuresAmong(tests []checks.TestCase) []checks.TestCase {
	failed := map[string]bool{}
	for _, test := range o.withStatus(checks.TestFailed) {
		failed[test.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test checks.TestCase) bool { return !failed[test.Name] })
}

// hasPassed goes by the tests where it can, since a threshold for coverage may fail the command.
// whole is the run of all the step's tests.
func (o probeOutcome) hasPassed(tests []checks.TestCase, whole probeOutcome) bool {
	if len(tests) == 0 {
		isCounted := o.Tests != nil && whole.Tests != nil && whole.Tests.Passed > 0
		return o.Passed() || (isCounted && len(o.Tests.Failures) == 0 && o.Tests.Failed == 0 && o.Tests.Passed >= whole.Tests.Passed)
	}
	passed := map[string]bool{}
	for _, test := range o.withStatus(checks.TestPassed) {
		passed[test.Name] = true
	}
	return !o.TimedOut && !slices.ContainsFunc(tests, func(test checks.TestCase) bool { return !passed[test.Name] })
}

// didNotLoad reports whether a failed command gave no test the chance to run, as when the code does not compile.
func (o probeOutcome) didNotLoad(isNamed bool) bool {
	isLoad := func(f checks.TestFailure) bool { return f.Load }
	return (o.Tests != nil && slices.ContainsFunc(o.Tests.Failures, isLoad)) || (isNamed && len(o.Cases) == 0)
}
