package verify

import (
	"context"
	"path"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/testrun"
)

const (
	maxReportBytes = 32 << 20
)

// runStep runs one command, reads what its test runner said, and puts the tracked files back.
func runStep(ctx context.Context, workspace *sandbox.Workspace, run checks.Run, step checks.Step, files func() []string) (checks.Result, error) {
	script := prelude(run, step) + shell.Runnable(step.Script)
	ran, err := workspace.Run(ctx, sandbox.Command{Script: script, Dir: step.Dir, Timeout: run.Sandbox.Timeout})
	if err != nil {
		return checks.Result{}, err
	}
	result := checks.Result{ExitCode: ran.ExitCode, TimedOut: ran.TimedOut, Output: secret.Redact(ran.Output), Seconds: ran.Duration.Seconds()}
	// Reports past the limit are not read; the exit status still decides.
	reports, _ := workspace.NewFiles(func(name string) bool { return path.Ext(name) == ".xml" }, maxReportBytes)
	result.Tests = testsOf(testrun.Read(testrun.Input{Output: result.Output, Reports: reports, Root: sandbox.TreePath, Dir: step.Dir, Files: files}))
	if tests := result.Tests; result.Passed() && tests != nil && tests.Totals == nil && len(tests.Failures) > 0 &&
		!slices.ContainsFunc(tests.Failures, func(f checks.TestFailure) bool { return !f.Load }) {
		result.Tests = nil // "no such file" in the log of a command that passed is no test result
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
