package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/ghaction"
)

const maxTokenBytes = 64 << 10

func actionCommand() *cobra.Command {
	var options ghaction.Options
	settings := config.DefaultSettings()
	cmd := &cobra.Command{
		Use:   "action",
		Short: "Run as a step of GitHub Actions; action.yml calls this",
		Long: `Judge the pull request or merge group that started this job, in the job's own
checkout and environment. The token is read from standard input, where no check
can find it.

Exit status: 0 if the job passes, 1 if it is blocked, 2 if there is no verdict.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			token, err := readInput(cmd, "-", maxTokenBytes)
			if err != nil {
				return fmt.Errorf("read the token: %w", err)
			}
			options.Token = strings.TrimSpace(string(token))
			options.Limits = settings.Limits()
			options.Out = cmd.OutOrStdout()
			passes, err := ghaction.Run(cmd.Context(), options)
			switch {
			case err != nil:
				return errShown
			case !passes:
				return errNo
			}
			return nil
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		ghaction.ShowError(cmd.OutOrStdout(), fmt.Errorf("an input is wrong; a time needs a unit, as in 30m, "+
			"and a switch is true or false: %w", err))
		return errShown
	})
	addSettings(cmd, &settings, limitFlags(&settings))
	flags := cmd.Flags()
	flags.StringVar(&options.Path, "path", ".", "the checkout's folder, relative to the workspace")
	flags.DurationVar(&options.CITimeout, "ci-timeout", 30*time.Minute, "how long to wait for another job's result")
	flags.BoolVar(&options.Install, "install", false, "install the dependencies for each run, as the App does")
	flags.BoolVar(&options.Probe, "probe", false, probeHelp)
	return cmd
}
