package main

import (
	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/agent/starter"
	"github.com/handoff-gate/handoff/internal/runner"
)

func initCommand() *cobra.Command {
	runs := localRuns{settings: config.DefaultSettings()}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a starter policy and instructions for agents",
		Long: `Write a starter policy to ` + config.PolicyPath + `. It lists the checks that are
found in the workflows and manifests, and that pass on the default branch.

Also add instructions for agents to AGENTS.md or CLAUDE.md. An existing policy
and existing instructions are kept.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer runs.cleanUp()
			newRunner := func() (*runner.Runner, error) { return runs.newRunner(cmd) }
			return starter.Init(cmd.Context(), starter.Options{Dir: ".", Out: cmd.OutOrStdout(), Runner: newRunner})
		},
	}
	addSettings(cmd, &runs.settings, sandboxFlags(&runs.settings))
	cmd.Flags().BoolVar(&runs.noSandbox, "no-sandbox", false, noSandboxHelp)
	return cmd
}
