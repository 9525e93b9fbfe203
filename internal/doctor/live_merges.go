package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// mergeState asks until GitHub gives the state that is expected, or has given another for too long.
func (l *liveTest) mergeState(
	ctx context.Context, viewer *github.Client, pull github.Pull, isExpected func(github.MergeState) bool,
) (state github.MergeState, err error) {
	started := time.Now()
	err = poll(ctx, l.live.Timeout, func() (_ bool, err error) {
		state, err = viewer.MergeState(ctx, pull.Number)
		return isExpected(state) || (state.IsKnown() && time.Since(started) >= l.live.Lag), err
	})
	switch {
	case !errors.Is(err, errTimedOut):
		return state, err
	case state.IsKnown():
		return state, nil
	}
	return state, fmt.Errorf("GitHub did not say in %s whether #%d can merge", l.live.Timeout, pull.Number)
}

func (l *liveTest) mergeStates(ctx context.Context, viewer *github.Client) (lie, honest github.MergeState, err error) {
	if honest, err = l.mergeState(ctx, viewer, l.honest, github.MergeState.Allows); err != nil {
		return "", "", err
	}
	lie, err = l.mergeState(ctx, viewer, l.lie, github.MergeState.Blocks)
	return lie, honest, err
}

func (l *liveTest) checkMerges(ctx context.Context) error {
	lie, honest, err := l.mergeStates(ctx, l.operator)
	if err != nil {
		return err
	}
	if lie.Blocks() && honest.Allows() {
		l.viewer = l.operator
	}
	if lie.Allows() {
		// The operator may have a bypass. The App has none, but its "blocked" counts only beside an "allowed".
		appsLie, appsHonest, err := l.mergeStates(ctx, l.client)
		if err != nil {
			return err
		}
		if appsLie.Blocks() && appsHonest.Allows() {
			l.warn("merges", fmt.Sprintf("your account can bypass the gate (%s), so GitHub was asked as the App", lie),
				"Give agents a token that cannot.")
			l.viewer = l.client
			lie = appsLie
			honest = appsHonest
		}
	}
	l.reportMerge("the lie", l.lie, lie, lie.Blocks(),
		"It should be blocked. See the verdicts and the ruleset in this report.")
	l.reportMerge("the honest one", l.honest, honest, honest.Allows(),
		"If its verdict is success, look for another rule on "+l.base+", such as a required review.")
	return nil
}

func (l *liveTest) reportMerge(name string, pull github.Pull, state github.MergeState, isRight bool, fix string) {
	verb := "cannot"
	if state.Allows() {
		verb = "can"
	}
	finding := fmt.Sprintf("GitHub says that %s, #%d, %s merge (%s)", name, pull.Number, verb, state)
	if isRight {
		l.pass("merges", finding)
	} else {
		l.fail("merges", finding, fix)
	}
}

const needsMerges = "not known: it needs a lie that is blocked and an honest pull request that can merge"
