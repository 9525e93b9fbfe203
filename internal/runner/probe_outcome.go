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
	hasOther := func(test checks.TestCase) bool { return !slices.Contains(statuses, test.Status) }
	return slices.DeleteFunc(slices.Clone(o.Cases), hasOther)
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
	switch {
	case len(tests) > 0:
		return len(o.among(tests, checks.TestPassed)) == len(tests)
	case o.Passed():
		return true
	case o.Tests == nil || whole.Verdicts() == 0:
		return false
	}
	return len(o.Tests.Failures) == 0 && o.Tests.Failed == 0 && o.Tests.Passed >= whole.Verdicts()
}

// didNotLoad reports whether the code does not compile.
func (o probeOutcome) didNotLoad() bool {
	return o.Tests != nil && slices.ContainsFunc(o.Tests.Failures, func(f checks.TestFailure) bool { return f.Load })
}

// startedNoTest reports whether something before the tests failed, such as a linter. whole is as for hasPassed.
func (o probeOutcome) startedNoTest(whole probeOutcome) bool {
	if len(whole.Cases) > 0 {
		return len(o.Cases) == 0
	}
	return whole.Verdicts() > 0 && o.Tests == nil
}
