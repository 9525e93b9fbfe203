package python

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	pytestStart   = regexp.MustCompile(`^=+ test session starts =+$`)
	pytestSection = regexp.MustCompile(
		`^=+ (FAILURES|ERRORS|PASSES|XFAILURES|warnings summary|short test summary info) =+$`)
	pytestSummary = regexp.MustCompile(`^(=+ )?(no tests ran|(?:\d+ (?:subtests )?` +
		`(?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|rerun)(?:, )?)+)` +
		` in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`)
	pytestListed    = regexp.MustCompile(`^(=+ )?(no tests|\d+(/\d+)? tests?) collected.* in [\d.]+s`)
	pytestCollected = regexp.MustCompile(`\bcollected (\d+) items?$`)
	pytestHeading   = regexp.MustCompile(`^_+ (.*[^_ ].*) _+$`)
	pytestBodyEnd   = regexp.MustCompile(`^(_+ .*[^_ ].* _+|=+ .* =+|-+ Captured .* -+)$`)
	pytestShort     = regexp.MustCompile(
		`^(FAILED|ERROR) ([^\s:]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?|[^\s:]+)(?: - (.*))?$`)
	pytestFrame = regexp.MustCompile(`^\S+:\d+:|^E +File "`)
)

func readPytest(t *tally.Tally, lines []string) {
	type span struct{ from, to int }
	var sessions []span
	var open []int
	quiet := -1 // -q prints no banner, so its session starts at its first section
	for i, line := range lines {
		switch {
		case pytestStart.MatchString(line):
			open = append(open, i)
		case pytestSection.MatchString(line) && len(open) == 0 && quiet < 0:
			quiet = i
		case pytestSummary.MatchString(line) || pytestListed.MatchString(line):
			from := i
			if len(open) > 0 && line[0] != '=' {
				continue
			} else if len(open) > 0 {
				from = open[len(open)-1]
				open = open[:len(open)-1]
			} else if quiet >= 0 {
				from = quiet
				quiet = -1
			}
			for len(sessions) > 0 && sessions[len(sessions)-1].from > from { // a test printed it
				sessions = sessions[:len(sessions)-1]
			}
			sessions = append(sessions, span{from, i + 1})
		}
	}
	for _, s := range sessions {
		readPytestSession(t, lines[s.from:s.to])
	}
	if len(open) > 0 || quiet >= 0 {
		t.RanUncounted()
	}
	if quiet >= 0 { // -qq prints no summary either
		pytestFailures(t, lines[quiet:])
	}
}

func readPytestSession(t *tally.Tally, lines []string) {
	var n map[string]int
	if m := pytestSummary.FindStringSubmatch(lines[len(lines)-1]); m != nil {
		n = tally.Figures(m[2])
	}
	c := tally.Counts{
		Passed:  n["passed"] + n["xpassed"],
		Failed:  n["failed"] + n["error"] + n["errors"],
		Skipped: n["skipped"] + n["xfailed"],
	}
	t.Count(c)
	t.Ran = t.Ran || n["xfailed"] > 0
	if c.Failed > 0 {
		pytestFailures(t, lines)
	}
	// A cut loses no counts if the summary accounts for every collected test.
	whole := false
	for i, line := range lines {
		if m := pytestCollected.FindStringSubmatch(line); m != nil {
			whole = tally.Number(m[1]) == c.Passed+c.Failed+c.Skipped
		}
		if whole || !tally.IsCut(line) {
			lines[i] = ""
		}
	}
}

// pytestFailures joins the short summary, which has full names, to the tracebacks.
func pytestFailures(t *tally.Tally, lines []string) {
	const shortSummary = "short test summary info"
	var detailed, short []tally.Failure
	section := ""
	for i, line := range lines {
		inTracebacks := (section == "FAILURES" || section == "ERRORS") && len(detailed) < tally.MaxFailures
		inSummary := section == shortSummary && len(short) < tally.MaxFailures
		if m := pytestSection.FindStringSubmatch(line); m != nil {
			section = m[1]
			if section == shortSummary {
				short = nil // only the last is this session's
			}
		} else if m := pytestHeading.FindStringSubmatch(line); m != nil && inTracebacks {
			detailed = append(detailed, pytestTraceback(m[1], tally.After(lines, i, pytestBodyEnd)))
		} else if m := pytestShort.FindStringSubmatch(line); m != nil && inSummary {
			wholeFile := m[1] == "ERROR" && !strings.Contains(m[2], "::")
			short = append(short, tally.Failure{Name: m[2], Message: m[3:], Load: wholeFile})
		}
	}
	for _, f := range short {
		file, title, inFile := strings.Cut(f.Name, "::")
		title = strings.ReplaceAll(title, "::", ".")
		if !inFile {
			title = file
		}
		if i := slices.IndexFunc(detailed, func(d tally.Failure) bool { return d.Name == title }); i >= 0 {
			f.Message = detailed[i].Message
			f.Trace = detailed[i].Trace
			detailed = slices.Delete(detailed, i, i+1)
		}
		f.Trace = append(f.Trace, file)
		t.Fail(f)
	}
	if len(short) == 0 {
		for _, f := range detailed {
			t.Fail(f)
		}
	}
}

func pytestTraceback(title string, body []string) tally.Failure {
	for _, phase := range []string{"ERROR at setup of ", "ERROR at teardown of "} {
		title = strings.TrimPrefix(title, phase)
	}
	var f tally.Failure
	f.Name, f.Load = strings.CutPrefix(title, "ERROR collecting ")
	for _, line := range body {
		if pytestFrame.MatchString(line) {
			f.Trace = append(f.Trace, line)
		}
		if text, ok := strings.CutPrefix(line, "E  "); ok {
			f.Message = append(f.Message, text)
		}
	}
	if f.Message == nil {
		f.Message = slices.Clone(body)
	}
	return f
}
