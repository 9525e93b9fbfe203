package node

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	mochaSummary = regexp.MustCompile(`^  (\d+) passing \(\d+(ms|s|m|h)\)$`)
	mochaOther   = regexp.MustCompile(`^  \d+ (pending|failing)$`)
	mochaHeading = regexp.MustCompile(`^  \d+\) (.+)$`)
	mochaBodyEnd = regexp.MustCompile(`^  \d+(\) | passing )|^ Exception during run: `)
)

func readMocha(t *tally.Tally, lines []string) {
	unlisted := 0 // failures that the last summary announced
	for i, line := range lines {
		if m := mochaSummary.FindStringSubmatch(line); m != nil {
			c := tally.Counts{Passed: tally.Number(m[1])}
			for _, next := range lines[i+1 : min(i+3, len(lines))] {
				if mochaOther.MatchString(next) {
					n := tally.Figures(next)
					c.Add(tally.Counts{Failed: n["failing"], Skipped: n["pending"]})
				}
			}
			t.Count(c)
			unlisted = c.Failed
		} else if strings.HasPrefix(line, "Error: No test files found") {
			t.Count(tally.Counts{})
		} else if cause, ok := strings.CutPrefix(line, " Exception during run: "); ok {
			body := append([]string{cause}, tally.After(lines, i, mochaBodyEnd)...)
			t.Fail(tally.Failure{Name: "mocha", Message: body, Trace: body, Load: true})
		} else if m := mochaHeading.FindStringSubmatch(line); m != nil && unlisted > 0 {
			unlisted--
			// The title has a line for each suite, and ends in a colon.
			name := m[1]
			body := tally.After(lines, i, mochaBodyEnd)
			for !strings.HasSuffix(name, ":") && len(body) > 0 && body[0] != "" {
				name += " " + strings.TrimSpace(body[0])
				body = body[1:]
			}
			t.Fail(tally.Failure{Name: strings.TrimSuffix(name, ":"), Message: body, Trace: body})
		}
	}
}
