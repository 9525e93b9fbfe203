package runner

import (
	"fmt"
	"maps"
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
	request := w.request(step, run.Only)
	request.KeepGoing = run.KeepGoing || run.IsBaseline() || run.Graft.From != ""
	started, _ := w.record(request, step, nil)
	return started
}

func (w *preparedWorkspace) request(step checks.Step, only []checks.TestCase) lang.Request {
	root := w.Paths().Tree
	return lang.Request{Root: root, Dir: path.Join(root, step.Dir), Only: wanted(only)}
}

// record writes the recorders, and any more files, to the scratch folder.
func (w *preparedWorkspace) record(request lang.Request, step checks.Step, more map[string]string) (recording, error) {
	paths := w.Paths()
	files, prelude := testrun.Recorders(testrun.Setting{
		Request: request, Folder: paths.Scratch, Bash: paths.Bash,
		Script: step.Script, Files: w.tree.files, Read: w.tree.read,
	})
	if files == nil {
		return recording{}, fmt.Errorf("the tests cannot be recorded in %q", paths.Scratch)
	}
	maps.Copy(files, more)
	if err := w.ResetScratch(files); err != nil {
		return recording{}, err
	}
	return recording{workspace: w, prelude: prelude}, nil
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
	var cases []checks.TestCase
	for _, c := range testrun.Cases(output, r.read, secret.Redact) {
		cases = append(cases, checks.TestCase{
			Name: c.Name, Path: c.Path, Title: c.Title, Status: checks.TestStatus(c.Status), Generated: c.Generated,
		})
	}
	return cases
}

// hits reads the coverage of the step that has just ended.
func (r recording) hits(output testrun.Input, request lang.Request) ([]lang.Hit, error) {
	return testrun.Hits(output, request, r.read)
}

// read may be called while the step runs.
func (r recording) read(name string) ([]byte, error) {
	return r.workspace.ReadScratch(name, maxReportBytes)
}
