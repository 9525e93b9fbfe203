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

// among keeps those of some tests that have a status.
func (o probeOutcome) among(tests []checks.TestCase, status checks.TestStatus) []checks.TestCase {
	hasIt := map[string]bool{}
	for _, test := range o.withStatus(status) {
		hasIt[test.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test checks.TestCase) bool { return !hasIt[test.Name] })
}

func (o probeOutcome) failuresAmong(tests []checks.TestCase) []checks.TestCase {
	return o.among(tests, checks.TestFailed)
}

// hasPassed goes by the tests where it can, since a threshold for coverage may fail the command.
// whole is the run of all the step's tests.
func (o probeOutcome) hasPassed(tests []checks.TestCase, whole probeOutcome) bool {
	if len(tests) == 0 {
		isCounted := o.Tests != nil && whole.Tests != nil && whole.Tests.Passed > 0
		return o.Passed() || (isCounted && len(o.Tests.Failures) == 0 && o.Tests.Failed == 0 && o.Tests.Passed >= whole.Tests.Passed)
	}
	return len(o.among(tests, checks.TestPassed)) == len(tests)
}

// didNotLoad reports whether a failed command gave no test the chance to run, as when the code does not compile.
func (o probeOutcome) didNotLoad(isNamed bool) bool {
	isLoad := func(f checks.TestFailure) bool { return f.Load }
	return (o.Tests != nil && slices.ContainsFunc(o.Tests.Failures, isLoad)) || (isNamed && len(o.Cases) == 0)
}
