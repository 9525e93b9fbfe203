package ruby

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	rspecSummary = regexp.MustCompile(`^\d+ examples?, \d+ failures?(, \d+ .*)?$`)
	rspecHeading = regexp.MustCompile(`^  \d+\) (.+)$`)
	rspecLoad    = regexp.MustCompile(`^An error occurred while loading (?:\./)?(.+)\.$`)
	rspecBodyEnd = regexp.MustCompile(`^(  \d+\) |Finished in |An error occurred while |No examples found)`)
	rspecRerun   = regexp.MustCompile(`^rspec '?(?:\./)?([^\s:\[]+)\S* # (.*)$`)
)

func readRSpec(t *tally.Tally, lines []string) {
	bodies := map[string][]string{}
	for i, line := range lines {
		if rspecSummary.MatchString(line) {
			n := tally.Figures(line)
			t.Count(tally.OutOf(n["examples"]+n["example"], n["failures"]+n["failure"], n["pending"]))
		} else if m := rspecHeading.FindStringSubmatch(line); m != nil {
			bodies[m[1]] = tally.After(lines, i, rspecBodyEnd)
		} else if m := rspecLoad.FindStringSubmatch(line); m != nil {
			body := tally.After(lines, i, rspecBodyEnd)
			t.Fail(tally.Failure{Name: m[1], Message: body, Trace: append([]string{m[1]}, body...), Load: true})
		} else if m := rspecRerun.FindStringSubmatch(line); m != nil {
			body := bodies[m[2]]
			t.Fail(tally.Failure{Name: m[1] + " " + m[2], Message: body, Trace: append(slices.Clone(body), line)})
		}
	}
}
