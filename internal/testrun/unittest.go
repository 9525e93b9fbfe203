package testrun

import (
	"regexp"
	"slices"
	"strings"
)

var (
	unittestRan     = regexp.MustCompile(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestVerdict = regexp.MustCompile(`^(OK|FAILED|NO TESTS RAN)( \(.*\))?$`)
	unittestFigure  = regexp.MustCompile(`([a-z][a-z ]*)=(\d+)`)
	unittestHeading = regexp.MustCompile(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \((\S+)\)(.*)$`)
	unittestBodyEnd = regexp.MustCompile(`^(={70}$|Ran \d+ tests? in )`)
)

func readUnittest(t *tally, lines []string) {
	for i, line := range lines {
		if m := unittestRan.FindStringSubmatch(line); m != nil {
			n := map[string]int{}
			next := lines[i:min(i+4, len(lines))]
			if v := slices.IndexFunc(next, unittestVerdict.MatchString); v >= 0 {
				for _, f := range unittestFigure.FindAllStringSubmatch(next[v], -1) {
					n[f[1]] = number(f[2])
				}
			}
			// Each failing subtest counts as a failure, but not as a test.
			total := number(m[1])
			failed := n["failures"] + n["errors"] + n["unexpected successes"]
			t.count(outOf(total, min(failed, max(total, 1)), n["skipped"]))
			// Skipped subtests and classes are not in the total either.
			if progress := lines[max(i-2, 0)]; n["skipped"] > 0 && strings.Trim(progress, ".s") == "" && strings.Contains(progress, ".") && n["skipped"] >= total {
				t.uncounted()
			}
		} else if m := unittestHeading.FindStringSubmatch(line); m != nil && i > 0 && strings.HasPrefix(lines[i-1], "======") {
			name, load := strings.CutPrefix(strings.TrimSuffix(m[2], "."+m[1])+"."+m[1], "unittest.loader._FailedTest.")
			body := after(lines, i, unittestBodyEnd)
			t.fail(failure{name: name + m[3], message: pythonException(body), trace: body, load: load})
		}
	}
}

// pythonException returns what follows the last frame of a traceback.
func pythonException(body []string) []string {
	start := 0
	for i, line := range body {
		if strings.HasPrefix(line, `  File "`) || start == i && strings.HasPrefix(line, "    ") {
			start = i + 1
		}
	}
	return slices.DeleteFunc(slices.Clone(body[start:]), func(line string) bool { return strings.HasPrefix(line, "------") })
}
