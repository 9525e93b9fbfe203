package testrun

import (
	"regexp"
	"strings"
)

var (
	mochaSummary = regexp.MustCompile(`^  (\d+) passing \(\d+(ms|s|m|h)\)$`)
	mochaOther   = regexp.MustCompile(`^  \d+ (pending|failing)$`)
	mochaHeading = regexp.MustCompile(`^  \d+\) (.+)$`)
	mochaBodyEnd = regexp.MustCompile(`^  \d+(\) | passing )|^ Exception during run: `)
)

func readMocha(t *tally, lines []string) {
	unlisted := 0 // failures that the last summary announced
	for i, line := range lines {
		if m := mochaSummary.FindStringSubmatch(line); m != nil {
			c := counts{passed: number(m[1])}
			for _, next := range lines[i+1 : min(i+3, len(lines))] {
				if mochaOther.MatchString(next) {
					n := figures(next)
					c.add(counts{failed: n["failing"], skipped: n["pending"]})
				}
			}
			t.count(c)
			unlisted = c.failed
		} else if strings.HasPrefix(line, "Error: No test files found") {
			t.count(counts{})
		} else if cause, ok := strings.CutPrefix(line, " Exception during run: "); ok {
			body := append([]string{cause}, after(lines, i, mochaBodyEnd)...)
			t.fail(failure{name: "mocha", message: body, trace: body, load: true})
		} else if m := mochaHeading.FindStringSubmatch(line); m != nil && unlisted > 0 {
			unlisted--
			// The title has a line for each suite, and ends in a colon.
			name, body := m[1], after(lines, i, mochaBodyEnd)
			for !strings.HasSuffix(name, ":") && len(body) > 0 && body[0] != "" {
				name, body = name+" "+strings.TrimSpace(body[0]), body[1:]
			}
			t.fail(failure{name: strings.TrimSuffix(name, ":"), message: body, trace: body})
		}
	}
}
