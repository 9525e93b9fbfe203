package testrun

import (
	"regexp"
	"slices"
	"strings"
)

var (
	rspecSummary = regexp.MustCompile(`^\d+ examples?, \d+ failures?(, \d+ .*)?$`)
	rspecHeading = regexp.MustCompile(`^  \d+\) (.+)$`)
	rspecLoad    = regexp.MustCompile(`^An error occurred while loading (?:\./)?(.+)\.$`)
	rspecBodyEnd = regexp.MustCompile(`^(  \d+\) |Finished in |An error occurred while |No examples found)`)
	rspecRerun   = regexp.MustCompile(`^rspec '?(?:\./)?([^\s:\[]+)\S* # (.*)$`)
)

func readRSpec(t *tally, lines []string) {
	bodies := map[string][]string{}
	for i, line := range lines {
		if rspecSummary.MatchString(line) {
			n := figures(line)
			t.count(outOf(n["examples"]+n["example"], n["failures"]+n["failure"], n["pending"]))
		} else if m := rspecHeading.FindStringSubmatch(line); m != nil {
			bodies[m[1]] = after(lines, i, rspecBodyEnd)
		} else if m := rspecLoad.FindStringSubmatch(line); m != nil {
			body := after(lines, i, rspecBodyEnd)
			t.fail(failure{name: m[1], message: body, trace: append([]string{m[1]}, body...), load: true})
		} else if m := rspecRerun.FindStringSubmatch(line); m != nil {
			body := bodies[m[2]]
			t.fail(failure{name: strings.Join(m[1:], " "), message: body, trace: append(slices.Clone(body), line)})
		}
	}
}
