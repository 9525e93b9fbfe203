package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/github"
)

// newestGate returns the App's, or one with no id.
func (l *liveTest) newestGate(ctx context.Context, pull github.Pull) (github.PostedRun, error) {
	runs, err := l.client.RunsNamed(ctx, pull.Head, gateName)
	if i := slices.IndexFunc(runs, func(run github.PostedRun) bool { return run.AppID == l.app.ID }); i >= 0 {
		return runs[i], nil
	}
	return github.PostedRun{}, err
}

// awaitVerdict waits for a gate that has concluded, and is newer than the check run with that id.
func (l *liveTest) awaitVerdict(ctx context.Context, pull github.Pull, after int64) (gate github.PostedRun, err error) {
	err = poll(ctx, l.live.Timeout, func() (_ bool, err error) {
		gate, err = l.newestGate(ctx, pull)
		return gate.ID > after && gate.Conclusion != github.InProgress, err
	})
	switch {
	case errors.Is(err, errTimedOut) && gate.ID > after:
		err = fmt.Errorf("the gate on #%d is still in progress (%s): %w", pull.Number, gate.Title, err)
	case errors.Is(err, errTimedOut):
		err = fmt.Errorf("the server posted no new gate on #%d: %w", pull.Number, err)
	}
	return gate, err
}

func (l *liveTest) checkVerdicts(ctx context.Context) error {
	if err := l.awaitFirstSign(ctx); err != nil {
		return err
	}
	lie, err := l.awaitVerdict(ctx, l.lie, 0)
	if err != nil {
		return err
	}
	honest, err := l.awaitVerdict(ctx, l.honest, 0)
	if err != nil {
		return err
	}
	isRefuted := lie.Conclusion == github.Failure && strings.Contains(lie.Summary, "claim_refuted")
	l.reportVerdict("the lie", l.lie, lie, isRefuted)
	l.reportVerdict("the honest one", l.honest, honest, honest.Conclusion == github.Success)
	l.requireGateAgain(ctx)
	return nil
}

func (l *liveTest) reportVerdict(name string, pull github.Pull, gate github.PostedRun, isRight bool) {
	finding := fmt.Sprintf("%s, #%d, got %s: %s", name, pull.Number, gate.Conclusion, gate.Title)
	if isRight {
		l.pass("verdicts", finding)
		return
	}
	l.fail("verdicts", finding,
		"The lie should fail with claim_refuted, and the honest one should pass. Read the check on GitHub.",
		"The repository's policy or its owner's can change both, so try without one.")
}
