package node

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	jestSummary = regexp.MustCompile(`^Tests: +(.*\d+ total)$`)
	jestFile    = regexp.MustCompile(`^ ?(FAIL|PASS) +(\S.*?)(?: \([\d.]+ m?s.*\))?$`)
	jestBodyEnd = regexp.MustCompile(`^(  ● | ?(FAIL|PASS) |Test Suites: |Summary of all failing)`)
)

func readJest(t *tally.Tally, lines []string) {
	failingFile := ""
	for i, line := range lines {
		if m := jestSummary.FindStringSubmatch(line); m != nil {
			n := tally.Figures(m[1])
			t.Count(tally.Counts{Passed: n["passed"], Failed: n["failed"], Skipped: n["skipped"] + n["todo"]})
			failingFile = ""
		} else if strings.HasPrefix(line, "No tests found") {
			t.Count(tally.Counts{})
		} else if m := jestFile.FindStringSubmatch(line); m != nil {
			failingFile = m[2]
			if m[1] == "PASS" {
				failingFile = ""
			}
		} else if title, ok := strings.CutPrefix(line, "  ● "); ok && failingFile != "" && title != "Console" {
			body := tally.After(lines, i, jestBodyEnd)
			f := tally.Failure{Name: failingFile, Message: body, Trace: append([]string{failingFile}, body...)}
			f.Load = title == "Test suite failed to run"
			if !f.Load {
				f.Name += " › " + title
			}
			t.Fail(f)
		}
	}
}
