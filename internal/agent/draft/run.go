package draft

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/testrun"
)

const (
	maxOutput = 4 << 20
	// These limit what is shown of a command: the last lines of its output, and its failed tests.
	linesOnPass    = 10
	linesOnFailure = 100
	shownFailures  = 10
)

// gitLocation is set under a git hook, and would point a check's own git at this repository.
var gitLocation = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR)=`)

// run runs a check, and records its result.
func (d *drafter) run(ctx context.Context, check *comments.Check) error {
	if shell.PurposeOf(check.Run) == shell.Serves {
		d.warn("`%s` is recorded as not_run, because it would never exit.", check.Run)
		return nil
	}
	d.printf("running %s", check.Run)
	began := time.Now()
	state, log, err := d.execute(ctx, *check)
	if err != nil {
		return err
	}
	output := log.String()
	report := testrun.Read(testrun.Input{Output: output, Root: d.repo.Root(), Dir: check.Dir, Files: noFiles})
	if !state.Success() {
		failed := failure{check.Run, output, state.ExitCode(), report, absentFrom(d.searchPath(*check))}
		if program := failed.missingProgram(); program != "" {
			d.printTail(output, linesOnPass)
			d.note("warning: `%s` is recorded as not_run: the command `%s` was not found.", check.Run, program)
			return nil
		}
	}
	if !log.cut {
		check.Tests = d.testCount(report, output)
	}
	took := time.Since(began).Round(100 * time.Millisecond)
	if !state.Success() {
		check.Result = comments.Failed
		d.printTail(output, linesOnFailure)
		if report != nil {
			for _, failure := range report.Failures[:min(len(report.Failures), shownFailures)] {
				d.printTail("failed test: "+failure.Name+"\n"+failure.Message, linesOnFailure)
			}
		}
		d.printf("failed in %s: %s", took, state)
		return nil
	}
	check.Result = comments.Passed
	d.printTail(output, linesOnPass)
	d.printf("passed in %s", took)
	if why := whyProvesNothing(check.Run, report); why != "" {
		d.warn("`%s` is hollow (it proves nothing), so the App will not count it: %s.", check.Run, why)
	}
	return nil
}

func noFiles() []string { return nil }

// whyProvesNothing says why a pass is not evidence. It returns "" if the pass is.
func whyProvesNothing(script string, report *testrun.Report) string {
	switch why := shell.Hollow(shell.Runnable(script)); {
	case shell.PurposeOf(script) != shell.Verifies:
		return ""
	case why != "" || report == nil:
		return why
	case report.None:
		return "it ran no test"
	case report.Failed > 0 && !shell.Inverts(script):
		return "it exits with 0 although a test failed"
	}
	return ""
}

func (d *drafter) execute(ctx context.Context, check comments.Check) (*os.ProcessState, *tailBuffer, error) {
	log := &tailBuffer{}
	cmd := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", shell.Runnable(check.Run))
	cmd.Dir = filepath.Join(d.repo.Root(), check.Dir)
	cmd.Env = d.environment(cmd.Environ(), check)
	cmd.Stdout = log
	cmd.Stderr = log
	// With no terminal, a prompt fails where it would hang.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A server left in the background holds the output open.
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return nil, nil, fmt.Errorf("start a check: %w", err)
	}
	_ = cmd.Cancel() // fails when nothing was left running
	return cmd.ProcessState, log, ctx.Err()
}

// searchPath lists the folders in which a check's programs are looked for: the project's own, then the user's.
func (d *drafter) searchPath(check comments.Check) (path []string) {
	for dir := filepath.Clean(check.Dir); ; dir = filepath.Dir(dir) {
		folder := filepath.Join(d.repo.Root(), dir)
		path = append(path, filepath.Join(folder, "node_modules/.bin"), filepath.Join(folder, ".venv/bin"))
		if dir == "." {
			return append(path, filepath.SplitList(os.Getenv("PATH"))...)
		}
	}
}

// environment adds the variables that the App sets to the user's own. Later entries win.
func (d *drafter) environment(own []string, check comments.Check) []string {
	env := append(slices.DeleteFunc(own, gitLocation.MatchString),
		"CI=true", "PYTHONDONTWRITEBYTECODE=1", "PATH="+strings.Join(d.searchPath(check), ":"))
	if shell.KindOf(check.Run)&shell.Test != 0 {
		// Go lists its tests only when verbose.
		env = append(env, "GOFLAGS="+strings.TrimSpace(os.Getenv("GOFLAGS")+" -v"))
	}
	return env
}

// printTail prints the last lines of a log.
func (d *drafter) printTail(log string, lines int) {
	// The scan starts early enough to see the head of a key that ends among the lines shown.
	const longestKey = 200
	const longestLine = 2000
	for line := range strings.Lines(lastLines(secret.Conceal(lastLines(log, lines+longestKey)), lines)) {
		fmt.Fprintf(d.Progress, "  %.*s\n", longestLine, strings.TrimRight(line, "\r\n"))
	}
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}

// A tailBuffer keeps the end of a stream.
type tailBuffer struct {
	kept []byte
	cut  bool
}

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > maxOutput {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-maxOutput/2:]...)
		t.cut = true
	}
	return len(p), nil
}

func (t *tailBuffer) String() string { return strings.ToValidUTF8(string(t.kept), "?") }
