package draft

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/transcript"
	"github.com/handoff-gate/handoff/internal/git"
)

func TestExtractChecks(t *testing.T) {
	for script, want := range map[string]string{
		"go test ./... 2>&1 | grep -v ok | tail -5":           "go test ./...",
		"sed -i s/a/b/ x.go && go vet ./... && git commit -a": "go vet ./...",
		"cd web; npm test; echo \"exit $?\"":                  "cd web && npm test",
		"cat >x_test.go <<EOF\npackage x\nEOF\ngo test .":     "go test .",
		"export A=1 && mkdir -p out && make test":             "export A=1 && mkdir -p out && make test",
		"npm start & sleep 1; npm test":                       "npm start & sleep 1; npm test",
		"go test ./...; s=$?; exit $s":                        "go test ./...; s=$?; exit $s",
		"pytest -k 'a | b' | tee log":                         "pytest -k 'a | b'",
		"go test ./... && git diff --exit-code":               "go test ./... && git diff --exit-code",
		"go test ./... # all of them":                         "go test ./...",
	} {
		if got, _ := extractChecks(script); got != want {
			t.Errorf("essence(%q) = %q, want %q", script, got, want)
		}
	}
}

func TestChecksCode(t *testing.T) {
	for script, want := range map[string]bool{
		"make integration": true, "npm run smoke": true, "cd api && pytest": true,
		"make deploy": false, "rm -r integration": false, "git checkout main": false,
	} {
		if checksCode(script) != want {
			t.Errorf("checksCode(%q) is not %v", script, want)
		}
	}
}

func TestRelativeCheck(t *testing.T) {
	for _, c := range []struct {
		script, run, dir string
		inside           bool
	}{
		{`cd "/my shop/web" && npm test`, "npm test", "web", true},
		{"cd /my\\ shop && make", "cd /my\\ shop && make", "api", true},
		{`pytest "/my shop/tests"`, `pytest "../tests"`, "api", true},
		{`pytest "/my shopping"`, `pytest "/my shopping"`, "api", true},
		{"cd /other; make test", "make test", "../other", false},
	} {
		if got, inside := relativeCheck(c.script, "/my shop/api", "/my shop"); got.Run != c.run || got.Dir != c.dir || inside != c.inside {
			t.Errorf("place(%q) = %q in %q, %v", c.script, got.Run, got.Dir, inside)
		}
	}
}

func TestResultFromTranscript(t *testing.T) {
	const summary = "===== 3 passed in 0.1s ====="
	for _, c := range []struct {
		command transcript.Command
		want    comments.Result
		counted bool
	}{
		{transcript.Command{Run: "pytest", Outcome: transcript.Passed, Output: summary}, comments.Passed, true},
		{transcript.Command{Run: "pytest", Outcome: transcript.Passed, Output: "…\n" + summary}, comments.Passed, false},
		{transcript.Command{Run: "set -o pipefail; pytest | tail", Outcome: transcript.Passed, Output: summary}, comments.Passed, false},
		{transcript.Command{Run: "pytest | tail", Outcome: transcript.Passed, Output: summary}, comments.NotRun, false},
		{transcript.Command{Run: "pytest | grep failed", Outcome: transcript.Passed}, comments.NotRun, false},
		{transcript.Command{Run: "pytest | grep failed", Outcome: transcript.Failed}, comments.NotRun, false},
		{transcript.Command{Run: "pytest; echo done", Outcome: transcript.Passed}, comments.NotRun, false},
		{transcript.Command{Run: "pytest", Outcome: transcript.Passed, BeforeLastEdit: true}, comments.NotRun, false},
		{transcript.Command{Run: "pytest", Outcome: transcript.TimedOut}, comments.NotRun, false},
		{transcript.Command{Run: "pytest", Outcome: transcript.Failed}, comments.Failed, false},
		{transcript.Command{Run: "pytest && git push", Outcome: transcript.Failed, Output: summary}, comments.NotRun, false},
	} {
		_, dropped := extractChecks(c.command.Run)
		if got := new(drafter).resultFromTranscript(comments.Check{Result: comments.NotRun}, c.command, dropped); got.Result != c.want || (got.Tests != nil) != c.counted {
			t.Errorf("%+v gives %+v", c.command, got)
		}
	}
}

func TestChangedFilesFallBackToFolders(t *testing.T) {
	files, omitted := changedFiles([]git.Change{{Path: "a/b/c.go"}, {Path: "a/b/\xff"}, {Path: "d/e.go"}})
	if want := []comments.ChangedFile{{Path: "a/b/"}, {Path: "a/b/c.go"}, {Path: "d/e.go"}}; !slices.Equal(files, want) || omitted != nil {
		t.Errorf("got %v, omitting %v", files, omitted)
	}
}

func TestLongListsFitInABlock(t *testing.T) {
	var names []string
	var changes []git.Change
	for i := range 5000 {
		names = append(names, fmt.Sprintf("%s%d/%d", strings.Repeat("é", 100), i%140, i))
		changes = append(changes, git.Change{Path: names[i]})
	}
	h := comments.Handoff{Brief: "Generated.", Commit: "0123456", Base: "1234e67", Worktree: comments.Worktree{Dirty: truncateList(names), Untracked: truncateList(names)}}
	h.ChangedFiles, _ = changedFiles(changes)
	if read, err := sanitize(h); err != nil || len(read.ChangedFiles) != 140 || read.Commit != h.Commit || read.Base != h.Base {
		t.Errorf("read back %v: %v", read, err)
	}
}
