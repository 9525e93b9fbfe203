package jvm

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	gradleSummary = regexp.MustCompile(`^\d+ tests? completed, \d+ failed(, \d+ skipped)?$`)
	gradleTask    = regexp.MustCompile(
		`^> Task \S*:(?:test|\w+Test)(?: (NO-SOURCE|SKIPPED|UP-TO-DATE|FROM-CACHE|FAILED))?$`)
	gradleNoMatch = regexp.MustCompile(`^ *> No tests found for given includes`)
	gradleFailure = regexp.MustCompile(`^([\w.$]+ > .+) FAILED$`)
	gradleBodyEnd = regexp.MustCompile(`^(\S|$)`)
	javacError    = regexp.MustCompile(`^(\S+\.java):\d+: error: (.*)$`)
)

// readGradle never finds complete counts: Gradle prints them only for a task that fails.
func readGradle(t *tally.Tally, lines []string) {
	for i, line := range lines {
		if gradleSummary.MatchString(line) {
			n := tally.Figures(line)
			t.All.Add(tally.OutOf(n["tests"]+n["test"], n["failed"], n["skipped"]))
			t.RanUncounted()
		} else if m := gradleTask.FindStringSubmatch(line); m != nil {
			t.Seen = true
			nothingToRun := m[1] == "NO-SOURCE" || m[1] == "SKIPPED"
			next := lines[i:min(i+10, len(lines))]
			filterMissed := m[1] == "FAILED" && slices.ContainsFunc(next, gradleNoMatch.MatchString)
			if !nothingToRun && !filterMissed {
				t.RanUncounted()
			}
		} else if m := gradleFailure.FindStringSubmatch(line); m != nil {
			t.Fail(tally.ClassFailure(m[1], tally.After(lines, i, gradleBodyEnd)))
		} else if m := javacError.FindStringSubmatch(line); m != nil {
			t.Fail(tally.Failure{Name: m[1], Message: m[2:], Trace: m[:1], Load: true})
		}
	}
}
