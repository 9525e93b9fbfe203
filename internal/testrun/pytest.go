package testrun

import (
	"regexp"
	"slices"
	"strings"
)

var (
	pytestStart     = regexp.MustCompile(`^=+ test session starts =+$`)
	pytestSection   = regexp.MustCompile(`^=+ (FAILURES|ERRORS|PASSES|XFAILURES|warnings summary|short test summary info) =+$`)
	pytestSummary   = regexp.MustCompile(`^(=+ )?(no tests ran|(?:\d+ (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|rerun)(?:, )?)+) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`)
	pytestListed    = regexp.MustCompile(`^(=+ )?(no tests|\d+(/\d+)? tests?) collected.* in [\d.]+s`)
	pytestCollected = regexp.MustCompile(`\bcollected (\d+) items?$`)
	pytestHeading   = regexp.MustCompile(`^_+ (.*[^_ ].*) _+$`)
	pytestBodyEnd   = regexp.MustCompile(`^(_+ .*[^_ ].* _+|=+ .* =+|-+ Captured .* -+)$`)
	pytestShort     = regexp.MustCompile(`^(FAILED|ERROR) ([^\s:]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?|[^\s:]+)(?: - (.*))?$`)
	pytestFrame     = regexp.MustCompile(`^\S+:\d+:|^E +File "`)
)

func readPytest(t *tally, lines []string) {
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
				from, open = open[len(open)-1], open[:len(open)-1]
			} else if quiet >= 0 {
				from, quiet = quiet, -1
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
		t.uncounted()
	}
	if quiet >= 0 { // -qq prints no summary either
		pytestFailures(t, lines[quiet:])
	}
}

func readPytestSession(t *tally, lines []string) {
	var n map[string]int
	if m := pytestSummary.FindStringSubmatch(lines[len(lines)-1]); m != nil {
		n = figures(m[2])
	}
	c := counts{n["passed"] + n["xpassed"], n["failed"] + n["error"] + n["errors"], n["skipped"] + n["xfailed"]}
	t.count(c)
	t.ran = t.ran || n["xfailed"] > 0
	if c.failed > 0 {
		pytestFailures(t, lines)
	}
	// A cut loses no counts if the summary accounts for every collected test.
	whole := false
	for i, line := range lines {
		if m := pytestCollected.FindStringSubmatch(line); m != nil {
			whole = number(m[1]) == c.passed+c.failed+c.skipped
		}
		if whole || !cutMark.MatchString(line) {
			lines[i] = ""
		}
	}
}

// pytestFailures joins the short summary, which has full names, to the tracebacks.
func pytestFailures(t *tally, lines []string) {
	var detailed, short []failure
	section := ""
	for i, line := range lines {
		if m := pytestSection.FindStringSubmatch(line); m != nil {
			if section = m[1]; strings.HasPrefix(section, "short") {
				short = nil // only the last is this session's
			}
		} else if m := pytestHeading.FindStringSubmatch(line); m != nil && (section == "FAILURES" || section == "ERRORS") && len(detailed) < maxFailures {
			detailed = append(detailed, pytestTraceback(m[1], after(lines, i, pytestBodyEnd)))
		} else if m := pytestShort.FindStringSubmatch(line); m != nil && strings.HasPrefix(section, "short") && len(short) < maxFailures {
			short = append(short, failure{name: m[2], message: m[3:], load: m[1] == "ERROR" && !strings.Contains(m[2], "::")})
		}
	}
	for _, f := range short {
		file, title, inFile := strings.Cut(f.name, "::")
		if title = strings.ReplaceAll(title, "::", "."); !inFile {
			title = file
		}
		if i := slices.IndexFunc(detailed, func(d failure) bool { return d.name == title }); i >= 0 {
			f.message, f.trace = detailed[i].message, detailed[i].trace
			detailed = slices.Delete(detailed, i, i+1)
		}
		f.trace = append(f.trace, file)
		t.fail(f)
	}
	if len(short) == 0 {
		for _, f := range detailed {
			t.fail(f)
		}
	}
}

func pytestTraceback(title string, body []string) failure {
	for _, phase := range []string{"ERROR at setup of ", "ERROR at teardown of "} {
		title = strings.TrimPrefix(title, phase)
	}
	var f failure
	f.name, f.load = strings.CutPrefix(title, "ERROR collecting ")
	for _, line := range body {
		if pytestFrame.MatchString(line) {
			f.trace = append(f.trace, line)
		}
		if text, ok := strings.CutPrefix(line, "E  "); ok {
			f.message = append(f.message, text)
		}
	}
	if f.message == nil {
		f.message = slices.Clone(body)
	}
	return f
}
