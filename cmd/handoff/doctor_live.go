package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"strings"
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
	flags.BoolVarP(&f.yes, "yes", "y", false, "with --live, consent without being asked")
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
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	token, err := remote.TokenFor(ctx, options.Settings)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), doctor.LivePlan(options.Repo, options.Settings.GitHubURL))
	if !f.yes && !confirm(ctx, cmd.InOrStdin(), cmd.ErrOrStderr()) {
		return errors.New("nothing was changed: answer yes to consent, or pass --yes in a script")
	}
	live := doctor.Live{Token: token, Version: version(), Timeout: f.timeout, Lag: gitHubLag}
	if !doctor.RunLive(ctx, cmd.OutOrStdout(), options, live) {
		return errNo
	}
	return nil
}

// confirm takes anything but a yes for a no, also the end of the input and Ctrl-C.
func confirm(ctx context.Context, in io.Reader, out io.Writer) bool {
	fmt.Fprint(out, "Go on? [y/N] ")
	defer fmt.Fprintln(out)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
