package rust

import (
	"cmp"
	_ "embed"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

//go:embed record/cargo.sh
var cargoShim string

var recorder = lang.Recorder{Shims: map[string]string{"cargo": cargoShim}, Log: "cargo/log", ReadLog: readLog}

var (
	// With --nocapture, what tests print can come before a test's line, or between its name and its result.
	testLine = regexp.MustCompile(
		`test (\S+|\S+ - .*?\(line \d+\))(?: - (?:should panic|compile fail|compile))? \.\.\.(?: (.*))?$`)
	testOutcome = regexp.MustCompile(`^(ok|FAILED|ignored)(, .*)?$`)
	docTestName = regexp.MustCompile(`^(\S+) - (.*?) ?\(line (\d+)\)$`)

	outcomes = map[string]tally.Status{"ok": tally.Passed, "FAILED": tally.Failed, "ignored": tally.Skipped}
)

// A binaryRun is what one test binary printed.
type binaryRun struct {
	// heading is a match of cargoTarget.
	heading []string
	tests   []tally.Case
	// listed is set at the end of the results. The logs that follow may quote other runs.
	listed, ended bool
}

// readLog reads the output of each cargo test.
func readLog(log string, tree *lang.Tree) []tally.Case {
	var cases []tally.Case
	crates := crateFinder{tree: tree}
	for call := range strings.SplitSeq(log, "handoff: cargo starts\n") {
		for _, run := range readCall(tally.Lines(call)) {
			cases = append(cases, run.cases(&crates)...)
		}
	}
	return cases
}

func readCall(lines []string) (runs []*binaryRun) {
	var headings [][]string
	run := &binaryRun{ended: true}
	for _, line := range lines {
		if m := cargoTarget.FindStringSubmatch(line); m != nil && (run.ended || !run.listed) {
			headings = append(headings, m)
			run.ended = true
		} else if cargoStart.MatchString(line) && run.ended {
			run = &binaryRun{}
			if len(headings) > 0 {
				run.heading = headings[len(headings)-1]
			}
			runs = append(runs, run)
		} else if !run.ended {
			run.readLine(line)
		}
	}
	if len(runs) == 0 || runs[0].heading != nil {
		return runs
	}
	// The headings came on another stream. A crate's doc tests can take two runs, and follow all the other tests.
	endsInDocTests := len(headings) > 0 && headings[len(headings)-1][3] != ""
	if len(runs) < len(headings) || (len(runs) > len(headings) && !endsInDocTests) {
		return nil
	}
	for i, run := range runs {
		run.heading = headings[min(i, len(headings)-1)]
	}
	return runs
}

func (r *binaryRun) readLine(line string) {
	if m := cargoSummary.FindStringSubmatch(line); m != nil {
		r.finish(tally.Figures(m[1]))
		return
	}
	r.listed = r.listed || line == "failures:" || line == "successes:"
	if r.listed {
		return
	}
	if m := testLine.FindStringSubmatch(line); m != nil {
		r.tests = append(r.tests, tally.Case{Name: m[1], Status: tally.NotRun})
		line = m[2]
	}
	if m := testOutcome.FindStringSubmatch(line); m != nil && len(r.tests) > 0 {
		r.tests[len(r.tests)-1].Status = outcomes[m[1]]
	}
}

// finish holds the results against the summary.
func (r *binaryRun) finish(summary map[string]int) {
	counts := map[tally.Status]int{}
	for _, test := range r.tests {
		counts[test.Status]++
	}
	r.ended = true
	if summary["failed"] != counts[tally.Failed] || summary["ignored"] != counts[tally.Skipped] {
		return
	}
	for i, test := range r.tests {
		if test.Status == tally.NotRun { // its "ok" was lost among what the tests printed
			r.tests[i].Status = tally.Passed
		}
	}
}

func (r *binaryRun) cases(crates *crateFinder) []tally.Case {
	target := strings.TrimSpace(r.heading[2] + " " + r.heading[1] + r.heading[3])
	root := crates.rootFile(r.heading[1], r.heading[2])
	// Tests end in any order, and the doc tests of one item differ only in their lines.
	slices.SortStableFunc(r.tests, func(a, b tally.Case) int { return cmp.Compare(docLine(a.Name), docLine(b.Name)) })
	for i, test := range r.tests {
		modules := strings.Split(test.Name, "::")
		test.Title = modules[len(modules)-1]
		test.Path = crates.moduleFile(root, modules[:len(modules)-1])
		if m := docTestName.FindStringSubmatch(test.Name); m != nil {
			test.Title = m[2]
			test.Path = crates.rootFile(m[1], strings.TrimPrefix(target, "Doc-tests "))
		}
		test.Name = target + " " + cargoDocLine.ReplaceAllString(test.Name, "")
		r.tests[i] = test
	}
	return r.tests
}

func docLine(name string) int {
	if m := docTestName.FindStringSubmatch(name); m != nil {
		return tally.Number(m[3])
	}
	return 0
}

// A crateFinder finds source files. Cargo prints their paths from their own crate, which it does not name.
type crateFinder struct {
	tree *lang.Tree
	last string // the folder of the crate before: a crate's targets run one after another
}

func (f *crateFinder) rootFile(file, target string) string {
	dirs := slices.DeleteFunc(f.tree.DirsWith("Cargo.toml"), func(dir string) bool { return !f.tree.Has(dir, file) })
	if len(dirs) > 1 {
		name := strings.ReplaceAll(regexp.QuoteMeta(target), "_", "[_-]")
		declares := regexp.MustCompile(`(?m)^name\s*=\s*["']` + name + `["']`)
		i := slices.IndexFunc(dirs, func(dir string) bool { return declares.Match(f.tree.Read(dir, "Cargo.toml")) })
		if i < 0 {
			i = slices.Index(dirs, f.last)
		}
		dirs = dirs[max(i, 0) : i+1]
	}
	if len(dirs) == 0 {
		return ""
	}
	f.last = dirs[0]
	return path.Join(dirs[0], file)
}

// moduleFile returns the file of the innermost module that has one of its own.
func (f *crateFinder) moduleFile(root string, modules []string) string {
	for ; root != "" && len(modules) > 0; modules = modules[:len(modules)-1] {
		module := path.Join(path.Dir(root), path.Join(modules...))
		for _, file := range []string{module + ".rs", module + "/mod.rs"} {
			if f.tree.Has(".", file) {
				return file
			}
		}
	}
	return root
}
