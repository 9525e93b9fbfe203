package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/agent/starter"
	"github.com/handoff-gate/handoff/internal/runner"
)

func initCommand() *cobra.Command {
	var noSandbox bool
	settings := config.DefaultSettings()
	shared := sandboxFlags(&settings)
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a starter policy and instructions for agents",
		Long: "Write " + config.PolicyPath + " with the checks that the manifests offer and that pass on the default branch,\n" +
			"and add a section to AGENTS.md or CLAUDE.md. What is already there is kept.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmp.Or(fillFromEnvironment(shared), settings.ValidateSandbox()); err != nil {
				return err
			}
			scratch, err := os.MkdirTemp("", "handoff-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(scratch)
			return starter.Init(cmd.Context(), starter.Options{Dir: ".", Out: cmd.OutOrStdout(), Runner: func() (*runner.Runner, error) {
				r, err := runner.New(cmd.Context(), runner.Options{
					Dir: scratch, NoSandbox: noSandbox, Caches: cacheFolder(), Hide: []string{os.Getenv("HANDOFF_DATA_DIR")},
					SetupHosts: settings.SetupHosts, MaxProcesses: settings.MaxProcesses, MaxDisk: settings.MaxDisk,
				})
				if err == nil {
					r.Progress = terminal(cmd.ErrOrStderr()).Progress
				}
				return r, err
			}})
		},
	}
	cmd.Flags().BoolVar(&noSandbox, "no-sandbox", false, "try the checks as you, with your files and network; needed on macOS")
	cmd.Flags().AddFlagSet(shared)
	return cmd
}
