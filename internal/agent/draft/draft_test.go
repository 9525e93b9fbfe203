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

func TestMissingProgramInTranscript(t *testing.T) {
	const failedTest = "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n"
	const noLint = "bash: line 1: staticcheck: command not found"
	for _, c := range []struct {
		run, output string
		exitCode    int
		want        comments.Result
	}{
		{"staticcheck", noLint, 127, comments.NotRun},
		{"pytest", "(eval):1: command not found: pytest", 127, comments.NotRun},
		{"npm test", "> jest\n\nsh: 1: jest: not found", 127, comments.NotRun},
		{"make test", "make: pytest: No such file or directory\nmake: *** [Makefile:2: test] Error 127", 2, comments.NotRun},
		{"make test", noLint + "\nmake: *** [Makefile:2: test] Error 1", 2, comments.Failed},
		{"sh test.sh", noLint, 1, comments.Failed},
		{"sh test.sh", "", 127, comments.Failed},
		{"sh test.sh", "FAIL: the total\n" + noLint, 127, comments.Failed},
		{"./test.sh", "bash: line 1: ./test.sh: No such file or directory", 127, comments.Failed},
		{"go test ./...; staticcheck", failedTest + noLint, 127, comments.Failed},
	} {
		command := transcript.Command{Run: c.run, Outcome: transcript.Failed, ExitCode: c.exitCode, Output: c.output}
		got := new(drafter).resultFromTranscript(comments.Check{Result: comments.NotRun}, command, false)
		if got.Result != c.want {
			t.Errorf("%+v gives %+v", c, got)
		}
	}
}

func TestMissingFallbackHidesNoFailure(t *testing.T) {
	const noLint = "bash: line 1: lint: command not found\n"
	for output, want := range map[string]string{noLint: "", "bash: line 1: check: command not found\n" + noLint: "check"} {
		failed := failure{script: "check || lint", output: output, exitCode: 127, isAbsent: absentFrom(nil)}
		if got := failed.missingProgram(); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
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
