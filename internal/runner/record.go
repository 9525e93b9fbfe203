package runner

import (
	"path"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// A recording gets the names of one step's tests. The zero value records nothing.
type recording struct {
	workspace *preparedWorkspace
	prelude   string
}

// startRecording cannot fail: a step that cannot be recorded still runs.
func (w *preparedWorkspace) startRecording(run checks.Run, step checks.Step) recording {
	paths := w.Paths()
	request := lang.Request{
		Root: paths.Tree, Dir: path.Join(paths.Tree, step.Dir), Only: wanted(run.Only),
		KeepGoing: run.KeepGoing || run.IsBaseline() || run.Graft.From != "",
	}
	files, prelude := testrun.Recorders(testrun.Setting{
		Request: request, Folder: paths.Scratch, Bash: paths.Bash,
		Script: step.Script, Files: w.tree.files, Read: w.tree.read,
	})
	if files == nil || w.ResetScratch(files) != nil {
		return recording{}
	}
	return recording{workspace: w, prelude: prelude}
}

// wanted widens each entry that a runner could not match. It returns nil if all tests must run.
func wanted(only []checks.TestCase) []lang.Wanted {
	var list []lang.Wanted
	for _, test := range only {
		entry := lang.Wanted{Path: test.Path}
		if test.Name != "" && !strings.Contains(test.Title, "REDACTED") && testrun.IsVerbatim(test.Title) {
			entry.Title = test.Title
			entry.Name = testrun.WithoutNumber(test.Name)
		}
		if entry.Path == "" && entry.Title == "" {
			return nil
		}
		list = append(list, entry)
	}
	return list
}

// cases reads the records of the step that has just ended.
func (r recording) cases(output testrun.Input) []checks.TestCase {
	if r.workspace == nil {
		return nil
	}
	output.Root = r.workspace.Paths().Tree
	read := func(name string) ([]byte, error) { return r.workspace.ReadScratch(name, maxReportBytes) }
	var cases []checks.TestCase
	for _, c := range testrun.Cases(output, read, secret.Redact) {
		cases = append(cases, checks.TestCase{
			Name: c.Name, Path: c.Path, Title: c.Title, Status: checks.TestStatus(c.Status), Generated: c.Generated,
		})
	}
	return cases
}
