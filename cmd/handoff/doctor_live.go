package main

import (
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/doctor"
	"github.com/handoff-gate/handoff/internal/github"
)

// gitHubLag is how long GitHub may take to bring a pull request's merge state up to date.
const gitHubLag = 20 * time.Second

// liveFlags are not read from the environment, so that consent is always given on the spot.
type liveFlags struct {
	isOn, yes bool
	timeout   time.Duration
}

func (f *liveFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.isOn, "live", false, "also test the gate with real pull requests in that scratch repository")
	flags.BoolVarP(&f.yes, "yes", "y", false, "with --live, consent, and be asked nothing")
	flags.DurationVar(&f.timeout, "timeout", 3*time.Minute, "with --live, how long to wait for each verdict or event")
}

func (f *liveFlags) validate(cmd *cobra.Command, repo github.Repo) error {
	switch {
	case !f.isOn && (f.yes || cmd.Flags().Changed("timeout")):
		return errors.New("--yes and --timeout need --live")
	case f.isOn && repo.Name == "":
		return errors.New("name a scratch repository: handoff doctor --live OWNER/REPO")
	case f.timeout <= 0:
		return errors.New("--timeout must be a duration such as 5m")
	}
	return nil
}

func (f *liveFlags) run(cmd *cobra.Command, options doctor.Options) error {
	// A terminal or a pipe that closes must not end the process before it has cleaned up.
	// SIGPIPE cannot stand for an interruption, since a lost connection to GitHub raises it too.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
	defer stop()
	token, err := remote.TokenFor(ctx, options.Settings)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), doctor.LivePlan(options.Repo, options.Settings.GitHubURL))
	live := doctor.Live{Token: token, Version: version(), Timeout: f.timeout, Lag: gitHubLag}
	if !f.yes {
		operator := newPrompter(cmd.InOrStdin(), cmd.ErrOrStderr())
		if !operator.confirm(ctx, "Go on?") {
			return errors.New("nothing was changed: answer yes to consent, or pass --yes in a script")
		}
		if isTerminal(cmd.InOrStdin()) && isTerminal(cmd.ErrOrStderr()) {
			live.Invite = operator.invite
		}
	}
	if !doctor.RunLive(ctx, cmd.OutOrStdout(), options, live) {
		return errNo
	}
	return nil
}
