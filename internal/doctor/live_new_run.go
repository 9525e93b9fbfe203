package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/handoff-gate/handoff/internal/github"
)

// checkNewRun tests what the server relies on to take a pass back, since a completed check run cannot be reopened.
func (l *liveTest) checkNewRun(ctx context.Context) error {
	const check = "new run"
	const question = "Does a new in-progress run block after a success of the same name? "
	if l.viewer == nil {
		l.skip(check, question+"It is "+needsMerges)
		return nil
	}
	id, err := l.startRun(ctx)
	if err != nil {
		return err
	}
	during, err := l.mergeState(ctx, l.viewer, l.honest, github.MergeState.Blocks)
	if err != nil {
		return err
	}
	newest, err := l.newestGate(ctx, l.honest)
	if err != nil {
		return err
	}
	if err := l.client.UpdateCheckRun(ctx, id, l.ownRun(github.Success)); err != nil {
		return err
	}
	after, err := l.mergeState(ctx, l.viewer, l.honest, github.MergeState.Allows)
	states := fmt.Sprintf("#%d was %s during the run, and %s after its success", l.honest.Number, during, after)
	switch {
	case err != nil:
		return err
	case newest.ID > id:
		l.skip(check, question+"It is not known, because the server posted a gate meanwhile", "Run this again.")
	case !during.Blocks():
		l.fail(check, question+"No: "+states,
			"Report this: a pull request that has passed can merge while Handoff checks it again.")
	case !after.Allows():
		l.fail(check, question+"Yes, but its success does not lift the block: "+states, "Report this.")
	default:
		l.pass(check, question+"Yes: "+states)
	}
	return nil
}

// startRun posts a gate that is in progress on the honest pull request, as the server does when it looks again.
func (l *liveTest) startRun(ctx context.Context) (id int64, err error) {
	cancel := func(ctx context.Context) error {
		runs, err := l.client.RunsNamed(ctx, l.honest.Head, gateName)
		for _, run := range runs {
			if run.Title == l.name && run.Conclusion == github.InProgress {
				err = errors.Join(err, l.client.UpdateCheckRun(ctx, run.ID, l.ownRun(github.Cancelled)))
			}
		}
		return err
	}
	err = l.create(ctx, leftover{"a check run in progress", cancel}, func(ctx context.Context) (err error) {
		id, err = l.client.CreateCheckRun(ctx, l.honest.Head, l.ownRun(github.InProgress))
		return err
	})
	return id, err
}

func (l *liveTest) ownRun(conclusion string) github.CheckRun {
	const summary = "`handoff doctor --live` posted this, to learn whether a new run replaces a success."
	return github.CheckRun{Name: gateName, Conclusion: conclusion, Title: l.name, Summary: summary}
}
