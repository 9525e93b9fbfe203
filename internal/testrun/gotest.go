package testrun

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const maxGoLogLines = 50 // kept for one test

var (
	goEvent   = regexp.MustCompile(`^=== (RUN|PAUSE|CONT|NAME) +(\S+)$`)
	goResult  = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+)(?: \([\d.]+s\))?$`)
	goPackage = regexp.MustCompile(`^(ok|FAIL|\?) *\t(\S+)[\t ]((?:[\d.]+s|\(cached\)|\[).*)$`)
	goNoTests = regexp.MustCompile(`^\t\S+\t+coverage: |^go: warning: ".*" matched no packages`)
	goBench   = regexp.MustCompile(`^Benchmark\S*\s+\d+\s|^fuzz: elapsed: |^\s*\d+\t.* ns/op`)
	goBuild   = regexp.MustCompile(`^# \[?([^\s\]]+)\]?( \[\S+\])?$`)
	goError   = regexp.MustCompile(`^(vet: )?\S+\.go:\d+:\d+: `)
	goCrash   = regexp.MustCompile(`^(panic|fatal error): `)
	goSection = regexp.MustCompile(`^(# |FAIL|ok |\? |--- |=== |PASS$|panic: |fatal error: )`)
)

// unwrapGoJSON turns go test -json into the -v output of one package after another.
func unwrapGoJSON(lines []string) []string {
	out := make([]string, 0, len(lines))
	pending := map[string][]string{}
	var order []string
	flush := func(pkg string) {
		if len(pending[pkg]) > 0 {
			out = append(out, split(strings.Join(pending[pkg], ""))...)
		}
		delete(pending, pkg)
	}
	for _, line := range lines {
		var e struct{ Action, Package, ImportPath, Test, Output string }
		switch {
		case !strings.HasPrefix(line, `{"`) || json.Unmarshal([]byte(line), &e) != nil || e.Action == "" || e.Package+e.ImportPath == "":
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

// dropPassingGoLogs removes what a passing test printed, but for its subtests' lines.
func dropPassingGoLogs(lines []string) []string {
	kept := make([]string, 0, len(lines))
	starts := map[string]int{}
	for _, line := range lines {
		if m := goEvent.FindStringSubmatch(line); m != nil && !strings.Contains(m[2], "/") {
			switch m[1] {
			case "RUN":
				starts[m[2]] = len(kept) + 1
			case "PAUSE": // other tests print from here on
				delete(starts, m[2])
			}
		} else if m := goResultOf(line); m != nil && starts[m[2]] > 0 && indentOf(line) == 0 {
			if start := starts[m[2]]; m[1] == "PASS" && start <= len(kept) {
				own := slices.DeleteFunc(kept[start:], func(l string) bool {
					return !strings.Contains(l, " "+m[2]+"/") && !goBench.MatchString(l)
				})
				kept = kept[:start+len(own)]
			}
			delete(starts, m[2])
		} else if cutMark.MatchString(line) {
			starts = map[string]int{}
		}
		kept = append(kept, line)
	}
	return kept
}

// goResultOf ignores an indented result that is no subtest's: a log quotes it.
func goResultOf(line string) []string {
	m := goResult.FindStringSubmatch(line)
	if m == nil || indentOf(line) > 0 && !strings.Contains(m[2], "/") {
		return nil
	}
	return m
}

type goVerdict struct{ status, name string }

// goRun is the output of one package.
type goRun struct {
	verdicts       []goVerdict
	logs           map[string][]string
	current        string
	crash          []string
	verbose, bench bool
}

func readGo(t *tally, lines []string) {
	run := goRun{logs: map[string][]string{}}
	builds := map[string][]string{}
	var lastBuild []string
	for i, line := range lines {
		if m := goPackage.FindStringSubmatch(line); m != nil {
			if strings.HasSuffix(m[3], " failed]") {
				errs := builds[m[2]]
				if errs == nil { // a package that it imports is broken
					errs = lastBuild
				}
				t.fail(failure{name: m[2], message: errs, trace: errs, load: true})
				continue
			}
			run.finish(t, m[1], m[2], m[3])
			run = goRun{logs: map[string][]string{}}
		} else if m := goBuild.FindStringSubmatch(line); m != nil {
			lastBuild = slices.Clone(after(lines, i, goSection))
			builds[strings.TrimSuffix(m[1], "_test")] = lastBuild
			if len(lastBuild) > 0 && goError.MatchString(lastBuild[0]) {
				t.seen = true
			}
		} else if goNoTests.MatchString(line) {
			t.seen = true
		} else if run.take(lines, i) {
			lines[i] = ""
		}
	}
	if len(run.verdicts) > 0 { // a test binary run by hand, or output that stops short
		run.finish(t, "", "", "")
		t.partial = true
	}
	if t.seen && !t.ran && len(t.failures) == 0 && len(lastBuild) > 0 && goError.MatchString(lastBuild[0]) {
		t.fail(failure{name: "go build", message: lastBuild, trace: lastBuild, load: true})
	}
}

// take reads line i, and reports whether it is a test's log.
func (r *goRun) take(lines []string, i int) bool {
	line := lines[i]
	if m := goEvent.FindStringSubmatch(line); m != nil {
		r.verbose, r.current = true, m[2]
	} else if m := goResultOf(line); m != nil {
		r.verdicts, r.current = append(r.verdicts, goVerdict{m[1], m[2]}), m[2]
	} else if goBench.MatchString(line) {
		r.bench = true
	} else if goCrash.MatchString(line) && r.crash == nil {
		r.crash = append([]string{line}, after(lines, i, goPackage)...)
	} else if r.current != "" && indentOf(line) >= 4 {
		if len(r.logs[r.current]) >= maxGoLogLines {
			return true
		}
		r.logs[r.current] = append(r.logs[r.current], line)
		return true
	}
	return false
}

func (r *goRun) finish(t *tally, status, pkg, note string) {
	t.seen = true
	if status == "ok" {
		r.verdicts = slices.DeleteFunc(r.verdicts, func(v goVerdict) bool { return v.status == "FAIL" })
	}
	parents, failedParents := map[string]bool{}, map[string]bool{}
	for _, v := range r.verdicts {
		for i := range min(len(v.name), 500) {
			if v.name[i] == '/' {
				parents[v.name[:i]] = true
				failedParents[v.name[:i]] = failedParents[v.name[:i]] || v.status == "FAIL"
			}
		}
	}
	var all, top, leaves counts
	for _, v := range r.verdicts {
		one := map[string]counts{"PASS": {passed: 1}, "FAIL": {failed: 1}, "SKIP": {skipped: 1}}[v.status]
		all.add(one)
		if !strings.Contains(v.name, "/") {
			top.add(one)
		}
		if !parents[v.name] {
			leaves.add(one)
		}
		if log := r.logs[v.name]; v.status == "FAIL" && !failedParents[v.name] {
			if len(log) == 0 {
				log = r.crash
			}
			t.fail(failure{name: strings.TrimSpace(pkg + " " + v.name), message: log, trace: log, pkg: pkg})
		}
	}
	// "[no tests to run]" also follows a filter that matches a test but none of its subtests.
	empty := strings.Contains(note, "[no test")
	counted := t.counted
	if !empty {
		t.countNested(all, top, leaves)
	}
	crashed := status == "FAIL" && (all.failed == 0 || r.crash != nil)
	if crashed && all.failed == 0 {
		t.fail(failure{name: pkg, message: r.crash, trace: r.crash, pkg: pkg})
	}
	if r.bench || crashed || !empty && !r.verbose {
		t.uncounted()
		t.counted = counted
	}
}
