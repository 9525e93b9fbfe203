package golang

import (
	_ "embed"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// maxPatternBytes keeps the -run pattern well below the limit on one argument.
const maxPatternBytes = 64 << 10

var (
	//go:embed record/go.sh
	goShim string
	//go:embed record/print.awk
	printEvents string

	testFunction  = regexp.MustCompile(`^(Test|Example|Fuzz)[\pL\pN_]*$`)
	moduleLine    = regexp.MustCompile(`(?m)^\s*module\s+"?([^\s"]+)`)
	eventStatuses = map[string]tally.Status{"pass": tally.Passed, "fail": tally.Failed, "skip": tally.Skipped}
)

var recorder = lang.Recorder{
	Files:   map[string]string{"go/print.awk": printEvents},
	Shims:   map[string]string{"go": goShim},
	Prepare: prepareRecorder,
	Log:     "go/events",
	ReadLog: readEvents,
}

func prepareRecorder(request lang.Request) map[string]string {
	files := map[string]string{}
	maps.Copy(files, writeSelection(request))
	maps.Copy(files, writeProbe(request))
	return files
}

// writeSelection tells the shim the folders that are wanted whole, those wanted in part, and the latter's tests.
func writeSelection(request lang.Request) map[string]string {
	if len(request.Only) == 0 {
		return nil
	}
	var whole, part []string
	titles := map[string]bool{}
	for _, entry := range request.Only {
		dir := path.Join(request.Root, entry.Path)
		if strings.HasSuffix(dir, ".go") {
			dir = path.Dir(dir)
		}
		switch {
		case entry.Title == "":
			whole = lang.AppendNew(whole, dir)
		case !testFunction.MatchString(entry.Title): // another language's test
		case entry.Path == "":
			return nil
		default:
			part = lang.AppendNew(part, dir)
			titles[entry.Title] = true
		}
	}
	pattern := "^(" + strings.Join(slices.Sorted(maps.Keys(titles)), "|") + ")$"
	if len(pattern) > maxPatternBytes {
		whole = append(whole, part...)
	}
	lines := func(dirs []string) string { return lang.Quote("\n" + strings.Join(dirs, "\n") + "\n") }
	return map[string]string{
		"go/only.sh": "whole=" + lines(whole) + "\npart=" + lines(part) + "\npattern=" + lang.Quote(pattern) + "\n",
	}
}

// moduleDirs maps each module's path to its folder.
func moduleDirs(tree *lang.Tree) map[string]string {
	modules := map[string]string{}
	for _, dir := range tree.DirsWith("go.mod") {
		m := moduleLine.FindSubmatch(tree.Read(dir, "go.mod"))
		if m == nil {
			continue
		}
		// A fixture below may have the same name.
		if known, ok := modules[string(m[1])]; !ok || lang.Within(known, dir) {
			modules[string(m[1])] = dir
		}
	}
	return modules
}

// readEvents reads what go test -json says of each test.
func readEvents(log string, tree *lang.Tree) []tally.Case {
	modules := moduleDirs(tree)
	var cases []tally.Case
	latest := map[string]int{}
	for line := range strings.Lines(log) {
		var e struct{ Action, Package, Test string }
		if json.Unmarshal([]byte(line), &e) != nil {
			continue
		}
		name := e.Package + " " + e.Test
		if i, started := latest[name]; started && eventStatuses[e.Action] != "" {
			cases[i].Status = eventStatuses[e.Action]
		} else if e.Action == "run" {
			latest[name] = len(cases)
			title, _, _ := strings.Cut(e.Test, "/")
			dir := packageDir(modules, e.Package)
			cases = append(cases, tally.Case{Name: name, Title: title, Path: dir, Status: tally.NotRun})
		}
	}
	return cases
}

func packageDir(modules map[string]string, pkg string) string {
	for _, module := range lang.Upward(pkg) {
		if dir, ok := modules[module]; ok {
			return path.Join(dir, strings.TrimPrefix(pkg, module))
		}
	}
	return ""
}
