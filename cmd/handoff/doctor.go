package main

import (
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/doctor"
	"github.com/handoff-gate/handoff/internal/enroll"
	"github.com/handoff-gate/handoff/internal/github"
)

// repoArgument also takes the address that a browser or a clone shows.
var repoArgument = regexp.MustCompile(`^(?:https?://[^/]+/|git@[^:/]+:)?(\w[\w.-]*)/(\.*[\w-][\w.-]*?)(?:\.git)?/?$`)

func doctorCommand() *cobra.Command {
	settings := config.DefaultSettings()
	cmd := &cobra.Command{
		Use:   "doctor [OWNER/REPO]",
		Short: "Check this install, and say how to fix what is wrong",
		Long: "Check the sandbox, the App's key, permissions, events, webhook and recent deliveries and, for a repository,\n" +
			"its policy and whether the gate is required. Run it as the server's user, with the server's flags and variables.\n" +
			"It changes nothing, so the server may be running.\n\nExit status: 0 no check failed, 1 one did, 2 it could not start.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var options doctor.Options
			if len(args) == 1 {
				match := repoArgument.FindStringSubmatch(args[0])
				if match == nil {
					return errors.New("name the repository as OWNER/REPO, such as acme/shop")
				}
				options.Repo = github.Repo{Owner: match[1], Name: match[2]}
			}
			if err := fillFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			if err := validateLimits(settings); err != nil {
				return err
			}
			if options.Settings, err = enroll.Load(settings); err != nil {
				return err
			}
			// A missing credential is a finding. A malformed setting keeps us from starting.
			complete := options.Settings
			complete.AppID, complete.PrivateKeyFile, complete.WebhookSecret = 1, "set", "set"
			if err := complete.Validate(); err != nil {
				return err
			}
			if options.Needs, err = enroll.Grants(); err != nil {
				return err
			}
			if !doctor.Run(cmd.Context(), cmd.OutOrStdout(), options) {
				return errNo
			}
			return nil
		},
	}
	cmd.Flags().AddFlagSet(serverFlags(&settings))
	return cmd
}
