package python

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	unittestRan     = regexp.MustCompile(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestVerdict = regexp.MustCompile(`^(OK|FAILED|NO TESTS RAN)( \(.*\))?$`)
	unittestFigure  = regexp.MustCompile(`([a-z][a-z ]*)=(\d+)`)
	unittestHeading = regexp.MustCompile(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \((\S+)\)(.*)$`)
	unittestBodyEnd = regexp.MustCompile(`^(={70}$|Ran \d+ tests? in )`)
)

func readUnittest(t *tally.Tally, lines []string) {
	for i, line := range lines {
		if m := unittestRan.FindStringSubmatch(line); m != nil {
			n := map[string]int{}
			next := lines[i:min(i+4, len(lines))]
			if v := slices.IndexFunc(next, unittestVerdict.MatchString); v >= 0 {
				for _, f := range unittestFigure.FindAllStringSubmatch(next[v], -1) {
					n[f[1]] = tally.Number(f[2])
				}
			}
			// Each failing subtest counts as a failure, but not as a test.
			total := tally.Number(m[1])
			failed := n["failures"] + n["errors"] + n["unexpected successes"]
			t.Count(tally.OutOf(total, min(failed, max(total, 1)), n["skipped"]))
			// Skipped subtests and classes are not in the total either.
			progress := lines[max(i-2, 0)]
			somePassed := strings.Trim(progress, ".s") == "" && strings.Contains(progress, ".")
			if somePassed && n["skipped"] >= max(total, 1) {
				t.RanUncounted()
			}
		} else if m := unittestHeading.FindStringSubmatch(line); m != nil && i > 0 {
			if !strings.HasPrefix(lines[i-1], "======") {
				continue
			}
			name := strings.TrimSuffix(m[2], "."+m[1]) + "." + m[1]
			name, load := strings.CutPrefix(name, "unittest.loader._FailedTest.")
			body := tally.After(lines, i, unittestBodyEnd)
			t.Fail(tally.Failure{Name: name + m[3], Message: pythonException(body), Trace: body, Load: load})
		}
	}
}

// pythonException returns what follows the last frame of a traceback.
func pythonException(body []string) []string {
	start := 0
	for i, line := range body {
		isFramesSource := start == i && strings.HasPrefix(line, "    ")
		if strings.HasPrefix(line, `  File "`) || isFramesSource {
			start = i + 1
		}
	}
	isRule := func(line string) bool { return strings.HasPrefix(line, "------") }
	return slices.DeleteFunc(slices.Clone(body[start:]), isRule)
}
