package discover

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestHowFarACommandReaches(t *testing.T) {
	files := tree{
		"go.mod": "", "calc/a_test.go": "", "tests/test_cart.py": "", "test/a.test.js": "",
		"package.json": `{"scripts": {"test": "jest"}}`,
		"Makefile":     "quick:\n\tgo test -run TestFast ./calc\n",
	}
	f := newFinder(slices.Sorted(maps.Keys(files)), files.read)
	for script, want := range map[string]string{
		"go test ./...":                        "[**]",
		"go test ./calc":                       "[calc/*]",
		"go test -count 1 -run TestA ./...":    "[**] only TestA",
		"make quick":                           "[calc/*] only TestFast",
		"cargo test --lib":                     "[] only --lib",
		"cargo test --lib --tests":             "[]",
		"pytest -q":                            "[]",
		"pytest tests/test_cart.py::test_tax":  "[tests/test_cart.py] only test_tax",
		"pytest -m 'not slow'":                 "[] without not slow",
		"PYTEST_ADDOPTS='-k tax' pytest":       "[] only tax",
		"python -m unittest tests.test_cart":   "[tests/test_cart.*]",
		"npm test -- test/a.test.js -t rounds": "[test/a.test.js] only rounds",
	} {
		var got []string
		for _, scope := range f.describe(script, ".").Scopes {
			got = append(got, fmt.Sprint(scope.Globs))
			if scope.Filter != "" {
				got = append(got, "only", scope.Filter)
			}
			if scope.Excludes != "" {
				got = append(got, "without", scope.Excludes)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reaches %q", script, got)
		}
	}
}
