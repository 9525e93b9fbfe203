package node

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	bunStart   = regexp.MustCompile(`^bun test v\d`)
	bunFile    = regexp.MustCompile(`^(?:::group::)?(\S+\.[cm]?[jt]sx?):$`)
	bunResult  = regexp.MustCompile(`^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$`)
	bunCount   = regexp.MustCompile(`^ *\d+ (?:pass|fail|skip|todo)$`)
	bunSummary = regexp.MustCompile(`^Ran \d+ tests? across \d+ files?\.`)
	bunRecap   = regexp.MustCompile(`^\d+ tests? (?:failed|skipped|todo):$`)
	bunNone    = regexp.MustCompile(`^No tests found!|^error: regex ".*" matched 0 tests|did not match any test files`)
	bunLoad    = regexp.MustCompile(`^# Unhandled error between tests$`)
	bunLoadEnd = regexp.MustCompile(`^\S+\.[cm]?[jt]sx?:$|^ *\d+ pass$|^\((pass|fail)\) `)
	bunError   = regexp.MustCompile(`^(error|\w*Error): `)
)

// readBunTest reads `bun test`, which prints a test's error before its name.
func readBunTest(t *tally.Tally, lines []string) {
	var file, counts string
	running := false
	logStart := 0
	for i, line := range lines {
		if bunStart.MatchString(line) {
			running = true
			counts = ""
		} else if !running {
			continue
		} else if m := bunFile.FindStringSubmatch(line); m != nil {
			file = m[1]
			logStart = i + 1
		} else if bunRecap.MatchString(line) {
			file = "" // what follows was said before
		} else if m := bunResult.FindStringSubmatch(line); m != nil {
			if m[1] == "fail" && file != "" {
				t.Fail(bunFailure(file+" > "+m[2], file, lines[logStart:i]))
			}
			logStart = i + 1
		} else if bunLoad.MatchString(line) {
			f := bunFailure(file, file, tally.After(lines, i, bunLoadEnd))
			f.Load = true
			t.Fail(f)
		} else if bunCount.MatchString(line) {
			counts += line + "\n"
		} else if bunSummary.MatchString(line) || bunNone.MatchString(line) {
			n := tally.Figures(counts)
			t.Count(tally.Counts{Passed: n["pass"], Failed: n["fail"], Skipped: n["skip"] + n["todo"]})
			running = false
		}
	}
	if running {
		t.RanUncounted()
	}
}

// bunFailure leaves out the source lines that come before the error.
func bunFailure(name, file string, log []string) tally.Failure {
	log = log[max(0, slices.IndexFunc(log, bunError.MatchString)):]
	isRule := func(line string) bool { return strings.HasPrefix(line, "-----") }
	message := slices.DeleteFunc(slices.Clone(log), isRule)
	return tally.Failure{Name: name, Message: message, Trace: append(slices.Clone(message), file)}
}
