package runner

import (
	"context"
	"strconv"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/sandbox"
)

const (
	// maxProbes bounds the questions that one step's output can cause.
	maxProbes    = 12
	probeTimeout = 2 * time.Minute
	// absentStatus is a status that no failure of the probe itself gives.
	absentStatus = 44
)

// absenceProbe returns the function that asks a step's workspace whether it lacks a program or an absolute path.
// The step's output only says so, and may be wrong.
func (a *activeRun) absenceProbe(
	ctx context.Context, workspace *preparedWorkspace, step checks.Step,
) func(string) bool {
	answers := map[string]bool{}
	return func(name string) bool {
		if absent, asked := answers[name]; asked || len(answers) == maxProbes {
			return absent
		}
		script := workspace.plan.Prelude(step.Dir, !a.options.NoSandbox) + "name=" + lang.Quote(name) +
			`; [[ $name == /* && -e $name ]] || type -P -- "$name" || exit ` + strconv.Itoa(absentStatus)
		ran, err := workspace.Run(ctx, sandbox.Command{Script: script, Dir: step.Dir, Timeout: probeTimeout})
		answers[name] = err == nil && ran.ExitCode == absentStatus
		return answers[name]
	}
}
