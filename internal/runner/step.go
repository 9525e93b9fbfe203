package runner

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/egress"
	"github.com/handoff-gate/handoff/internal/logtext"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/testrun"
)

const maxReportBytes = 32 << 20

// runStep runs step i, reads what its test runner said, and puts the tracked files back.
func (a *activeRun) runStep(ctx context.Context, workspace *preparedWorkspace, i int) (checks.Result, error) {
	step := a.run.Steps[i]
	live := &liveLog{}
	if a.source.Live != nil {
		stop := live.follow(func(text string) { a.source.Live(i, text) })
		defer stop()
	}
	if err := workspace.AddFiles(a.refFiles(workspace.tree, step)); err != nil {
		return checks.Result{}, err
	}
	finder := logtext.NewFinder(step.Expect)
	recording := workspace.startRecording(a.run, step)
	ran, refused, err := a.runCommand(ctx, workspace, step, recording.prelude, io.MultiWriter(live, finder))
	if err != nil {
		return checks.Result{}, err
	}
	result := checks.Result{
		ExitCode: ran.ExitCode, TimedOut: ran.TimedOut, Output: secret.RedactLog(ran.Output),
		Seconds: ran.Duration.Seconds(), Limit: ran.Limit, Refused: refused, RefusedCalls: ran.RefusedCalls,
		Searched: step.Expect != "", Missing: finder.Missing(),
	}
	if ran.Unready != "" {
		result.Output = secret.Redact(ran.Unready)
		result.Unready, _, _ = strings.Cut(result.Output, "\n")
		_, err = workspace.Restore()
		return result, err
	}
	output := workspace.testInput(step, result)
	output.IsAbsent = a.absenceProbe(ctx, workspace, step)
	result.Tests = readTests(output)
	result.Cases = recording.cases(output)
	result.Lacks = testrun.Lacks(output)
	for _, failure := range workspace.failures {
		if !workspace.plan.Affects(failure.command, checkOf(step)) {
			continue
		}
		result.Unmet += failure.command.Key
		if !result.Passed() && result.Setup == "" {
			result.Setup = failure.cause
			setupLog := "\nhandoff: before this check, " + failure.cause + ":\n" + failure.log
			setupLog = strings.ToValidUTF8(setupLog, "?") // so that storing it as JSON keeps its length
			result.Output += setupLog
			result.SetupLogBytes = len(setupLog)
		}
	}
	result.Output = a.asInJob(result.Output, workspace)
	result.Rewrote, err = workspace.Restore()
	return result, err
}

// runCommand also lists the hosts that the command was refused. record is shell code that starts the recorders.
func (a *activeRun) runCommand(
	ctx context.Context, workspace *preparedWorkspace, step checks.Step, record string, live io.Writer,
) (sandbox.Result, []string, error) {
	script := workspace.plan.Prelude(step.Dir, !a.options.NoSandbox) + a.prelude(step) + record
	script += shell.Runnable(step.Script)
	command := sandbox.Command{Script: script, Dir: step.Dir, Timeout: a.run.Sandbox.Timeout, Live: live}
	if hosts := a.run.Sandbox.Network; len(hosts) > 0 {
		command.Env = a.mirrorEnv(true)
		return a.runOnline(ctx, workspace.Workspace, command, egress.Rules{Hosts: hosts})
	}
	if workspace.ranSetup {
		command.Env = a.mirrorEnv(false)
	}
	ran, err := workspace.Run(ctx, command)
	return ran, nil, err
}

// prelude is shell code that runs ahead of a step's own, on the same line.
func (a *activeRun) prelude(step checks.Step) (script string) {
	for _, l := range ecosystem.All {
		if step.CountTests {
			script += l.CountTests
		}
	}
	return script
}

// testInput collects what the step that has just ended left behind.
func (w *preparedWorkspace) testInput(step checks.Step, result checks.Result) testrun.Input {
	input := w.treeInput(step)
	input.Output = result.Output
	input.Passed = result.Passed()
	// Reports past the limit are not read; the exit status still decides.
	input.Reports, _ = w.NewFiles(func(name string) bool { return path.Ext(name) == ".xml" }, maxReportBytes)
	return input
}

// treeInput has only what is known before the step ends.
func (w *preparedWorkspace) treeInput(step checks.Step) testrun.Input {
	return testrun.Input{
		Root: w.Paths().Tree, Dir: step.Dir, Files: func() []string { return w.tree.files }, Read: w.tree.read,
	}
}

// readTests returns nil if no test runner is recognised.
func readTests(output testrun.Input) *checks.Tests {
	report := testrun.Read(output)
	if report == nil {
		return nil
	}
	isTestFailure := func(f testrun.Failure) bool { return !f.Load }
	onlyLoadErrors := len(report.Failures) > 0 && !slices.ContainsFunc(report.Failures, isTestFailure)
	if output.Passed && report.Totals == nil && onlyLoadErrors {
		return nil // "no such file" in the log of a command that passed is not a test result
	}
	tests := &checks.Tests{
		Passed: report.Passed, Failed: report.Failed, Skipped: report.Skipped, Totals: report.Totals, None: report.None,
	}
	for _, failure := range report.Failures {
		failure.Name = secret.Redact(failure.Name)
		failure.Message = secret.Redact(failure.Message)
		tests.Failures = append(tests.Failures, checks.TestFailure(failure))
	}
	return tests
}
