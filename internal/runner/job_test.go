package runner

import (
	"reflect"
	"testing"

	"github.com/handoff-gate/handoff/checks"
)

func TestOnlyFailuresOfBothInstallsAreOld(t *testing.T) {
	failing := func(names ...string) checks.Result {
		r := checks.Result{ExitCode: 1, Tests: &checks.Tests{Failed: len(names)}}
		statuses := map[string]checks.TestStatus{"old": checks.TestPassed, "stale": checks.TestPassed, "env": checks.TestPassed}
		for _, name := range names {
			r.Tests.Failures = append(r.Tests.Failures, checks.TestFailure{Name: name})
			statuses[name] = checks.TestFailed
		}
		for _, name := range []string{"old", "stale", "env"} {
			r.Cases = append(r.Cases, checks.TestCase{Name: name, Status: statuses[name]})
		}
		return r
	}
	if got := confirmFailure(failing("old", "stale"), failing("old", "env")); !reflect.DeepEqual(got.Cases, failing("old").Cases) ||
		!reflect.DeepEqual(got.Tests.Failures, failing("old").Tests.Failures) {
		t.Errorf("got %+v with %+v", got, got.Tests)
	}
	if got := confirmFailure(failing("stale"), failing("env")); !got.Passed() || !reflect.DeepEqual(got.Cases, failing().Cases) {
		t.Errorf("with no failure in both, got %+v", got)
	}
}
