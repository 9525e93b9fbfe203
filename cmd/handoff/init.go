package main

import (
	"errors"

	"github.com/spf13/cobra"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/agent/starter"
	"github.com/handoff-gate/handoff/internal/runner"
)

func initCommand() *cobra.Command {
	runs := localRuns{settings: config.DefaultSettings()}
	var action bool
	var uses string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a starter policy and instructions for agents, or a workflow for the Action",
		Long: `Write a starter policy to ` + config.PolicyPath + `. It lists the checks that are
found in the workflows and manifests, and that pass on the default branch.

Also add instructions for agents to AGENTS.md or CLAUDE.md. An existing policy
and existing instructions are kept.

With --action, write only ` + starter.WorkflowPath + `, starting from the setup
steps of the repository's own test job. Nothing is run.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if action {
				return starter.InitAction(cmd.Context(), ".", uses, cmd.OutOrStdout())
			}
			if cmd.Flags().Changed("uses") {
				return errors.New("--uses is only for --action")
			}
			defer runs.cleanUp()
			newRunner := func() (*runner.Runner, error) { return runs.newRunner(cmd) }
			return starter.Init(cmd.Context(), starter.Options{Dir: ".", Out: cmd.OutOrStdout(), Runner: newRunner})
		},
	}
	addSettings(cmd, &runs.settings, sandboxFlags(&runs.settings))
	cmd.Flags().BoolVar(&runs.noSandbox, "no-sandbox", false, noSandboxHelp)
	cmd.Flags().BoolVar(&action, "action", false, "write a workflow that runs Handoff in GitHub Actions")
	cmd.Flags().StringVar(&uses, "uses", ownAction(), "with --action, where the Action is, as `OWNER/NAME@REF`")
	return cmd
}

// ownAction names this program's release or, if it is none, the main branch.
func ownAction() string {
	ref := version()
	if !semver.IsValid(ref) || semver.Build(ref) != "" || module.IsPseudoVersion(ref) {
		ref = "main"
	}
	return "handoff-gate/handoff@" + ref
}
