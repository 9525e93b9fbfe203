package node

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	vitestSummary = regexp.MustCompile(`^ +Tests  (no tests|\d+ [a-z].* \(\d+\))$`)
	vitestFailure = regexp.MustCompile(`^ FAIL  (.+?)( \[ .+ \])?$`)
	vitestBodyEnd = regexp.MustCompile(`^(⎯| FAIL  | Test Files )`)
)

func readVitest(t *tally.Tally, lines []string) {
	inFailures := false
	var names [][]string // tests with the same error share one body
	for i, line := range lines {
		if m := vitestSummary.FindStringSubmatch(line); m != nil {
			n := tally.Figures(m[1])
			passed := n["passed"] + n["expected"]
			t.Count(tally.Counts{Passed: passed, Failed: n["failed"], Skipped: n["skipped"] + n["todo"]})
			inFailures = false
		} else if strings.HasPrefix(line, "No test files found") {
			t.Count(tally.Counts{})
		} else if strings.HasPrefix(line, "⎯") {
			inFailures = true
		} else if m := vitestFailure.FindStringSubmatch(line); m != nil && inFailures {
			names = append(names, m)
			if body := tally.After(lines, i, vitestBodyEnd); len(body) > 0 {
				for _, name := range names {
					trace := append([]string{name[1]}, body...)
					t.Fail(tally.Failure{Name: name[1], Message: body, Trace: trace, Load: name[2] != ""})
				}
				names = nil
			}
		}
	}
}
