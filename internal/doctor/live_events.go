package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// deliveries lists the attempts to send the repository's events of one kind, since the test began.
func (l *liveTest) deliveries(ctx context.Context, event, action string) ([]github.Delivery, error) {
	if l.deliveriesErr != nil {
		return nil, l.deliveriesErr
	}
	attempts, err := l.deliveriesAfter(ctx, l.earlier)
	return slices.DeleteFunc(attempts, func(d github.Delivery) bool {
		isElsewhere := d.Repository != 0 && d.Repository != l.lie.Repo.ID
		return isElsewhere || d.Event != event || d.Action != action
	}), err
}

func (l *liveTest) seesDeliveries() bool { return l.deliveriesErr == nil }

// awaitFirstSign spares the wait for a verdict if GitHub could not tell the server of the pull requests.
func (l *liveTest) awaitFirstSign(ctx context.Context) error {
	if !l.seesDeliveries() {
		return nil
	}
	err := poll(ctx, l.live.Timeout, func() (bool, error) {
		attempts, err := l.deliveries(ctx, "pull_request", "opened")
		if err != nil || len(attempts) > 0 {
			return true, cmp.Or(err, requireArrival(attempts))
		}
		gate, err := l.newestGate(ctx, l.lie)
		return gate.ID != 0, err
	})
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("GitHub lists no event for #%d, and the server posted no gate: %w", l.lie.Number, err)
	}
	return err
}

// listingTimeout is how long GitHub gets to list an event that has had its effect.
const listingTimeout = 30 * time.Second

// checkListing is needed because the sweep also finds pull requests, so a verdict does not show that events arrive.
func (l *liveTest) checkListing(ctx context.Context) error {
	if !l.seesDeliveries() {
		return nil
	}
	err := l.awaitDelivery(ctx, "pull_request", "opened", min(l.live.Timeout, listingTimeout))
	if errors.Is(err, errNotListed) {
		l.deliveriesErr = err
		l.skip("deliveries", "the verdicts came, but "+err.Error(), "Look at "+l.appPage("/advanced"))
		return nil
	}
	return err
}

var errNotListed = errors.New("GitHub lists no delivery")

// awaitDelivery fails unless GitHub sends such an event, and the server takes it.
func (l *liveTest) awaitDelivery(ctx context.Context, event, action string, limit time.Duration) error {
	var attempts []github.Delivery
	err := poll(ctx, limit, func() (_ bool, err error) {
		attempts, err = l.deliveries(ctx, event, action)
		return len(attempts) > 0, err
	})
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("%w of %s.%s after %s", errNotListed, event, action, limit)
	}
	return cmp.Or(err, requireArrival(attempts))
}

// requireArrival fails if there were attempts, and none arrived.
func requireArrival(attempts []github.Delivery) error {
	if len(attempts) == 0 || slices.ContainsFunc(attempts, github.Delivery.Arrived) {
		return nil
	}
	last := attempts[0]
	why := causeOf(last)
	return fmt.Errorf("the %s.%s event did not arrive: %s. %s", last.Event, last.Action, why.meaning, why.fix)
}

// listsDeliveries skips a check that needs them, if GitHub does not list them.
func (l *liveTest) listsDeliveries(check string) bool {
	if l.deliveriesErr != nil {
		l.skip(check, "whether its event arrives is not known: "+l.deliveriesErr.Error())
	}
	return l.deliveriesErr == nil
}

func (l *liveTest) checkReview(ctx context.Context) error {
	const check = "review"
	if !slices.Contains(l.installation.Events, reviewEvent) {
		l.skip(check, "the App is not subscribed to "+reviewEvent, l.reviewEventFix())
		return nil
	}
	if !l.listsDeliveries(check) {
		return nil
	}
	sent, err := l.operator.CommentByReview(ctx, l.honest.Number, "`handoff doctor --live` tests whether reviews arrive.")
	if err != nil {
		return err
	}
	if err := l.awaitDelivery(ctx, reviewEvent, "submitted", l.live.Timeout); err != nil {
		return err
	}
	reviews, err := l.client.AllReviews(ctx, l.honest.Number)
	if err != nil {
		return err
	}
	isOurs := func(r github.Review) bool {
		return r.ID == sent.ID && r.By.ID == l.honest.Description.Author.ID && r.Commit == l.honest.Head
	}
	if !slices.ContainsFunc(reviews, isOurs) {
		return errors.New("the review's event arrived, but the App cannot read it with its author and its commit")
	}
	l.pass(check, "Do reviews arrive? Yes: the server took the event, and the App reads the author and the commit")
	l.skip(check, "an approving review was not tried, because nobody can approve their own pull request")
	return nil
}

func (l *liveTest) checkRerun(ctx context.Context) error {
	const check = "buttons"
	press := func(gate github.PostedRun) error { return l.client.PressRerun(ctx, gate.ID) }
	if err := l.expectNewVerdict(ctx, "check_run", "rerequested", press); err != nil {
		return err
	}
	l.pass(check, fmt.Sprintf("Do buttons arrive? Re-run does: the server judged #%d again", l.lie.Number))
	l.skip(check, "Approve, Run, Override and Recheck were not tried, because no API can press them",
		"Press Recheck on the handoff check of any open pull request. The check should start again.")
	return nil
}

func (l *liveTest) checkCommand(ctx context.Context) error {
	comment := func(github.PostedRun) error {
		_, err := l.operator.CreateComment(ctx, l.lie.Number, "/handoff recheck")
		return err
	}
	if err := l.expectNewVerdict(ctx, "issue_comment", "created", comment); err != nil {
		return err
	}
	l.pass("command", fmt.Sprintf("Do comments arrive? Yes: after `/handoff recheck`, the server judged #%d again",
		l.lie.Number))
	return nil
}

// expectNewVerdict does something to the lie that should send this event, and have it judged again.
func (l *liveTest) expectNewVerdict(ctx context.Context, event, action string, do func(github.PostedRun) error) error {
	gate, err := l.awaitVerdict(ctx, l.lie, 0)
	if err != nil {
		return err
	}
	if err := do(gate); err != nil {
		return err
	}
	if err := l.awaitDelivery(ctx, event, action, l.live.Timeout); err != nil && l.deliveriesErr == nil {
		return err
	}
	_, err = l.awaitVerdict(ctx, l.lie, gate.ID)
	return err
}

// checkCI can only watch the repository's own CI: a user's token cannot post a check run.
func (l *liveTest) checkCI(ctx context.Context) error {
	const check = "CI"
	const question = "Do CI's results arrive? "
	started := time.Now()
	finished := -1
	var runs []github.ForeignRun
	err := poll(ctx, l.live.Timeout, func() (_ bool, err error) {
		runs, err = l.client.ForeignRuns(ctx, l.honest.Head)
		finished = slices.IndexFunc(runs, func(run github.ForeignRun) bool { return run.Conclusion != github.InProgress })
		hasNoCI := len(runs) == 0 && time.Since(started) >= min(l.live.Lag, ciStartTime)
		return finished >= 0 || hasNoCI, err
	})
	switch {
	case err != nil && !errors.Is(err, errTimedOut):
		return err
	case len(runs) == 0:
		l.skip(check, fmt.Sprintf("%sIt is not known, because no other App posted a check on #%d", question, l.honest.Number),
			"Add a short workflow that runs on pull_request to "+l.base+", and run this again.")
		return nil
	case finished < 0:
		l.skip(check, fmt.Sprintf("%sIt is not known, because no job finished in %s", question, l.live.Timeout))
		return nil
	case !l.listsDeliveries(check):
		return nil
	}
	if err := l.awaitCIEvent(ctx); err != nil {
		return fmt.Errorf("%sThe App reads them, but no event for one reached the server: %w", question, err)
	}
	run := runs[finished]
	l.pass(check, fmt.Sprintf("%sYes: the App reads %q from %s as %s, and the server took CI's event",
		question, run.Name, run.App, run.Conclusion))
	return nil
}

// ciStartTime is how much longer CI gets to appear. It has had all the earlier steps.
const ciStartTime = 5 * time.Second

// awaitCIEvent reads payloads, because the list of deliveries does not say whose check run each is about.
func (l *liveTest) awaitCIEvent(ctx context.Context) error {
	seen := map[int64]bool{}
	return poll(ctx, l.live.Timeout, func() (bool, error) {
		attempts, err := l.deliveries(ctx, "check_run", "completed")
		for _, attempt := range attempts {
			if seen[attempt.ID] || !attempt.Arrived() {
				continue
			}
			event, err := l.app.DeliveredEvent(ctx, attempt)
			if err != nil {
				return false, err
			}
			seen[attempt.ID] = true
			if event.Commit == l.honest.Head && event.AppID != l.app.ID {
				return true, nil
			}
		}
		return false, err
	})
}
