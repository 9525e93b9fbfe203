package testrun

import (
	"regexp"
	"strings"
)

var (
	// Only a module's total ends here; the line for a class goes on with its time.
	mavenSummary = regexp.MustCompile(`^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$`)
	mavenNone    = regexp.MustCompile(`^\[INFO\] (No tests to run|Tests are skipped)\.$|^\[ERROR\] .*No tests (were executed|matching pattern)`)
	mavenFailure = regexp.MustCompile(`^(?:\[ERROR\] )?(\S.*?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!$`)
	mavenBodyEnd = regexp.MustCompile(`^\[(INFO|ERROR|WARNING)\]|Time elapsed: `)
	mavenCompile = regexp.MustCompile(`^\[ERROR\] (\S+\.(?:java|kt)):\[\d+,\d+\] (.*)$`)
	junit4Name   = regexp.MustCompile(`^(.+)\(([\w$]+(?:\.[\w$]+)+)\)$`)
	javaClass    = regexp.MustCompile(`^((?:[a-z_]\w*\.)*)([A-Z]\w*)`)
)

func readMaven(t *tally, lines []string) {
	for i, line := range lines {
		if m := mavenSummary.FindStringSubmatch(line); m != nil {
			t.count(outOf(number(m[1]), number(m[2])+number(m[3]), number(m[4])))
		} else if mavenNone.MatchString(line) {
			t.count(counts{})
		} else if m := mavenCompile.FindStringSubmatch(line); m != nil {
			t.fail(failure{name: m[1], message: m[2:], trace: m[:1], load: true})
		} else if strings.Contains(line, "<<< ") && !strings.Contains(line, "Tests run: ") {
			if m := mavenFailure.FindStringSubmatch(line); m != nil {
				t.fail(javaFailure(junit4Name.ReplaceAllString(m[1], "$2.$1"), after(lines, i, mavenBodyEnd)))
			}
		}
	}
}

// javaFailure looks for the test's own class first: framework frames bury it.
func javaFailure(name string, body []string) failure {
	f := failure{name: name, message: body}
	if m := javaClass.FindStringSubmatch(name); m != nil {
		f.pkg = strings.ReplaceAll(strings.TrimSuffix(m[1], "."), ".", "/")
		for _, line := range body {
			if strings.Contains(line, m[2]+".") {
				f.trace = append(f.trace, line)
			}
		}
	}
	f.trace = append(f.trace, body...)
	return f
}
