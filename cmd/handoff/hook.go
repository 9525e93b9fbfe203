package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/agent/hook"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/secret"
)

func hookCommand() *cobra.Command {
	runs := localRuns{settings: config.DefaultSettings()}
	options := hook.Options{App: os.Getenv("HANDOFF_APP_ID")}
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Answer one event of a coding agent; init --hooks sets this up",
		Long: `Read an agent's event from standard input, and print the answer.

At the start it gives the rules and the brief. Before a step it refuses what is
forbidden. At a stop it checks what the last message claims. Before compaction
and at the end it saves a draft.

Exit status: always 0, since an agent takes any other for a refusal.`,
	}
	// report prints an error and goes on, even past a panic.
	report := func(problem any) {
		if problem != nil {
			fmt.Fprintln(os.Stderr, "handoff hook:", secret.Conceal(fmt.Sprint(problem)))
		}
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		report(err)
		return nil
	})
	cmd.Run = func(cmd *cobra.Command, _ []string) {
		defer func() { report(recover()) }()
		defer runs.cleanUp()
		cmd.SetErr(io.Discard) // nobody watches the progress
		options.Runner = func(sandboxed bool) (*runner.Runner, error) {
			if err := fillFromEnvironment(sandboxFlags(&runs.settings)); err != nil {
				return nil, err
			}
			runs.noSandbox = !sandboxed
			runs.withhold("")
			return runs.newRunner(cmd)
		}
		report(hook.Run(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), options))
	}
	cmd.Flags().StringVar(&options.Agent, "agent", "", "the `AGENT` that calls: "+strings.Join(hook.Agents, ", "))
	return cmd
}
