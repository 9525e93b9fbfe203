package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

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

func (l *liveTest) checkRuleset(ctx context.Context) error {
	const check = "ruleset"
	const question = "Does a ruleset accept an App that lacks `statuses: write`? "
	switch {
	case github.Status(l.rulesetErr) == http.StatusUnprocessableEntity:
		l.fail(check, question+"No: "+l.rulesetErr.Error(),
			"Give the App write access to commit statuses at "+l.appPage("/permissions")+", try again, and report both results.")
		return nil
	case l.rulesetErr != nil:
		return fmt.Errorf("%sIt is not known: %w", question, l.rulesetErr)
	}
	switch pinned, err := l.isPinned(ctx); {
	case err != nil:
		return err
	case !pinned:
		l.fail(check, question+"No: GitHub took the ruleset, but does not list the check as required from the App")
	case l.installation.Permissions["statuses"] == "write":
		l.skip(check, question+"It is not known, because this App has that permission")
	case l.viewer == nil:
		l.skip(check, question+"GitHub lists the rule, but whether the App's check satisfies it is "+needsMerges)
	case l.rulesetCameLate:
		l.warn(check, question+"Yes, but only after the App has posted a check in the repository",
			"Open a pull request before you import a ruleset.")
	default:
		l.pass(check, question+"Yes: the rule names the App, and its check decides the merge")
	}
	return nil
}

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
