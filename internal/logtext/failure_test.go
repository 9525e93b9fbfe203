package logtext

import (
	"strings"
	"testing"
)

func TestFirstFailure(t *testing.T) {
	// The line that starts with > is the one to find.
	for name, c := range map[string]struct {
		output string
		tests  []FailedTest
	}{
		"a passing test's name":  {output: "ok 1 - FAILED is shown\n✓ handles Error: timeout\n>not ok 2 - adds\nnot ok 3"},
		"an error before a test": {output: "ERROR: retrying\n>--- FAIL: TestAdd (0.00s)\nFAIL"},
		"a compiler":             {output: "Compiling shop\n>error[E0308]: mismatched types\n --> src/lib.rs"},
		"a count of none":        {output: "Failed: 0, Passed: 9\n>main.c:3: error: expected ;\ndone"},
		"colours":                {output: "start\n>\x1b[31m✗ refunds\x1b[0m\nend"},
		"no marker":              {output: "building\n>total is 41\n\n"},
		"the runner's account": {
			output: "tests/test_a.py::test_add FAILED\n" + strings.Repeat("tests/test_a.py::test_more PASSED\n", 100) +
				">____ test_add ____\nE   assert 41 == 42\n",
			tests: []FailedTest{{Name: "tests/test_a.py::test_add", Message: "assert 41 == 42"}},
		},
	} {
		before, after, _ := strings.Cut(c.output, ">")
		lines := strings.SplitAfter(before+after, "\n")
		if got, want := FirstFailure(lines, c.tests), strings.Count(before, "\n"); got != want {
			t.Errorf("%s: line %d, want %d", name, got, want)
		}
	}
}
