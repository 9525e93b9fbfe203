package testrun

import (
	"regexp"
	"slices"
)

var (
	gradleSummary = regexp.MustCompile(`^\d+ tests? completed, \d+ failed(, \d+ skipped)?$`)
	gradleTask    = regexp.MustCompile(`^> Task \S*:(?:test|\w+Test)(?: (NO-SOURCE|SKIPPED|UP-TO-DATE|FROM-CACHE|FAILED))?$`)
	gradleNoMatch = regexp.MustCompile(`^ *> No tests found for given includes`)
	gradleFailure = regexp.MustCompile(`^([\w.$]+ > .+) FAILED$`)
	gradleBodyEnd = regexp.MustCompile(`^(\S|$)`)
	javacError    = regexp.MustCompile(`^(\S+\.java):\d+: error: (.*)$`)
)

// readGradle never finds complete counts: Gradle prints them only for a task that fails.
func readGradle(t *tally, lines []string) {
	for i, line := range lines {
		if gradleSummary.MatchString(line) {
			n := figures(line)
			t.all.add(outOf(n["tests"]+n["test"], n["failed"], n["skipped"]))
			t.uncounted()
		} else if m := gradleTask.FindStringSubmatch(line); m != nil {
			if t.seen = true; m[1] != "NO-SOURCE" && m[1] != "SKIPPED" && m[1] != "FAILED" {
				t.uncounted()
			} else if m[1] == "FAILED" && !gradleFilterMissed(lines, i) {
				t.uncounted()
			}
		} else if m := gradleFailure.FindStringSubmatch(line); m != nil {
			t.fail(javaFailure(m[1], after(lines, i, gradleBodyEnd)))
		} else if m := javacError.FindStringSubmatch(line); m != nil {
			t.fail(failure{name: m[1], message: m[2:], trace: m[:1], load: true})
		}
	}
}

func gradleFilterMissed(lines []string, task int) bool {
	return slices.ContainsFunc(lines[task:min(task+10, len(lines))], gradleNoMatch.MatchString)
}
