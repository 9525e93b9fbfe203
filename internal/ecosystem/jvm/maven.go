package jvm

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	// Only a module's total ends here; the line for a class goes on with its time.
	mavenSummary = regexp.MustCompile(
		`^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$`)
	mavenNone = regexp.MustCompile(
		`^\[INFO\] (No tests to run|Tests are skipped)\.$|^\[ERROR\] .*No tests (were executed|matching pattern)`)
	mavenFailure = regexp.MustCompile(`^(?:\[ERROR\] )?(\S.*?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!$`)
	mavenBodyEnd = regexp.MustCompile(`^\[(INFO|ERROR|WARNING)\]|Time elapsed: `)
	mavenCompile = regexp.MustCompile(`^\[ERROR\] (\S+\.(?:java|kt)):\[\d+,\d+\] (.*)$`)
	junit4Name   = regexp.MustCompile(`^(.+)\(([\w$]+(?:\.[\w$]+)+)\)$`)
)

func readMaven(t *tally.Tally, lines []string) {
	for i, line := range lines {
		if m := mavenSummary.FindStringSubmatch(line); m != nil {
			t.Count(tally.OutOf(tally.Number(m[1]), tally.Number(m[2])+tally.Number(m[3]), tally.Number(m[4])))
		} else if mavenNone.MatchString(line) {
			t.Count(tally.Counts{})
		} else if m := mavenCompile.FindStringSubmatch(line); m != nil {
			t.Fail(tally.Failure{Name: m[1], Message: m[2:], Trace: m[:1], Load: true})
		} else if strings.Contains(line, "<<< ") && !strings.Contains(line, "Tests run: ") {
			if m := mavenFailure.FindStringSubmatch(line); m != nil {
				name := junit4Name.ReplaceAllString(m[1], "$2.$1")
				t.Fail(tally.ClassFailure(name, tally.After(lines, i, mavenBodyEnd)))
			}
		}
	}
}
