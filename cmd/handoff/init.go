package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/agent/hook"
	"github.com/handoff-gate/handoff/internal/agent/hooksetup"
	"github.com/handoff-gate/handoff/internal/agent/starter"
	"github.com/handoff-gate/handoff/internal/runner"
)

func initCommand() *cobra.Command {
	runs := localRuns{settings: config.DefaultSettings()}
	setup := hooksetup.Options{Dir: "."}
	var action, hooks bool
	var uses string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a starter policy and instructions, hooks for agents, or a workflow for the Action",
		Long: `Write a starter policy to ` + config.PolicyPath + `. It lists the checks that are
found in the workflows and manifests, and that pass on the default branch.

Also add instructions for agents to AGENTS.md or CLAUDE.md. An existing policy
and existing instructions are kept.

With --action, write only ` + starter.WorkflowPath + `, starting from the setup
steps of the repository's own test job. Nothing is run.

With --hooks, only add Handoff's hooks and MCP server to the agents' settings in
this repository, with a step that installs it on their cloud machines.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			given := cmd.Flags().Changed
			switch {
			case given("uses") && !action:
				return errors.New("--uses is only for --action")
			case (given("agents") || given("install")) && !hooks:
				return errors.New("--agents and --install are only for --hooks")
			case !action && !hooks:
				defer runs.cleanUp()
				newRunner := func() (*runner.Runner, error) { return runs.newRunner(cmd) }
				return starter.Init(cmd.Context(), starter.Options{Dir: ".", Out: cmd.OutOrStdout(), Runner: newRunner})
			}
			if action {
				err = starter.InitAction(cmd.Context(), ".", uses, cmd.OutOrStdout())
			}
			if hooks && err == nil {
				setup.Out = cmd.OutOrStdout()
				err = hooksetup.Init(cmd.Context(), setup)
				if err == nil && releaseVersion() == "" && !given("install") {
					fmt.Fprintln(setup.Out, "\nThis program is no release, so cloud machines get the latest one, if any. "+
						"--install gives another command.")
				}
			}
			return err
		},
	}
	addSettings(cmd, &runs.settings, sandboxFlags(&runs.settings))
	flags := cmd.Flags()
	flags.BoolVar(&runs.noSandbox, "no-sandbox", false, noSandboxHelp)
	flags.BoolVar(&action, "action", false, "write a workflow that runs Handoff in GitHub Actions")
	flags.StringVar(&uses, "uses", "handoff-gate/handoff@"+cmp.Or(releaseVersion(), "main"),
		"with --action, where the Action is, as `OWNER/NAME@REF`")
	flags.BoolVar(&hooks, "hooks", false, "add hooks and the MCP server to the agents' settings")
	flags.StringSliceVar(&setup.Agents, "agents", hook.Agents, "with --hooks, the `agents` to set up")
	flags.StringVar(&setup.Install, "install",
		"npm install --global @handoff-gate/handoff@"+cmp.Or(strings.TrimPrefix(releaseVersion(), "v"), "latest"),
		"with --hooks, the `command` that installs Handoff on a cloud machine")
	return cmd
}

// releaseVersion is this program's version, or "" if it is no release.
func releaseVersion() string {
	v := version()
	if !semver.IsValid(v) || semver.Build(v) != "" || module.IsPseudoVersion(v) {
		return ""
	}
	return v
}
