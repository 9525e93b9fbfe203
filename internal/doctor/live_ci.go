package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// workflow gets a branch of its own, because a pull request that changes a workflow needs an approval.
const workflow = `name: Handoff doctor
on: push
permissions: {}
jobs:
  nothing:
    runs-on: ubuntu-latest
    timeout-minutes: 1
    steps:
      - run: "true"
`

// checkCI watches the repository's own CI, or else a workflow that it pushes. A user's token cannot post a check run.
func (l *liveTest) checkCI(ctx context.Context) error {
	const check = "CI"
	const question = "Do CI's results arrive? "
	const unknown = question + "It is not known, because "
	if !l.listsDeliveries(check) {
		return nil
	}
	commit := l.honest.Head
	runs, err := l.client.ForeignRuns(ctx, commit)
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		commit, err = l.pushFile(ctx, l.name+"-ci", ".github/workflows/"+l.name+".yml", workflow)
	}
	if isRefused := github.Status(err)/100 == 4; isRefused {
		l.skip(check, unknown+"no CI ran, and GitHub refused a workflow: "+err.Error(),
			"Give your token the workflow scope, or add a workflow that runs on pull_request to "+l.base+".")
		return nil
	}
	if err != nil {
		return err
	}
	run, err := l.awaitCIRun(ctx, commit)
	switch {
	case errors.Is(err, errNoCI):
		l.skip(check, unknown+err.Error(), "Allow GitHub Actions in this repository, and run this again.")
		return nil
	case errors.Is(err, errTimedOut):
		l.skip(check, fmt.Sprintf("%sno job finished in %s", unknown, l.live.Timeout))
		return nil
	case err != nil:
		return err
	}
	err = l.awaitEvent(ctx, "check_run", "completed", func(event github.Event) bool {
		return event.Commit == commit && event.AppID != l.app.ID
	})
	if err != nil {
		return fmt.Errorf("%sThe App reads them, but was not seen to get their event: %w", question, err)
	}
	l.pass(check, fmt.Sprintf("%sYes: the App reads %q from %s as %s, and the server took CI's event",
		question, run.Name, run.App, run.Conclusion))
	return nil
}

var errNoCI = errors.New("no job started")

// awaitCIRun returns another App's check run that has finished.
func (l *liveTest) awaitCIRun(ctx context.Context, commit string) (finished github.ForeignRun, err error) {
	started := time.Now()
	err = poll(ctx, l.live.Timeout, func() (bool, error) {
		runs, err := l.client.ForeignRuns(ctx, commit)
		if err == nil && len(runs) == 0 && time.Since(started) >= l.live.Lag {
			return false, errNoCI
		}
		i := slices.IndexFunc(runs, func(run github.ForeignRun) bool { return run.Conclusion != github.InProgress })
		if i >= 0 {
			finished = runs[i]
		}
		return i >= 0, err
	})
	return finished, err
}
