package golang

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const maxLogLines = 50 // kept for one test

var (
	eventLine     = regexp.MustCompile(`^=== (RUN|PAUSE|CONT|NAME) +(\S+)$`)
	resultLine    = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+)(?: \([\d.]+s\))?$`)
	packageLine   = regexp.MustCompile(`^(ok|FAIL|\?) *\t(\S+)[\t ]((?:[\d.]+s|\(cached\)|\[).*)$`)
	noTestsLine   = regexp.MustCompile(`^\t\S+\t+coverage: |^go: warning: ".*" matched no packages`)
	benchmarkLine = regexp.MustCompile(`^Benchmark\S*\s+\d+\s|^fuzz: elapsed: |^\s*\d+\t.* ns/op`)
	buildHeading  = regexp.MustCompile(`^# \[?([^\s\]]+)\]?( \[\S+\])?$`)
	compileError  = regexp.MustCompile(`^(vet: )?\S+\.go:\d+:\d+: `)
	crashLine     = regexp.MustCompile(`^(panic|fatal error): `)
	sectionStart  = regexp.MustCompile(`^(# |FAIL|ok |\? |--- |=== |PASS$|panic: |fatal error: )`)
)

// unwrapJSON turns go test -json into the -v output of one package after another.
func unwrapJSON(lines []string) []string {
	out := make([]string, 0, len(lines))
	pending := map[string][]string{}
	var order []string
	flush := func(pkg string) {
		if len(pending[pkg]) > 0 {
			out = append(out, tally.Lines(strings.Join(pending[pkg], ""))...)
		}
		delete(pending, pkg)
	}
	for _, line := range lines {
		var e struct{ Action, Package, ImportPath, Test, Output string }
		isJSON := strings.HasPrefix(line, `{"`) && json.Unmarshal([]byte(line), &e) == nil
		switch {
		case !isJSON || e.Action == "" || e.Package+e.ImportPath == "":
			out = append(out, line)
		case e.Action == "build-output":
			out = append(out, strings.TrimSuffix(e.Output, "\n"))
		case e.Action == "output":
			order = append(order, e.Package)
			pending[e.Package] = append(pending[e.Package], e.Output)
		case e.Test == "":
			flush(e.Package)
		}
	}
	for _, pkg := range order {
		flush(pkg)
	}
	return out
}

// dropPassingLogs removes what a passing test printed, except its subtests' lines.
func dropPassingLogs(lines []string) []string {
	kept := make([]string, 0, len(lines))
	starts := map[string]int{}
	for _, line := range lines {
		if m := eventLine.FindStringSubmatch(line); m != nil && !strings.Contains(m[2], "/") {
			switch m[1] {
			case "RUN":
				starts[m[2]] = len(kept) + 1
			case "PAUSE": // other tests print from here on
				delete(starts, m[2])
			}
		} else if m := resultOf(line); m != nil && starts[m[2]] > 0 && tally.Indent(line) == 0 {
			if start := starts[m[2]]; m[1] == "PASS" && start <= len(kept) {
				own := slices.DeleteFunc(kept[start:], func(l string) bool {
					return !strings.Contains(l, " "+m[2]+"/") && !benchmarkLine.MatchString(l)
				})
				kept = kept[:start+len(own)]
			}
			delete(starts, m[2])
		} else if tally.IsCut(line) {
			starts = map[string]int{}
		}
		kept = append(kept, line)
	}
	return kept
}

// resultOf parses a test's result. An indented one that is not a subtest's is only quoted in a log.
func resultOf(line string) []string {
	m := resultLine.FindStringSubmatch(line)
	if m == nil || (tally.Indent(line) > 0 && !strings.Contains(m[2], "/")) {
		return nil
	}
	return m
}

type result struct{ status, name string }

// packageRun is the output of one package.
type packageRun struct {
	results        []result
	logs           map[string][]string
	current        string
	crash          []string
	verbose, bench bool
}

func readGoTest(t *tally.Tally, lines []string) {
	run := packageRun{logs: map[string][]string{}}
	builds := map[string][]string{}
	var lastBuild []string
	for i, line := range lines {
		if m := packageLine.FindStringSubmatch(line); m != nil {
			if strings.HasSuffix(m[3], " failed]") {
				errs := builds[m[2]]
				if errs == nil { // a package that it imports is broken
					errs = lastBuild
				}
				t.Fail(tally.Failure{Name: m[2], Message: errs, Trace: errs, Load: true})
				continue
			}
			run.finish(t, m[1], m[2], m[3])
			run = packageRun{logs: map[string][]string{}}
		} else if m := buildHeading.FindStringSubmatch(line); m != nil {
			lastBuild = slices.Clone(tally.After(lines, i, sectionStart))
			builds[strings.TrimSuffix(m[1], "_test")] = lastBuild
			t.Seen = t.Seen || failedToCompile(lastBuild)
		} else if noTestsLine.MatchString(line) {
			t.Seen = true
		} else if run.readLine(lines, i) {
			lines[i] = ""
		}
	}
	if len(run.results) > 0 { // a test binary run by hand, or output that stops short
		run.finish(t, "", "", "")
		t.Partial = true
	}
	if t.Seen && !t.Ran && len(t.Failures) == 0 && failedToCompile(lastBuild) {
		t.Fail(tally.Failure{Name: "go build", Message: lastBuild, Trace: lastBuild, Load: true})
	}
}

func failedToCompile(build []string) bool {
	return len(build) > 0 && compileError.MatchString(build[0])
}

// readLine reads line i, and reports whether it is a test's log.
func (r *packageRun) readLine(lines []string, i int) bool {
	line := lines[i]
	if m := eventLine.FindStringSubmatch(line); m != nil {
		r.verbose = true
		r.current = m[2]
	} else if m := resultOf(line); m != nil {
		r.results = append(r.results, result{status: m[1], name: m[2]})
		r.current = m[2]
	} else if benchmarkLine.MatchString(line) {
		r.bench = true
	} else if crashLine.MatchString(line) && r.crash == nil {
		r.crash = append([]string{line}, tally.After(lines, i, packageLine)...)
	} else if r.current != "" && tally.Indent(line) >= 4 {
		if len(r.logs[r.current]) < maxLogLines {
			r.logs[r.current] = append(r.logs[r.current], line)
		}
		return true
	}
	return false
}

// finish adds the package to the tally. The arguments are the parts of its last line.
func (r *packageRun) finish(t *tally.Tally, status, pkg, note string) {
	t.Seen = true
	if status == "ok" {
		r.results = slices.DeleteFunc(r.results, func(test result) bool { return test.status == "FAIL" })
	}
	all, top, leaves := r.count(t, pkg)
	// "[no tests to run]" also follows a filter that matches a test but none of its subtests.
	empty := strings.Contains(note, "[no test")
	wasCounted := t.Counted
	if !empty {
		t.CountNested(all, top, leaves)
	}
	crashed := status == "FAIL" && (all.Failed == 0 || r.crash != nil)
	if crashed && all.Failed == 0 {
		t.Fail(tally.Failure{Name: pkg, Message: r.crash, Trace: r.crash, Package: pkg})
	}
	passesUnlisted := !empty && !r.verbose
	if r.bench || crashed || passesUnlisted {
		t.RanUncounted()
		t.Counted = wasCounted
	}
}

// count counts the package's tests, and reports those that failed with no failing subtest.
func (r *packageRun) count(t *tally.Tally, pkg string) (all, top, leaves tally.Counts) {
	const maxNameBytes = 500
	hasSubtests := map[string]bool{}
	hasFailedSubtest := map[string]bool{}
	for _, test := range r.results {
		for i := range min(len(test.name), maxNameBytes) {
			if parent := test.name[:i]; test.name[i] == '/' {
				hasSubtests[parent] = true
				hasFailedSubtest[parent] = hasFailedSubtest[parent] || test.status == "FAIL"
			}
		}
	}
	byStatus := map[string]tally.Counts{"PASS": {Passed: 1}, "FAIL": {Failed: 1}, "SKIP": {Skipped: 1}}
	for _, test := range r.results {
		all.Add(byStatus[test.status])
		if !strings.Contains(test.name, "/") {
			top.Add(byStatus[test.status])
		}
		if !hasSubtests[test.name] {
			leaves.Add(byStatus[test.status])
		}
		if test.status == "FAIL" && !hasFailedSubtest[test.name] {
			log := r.logs[test.name]
			if len(log) == 0 {
				log = r.crash
			}
			name := strings.TrimSpace(pkg + " " + test.name)
			t.Fail(tally.Failure{Name: name, Message: log, Trace: log, Package: pkg})
		}
	}
	return all, top, leaves
}
