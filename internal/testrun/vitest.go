package testrun

import (
	"regexp"
	"strings"
)

var (
	vitestSummary = regexp.MustCompile(`^ +Tests  (no tests|\d+ [a-z].* \(\d+\))$`)
	vitestFailure = regexp.MustCompile(`^ FAIL  (.+?)( \[ .+ \])?$`)
	vitestBodyEnd = regexp.MustCompile(`^(⎯| FAIL  | Test Files )`)
)

func readVitest(t *tally, lines []string) {
	inFailures := false
	var names [][]string // tests with the same error share one body
	for i, line := range lines {
		if m := vitestSummary.FindStringSubmatch(line); m != nil {
			n := figures(m[1])
			t.count(counts{n["passed"] + n["expected"], n["failed"], n["skipped"] + n["todo"]})
			inFailures = false
		} else if strings.HasPrefix(line, "No test files found") {
			t.count(counts{})
		} else if strings.HasPrefix(line, "⎯") {
			inFailures = true
		} else if m := vitestFailure.FindStringSubmatch(line); m != nil && inFailures {
			names = append(names, m)
			if body := after(lines, i, vitestBodyEnd); len(body) > 0 {
				for _, name := range names {
					t.fail(failure{name: name[1], message: body, trace: append([]string{name[1]}, body...), load: name[2] != ""})
				}
				names = nil
			}
		}
	}
}
