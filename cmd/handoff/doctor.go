package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/app"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/doctor"
	"github.com/handoff-gate/handoff/internal/enroll"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// repoArgument matches OWNER/REPO, alone or at the end of a web or clone URL.
var repoArgument = regexp.MustCompile(`^(?:https?://[^/]+/|git@[^:/]+:)?(\w[\w.-]*)/(\.*[\w-][\w.-]*?)(?:\.git)?/?$`)

func doctorCommand() *cobra.Command {
	settings := config.DefaultSettings()
	var live liveFlags
	cmd := &cobra.Command{
		Use:   "doctor [OWNER/REPO]",
		Short: "Check this installation, and say how to fix what is wrong",
		Long: `Check the sandbox, the running server, its database, and the GitHub App: its key,
permissions, events, webhook, recent deliveries and both secrets. If you name a
repository, also check its policy, and whether it requires the handoff check.
What cannot be tested is marked "skip", with the reason.

Run it as the server's user, with the server's flags and environment variables.
It changes nothing. To test the webhook secret, it has GitHub repeat one event.

With --live, it then tests the gate in that repository, which should be a scratch
one. With your own token (GH_TOKEN or gh) and your consent, it opens a lying and
an honest pull request, asks GitHub whether each can merge, cleans up, and prints
a report that you can paste into a bug. It never merges. In a terminal, it also
offers to wait while you press a button, and while someone else approves.

Exit status: 0 if nothing failed, 1 if a check failed, 2 if it could not start.`,
		Args:              withUsage(cobra.MaximumNArgs(1)),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			options := doctor.Options{ExamineDatabase: app.ExamineDatabase}
			if len(args) == 1 {
				match := repoArgument.FindStringSubmatch(args[0])
				if match == nil {
					return errors.New("name the repository as OWNER/REPO, such as acme/shop")
				}
				options.Repo = github.Repo{Owner: match[1], Name: match[2]}
			}
			if err := live.validate(cmd, options.Repo); err != nil {
				return err
			}
			if options.Settings, err = enroll.Load(settings); err != nil {
				return err
			}
			// Doctor reports missing credentials itself, so only the other settings must be valid.
			if err := enroll.ValidateRest(options.Settings); err != nil {
				return err
			}
			if options.Needs, err = enroll.Grants(); err != nil {
				return err
			}
			if live.isOn {
				return live.run(cmd, options)
			}
			if !doctor.Run(cmd.Context(), cmd.OutOrStdout(), options) {
				return errNo
			}
			return nil
		},
	}
	live.addTo(cmd)
	addSettings(cmd, &settings, serverFlags(&settings))
	return cmd
}
