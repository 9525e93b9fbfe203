package testrun

import (
	"regexp"
	"strings"
)

var (
	jestSummary = regexp.MustCompile(`^Tests: +(.*\d+ total)$`)
	jestFile    = regexp.MustCompile(`^ ?(FAIL|PASS) +(\S.*?)(?: \([\d.]+ m?s.*\))?$`)
	jestBodyEnd = regexp.MustCompile(`^(  ● | ?(FAIL|PASS) |Test Suites: |Summary of all failing)`)
)

func readJest(t *tally, lines []string) {
	failingFile := ""
	for i, line := range lines {
		if m := jestSummary.FindStringSubmatch(line); m != nil {
			n := figures(m[1])
			t.count(counts{n["passed"], n["failed"], n["skipped"] + n["todo"]})
			failingFile = ""
		} else if strings.HasPrefix(line, "No tests found") {
			t.count(counts{})
		} else if m := jestFile.FindStringSubmatch(line); m != nil {
			if failingFile = m[2]; m[1] == "PASS" {
				failingFile = ""
			}
		} else if title, ok := strings.CutPrefix(line, "  ● "); ok && failingFile != "" && title != "Console" {
			body := after(lines, i, jestBodyEnd)
			f := failure{name: failingFile, message: body, trace: append([]string{failingFile}, body...), load: title == "Test suite failed to run"}
			if !f.load {
				f.name += " › " + title
			}
			t.fail(f)
		}
	}
}
