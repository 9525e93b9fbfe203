package runner

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/egress"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/testrun"
)

const (
	maxReportBytes = 32 << 20
)

// runStep runs one command, reads what its test runner said, and puts the tracked files back.
func (j *job) runStep(ctx context.Context, workspace *prepared, step checks.Step, live io.Writer) (result checks.Result, err error) {
	script := prelude(j.run, step) + shell.Runnable(step.Script)
	hosts := j.run.Sandbox.Network
	command := sandbox.Command{Script: workspace.plan.Prelude(step.Dir, !j.options.NoSandbox) + script, Dir: step.Dir, Timeout: j.run.Sandbox.Timeout, Live: live}
	if workspace.fetched || len(hosts) > 0 {
		command.Env = j.mirrorEnv(len(hosts) > 0)
	}
	var ran sandbox.Result
	var refused []string
	if len(hosts) > 0 {
		ran, refused, err = j.runOnline(ctx, workspace.Workspace, command, egress.Rules{Hosts: hosts})
	} else {
		ran, err = workspace.Run(ctx, command)
	}
	if err != nil {
		return checks.Result{}, err
	}
	result = checks.Result{
		ExitCode: ran.ExitCode, TimedOut: ran.TimedOut, Output: secret.Redact(ran.Output), Seconds: ran.Duration.Seconds(),
		Limit: ran.Limit, Refused: refused,
	}
	if ran.Unready != "" {
		result.Output = secret.Redact(ran.Unready)
		result.Unready, _, _ = strings.Cut(result.Output, "\n")
		_, err = workspace.Restore()
		return result, err
	}
	files := func() []string { return workspace.tree.files }
	// Reports past the limit are not read; the exit status still decides.
	reports, _ := workspace.NewFiles(func(name string) bool { return path.Ext(name) == ".xml" }, maxReportBytes)
	result.Tests = testsOf(testrun.Read(testrun.Input{Output: result.Output, Reports: reports, Root: sandbox.TreePath, Dir: step.Dir, Files: files}))
	if tests := result.Tests; result.Passed() && tests != nil && tests.Totals == nil && len(tests.Failures) > 0 &&
		!slices.ContainsFunc(tests.Failures, func(f checks.TestFailure) bool { return !f.Load }) {
		result.Tests = nil // "no such file" in the log of a command that passed is no test result
	}
	for _, failure := range workspace.failures {
		if !workspace.plan.Concerns(failure.command, checkOf(step)) {
			continue
		}
		if result.Unmet += failure.command.Key; !result.Passed() && result.Setup == "" {
			result.Setup = failure.cause
			result.Output += "\nhandoff: before this check, " + failure.cause + ":\n" + failure.log
		}
	}
	result.Rewrote, err = workspace.Restore()
	return result, err
}

func testsOf(report *testrun.Report) *checks.Tests {
	if report == nil {
		return nil
	}
	tests := &checks.Tests{Passed: report.Passed, Failed: report.Failed, Skipped: report.Skipped, Totals: report.Totals, None: report.None}
	for _, failure := range report.Failures {
		failure.Name, failure.Message = secret.Redact(failure.Name), secret.Redact(failure.Message)
		tests.Failures = append(tests.Failures, checks.TestFailure(failure))
	}
	return tests
}
