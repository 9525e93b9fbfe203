package node

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	nodeTotal    = regexp.MustCompile(`^(?:#|ℹ) tests +\d+$`)
	nodeFigure   = regexp.MustCompile(`^(?:#|ℹ) (tests|suites|pass|fail|cancelled|skipped|todo) +(\d+)$`)
	nodeScript   = regexp.MustCompile(`^(/.+|\S+)\.[cm]?[jt]s$`)
	nodeLoadErr  = regexp.MustCompile(`^(?:# )?(\w*Error\b.*)$`)
	tapResult    = regexp.MustCompile(`^ *(not ok|ok) \d+ - (.*?)( # (?:SKIP|TODO).*)?$`)
	tapBodyEnd   = regexp.MustCompile(`^ *(\.\.\.$|(not )?ok \d+ - )`)
	tapLocation  = regexp.MustCompile(`^ *location: '(.+):\d+:\d+'$`)
	specResult   = regexp.MustCompile(`^(✔|✖) (.*?) \([\d.]+ms\)( # .*)?$`)
	specLocation = regexp.MustCompile(`^test at (.+):\d+:\d+$`)
	specBodyEnd  = regexp.MustCompile(`^\S`)
)

// isScript tells a whole file's result from a test's. Node reports a file as one
// test when it defines none, or crashes.
func isScript(t *tally.Tally, name string) bool {
	return nodeScript.MatchString(name) && (path.IsAbs(name) || t.IsTestFile(name))
}

func readNodeTest(t *tally.Tally, lines []string) {
	var emptyFiles int
	var lastError string
	suites := map[int]string{}  // TAP: the open subtest at each indent
	groups := map[string]bool{} // spec: results that have others under them
	for i, line := range lines {
		if nodeTotal.MatchString(line) {
			countNode(t, lines[i:min(i+7, len(lines))], emptyFiles)
			emptyFiles = 0
		} else if name, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "# Subtest: "); ok {
			suites[tally.Indent(line)] = name
		} else if name, ok := strings.CutPrefix(line, "▶ "); ok {
			groups[name] = true
		} else if m := nodeLoadErr.FindStringSubmatch(line); m != nil {
			lastError = m[1]
		} else if m := tapResult.FindStringSubmatch(line); m != nil && m[3] == "" {
			leaf := i > 0 && lines[i-1] == "# Subtest: "+m[2]
			if m[1] == "not ok" {
				tapFailure(t, m[2], suites, tally.Indent(line), tally.After(lines, i, tapBodyEnd), lastError)
			} else if leaf && isScript(t, m[2]) {
				emptyFiles++
			}
		} else if m := specResult.FindStringSubmatch(line); m != nil && m[3] == "" {
			if m[1] == "✔" && isScript(t, m[2]) && !groups[m[2]] {
				emptyFiles++
			} else if at := specLocation.FindStringSubmatch(lines[max(i-1, 0)]); at != nil {
				body := tally.After(lines, i, specBodyEnd)
				t.Fail(nodeFailure(t, at[1], m[2], body, slices.Concat(body, at[:1]), lastError))
			}
		}
	}
}

func countNode(t *tally.Tally, summary []string, emptyFiles int) {
	n := map[string]int{}
	for _, line := range summary {
		if m := nodeFigure.FindStringSubmatch(line); m != nil {
			n[m[1]] = tally.Number(m[2])
		}
	}
	printed := tally.Counts{Passed: n["pass"], Failed: n["fail"] + n["cancelled"], Skipped: n["skipped"] + n["todo"]}
	actual := printed
	actual.Passed = max(printed.Passed-emptyFiles, 0)
	t.CountNested(actual, printed, actual)
}

func tapFailure(t *tally.Tally, name string, suites map[int]string, indent int, body []string, lastError string) {
	var file string
	var text, location, stack []string
	for i, line := range body {
		if tally.Indent(line) != indent+2 {
			continue
		}
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); {
		case key == "failureType" && value == "'subtestsFailed'":
			return
		case tapLocation.MatchString(line):
			file = tapLocation.FindStringSubmatch(line)[1]
			location = []string{line}
		case key == "stack":
			stack = body[i+1:]
		case key == "error" && !strings.HasPrefix(value, "|"):
			text = []string{strings.Trim(value, "'")}
		case key == "error":
			text = body[i+1:]
			if end := slices.IndexFunc(text, func(l string) bool { return tally.Indent(l) == indent+2 }); end >= 0 {
				text = text[:end]
			}
		}
	}
	for depth := min(indent, 40) - 4; depth >= 0; depth -= 4 {
		name = suites[depth][:min(len(suites[depth]), 200)] + " > " + name
	}
	t.Fail(nodeFailure(t, file, name, text, slices.Concat(stack, location), lastError))
}

func nodeFailure(t *tally.Tally, file, name string, text, trace []string, lastError string) tally.Failure {
	if isScript(t, name) {
		// A script's own assertion is a verdict.
		load := !strings.HasPrefix(lastError, "AssertionError")
		return tally.Failure{Name: name, Message: append([]string{lastError}, text...), Trace: trace, Load: load}
	}
	if file != "" {
		name = file + " > " + name
	}
	return tally.Failure{Name: name, Message: text, Trace: trace}
}
