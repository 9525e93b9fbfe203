package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/handoff-gate/handoff/internal/github"
)

const reviewCheck = "review"

// watchesReviews reports whether a review's event could be seen.
func (l *liveTest) watchesReviews() bool {
	return slices.Contains(l.installation.Events, reviewEvent) && l.seesDeliveries()
}

// checkReview only comments, since that is all that the author of a pull request may do.
func (l *liveTest) checkReview(ctx context.Context) error {
	if !slices.Contains(l.installation.Events, reviewEvent) {
		l.skip(reviewCheck, "the App is not subscribed to "+reviewEvent, l.reviewEventFix())
		return nil
	}
	if !l.listsDeliveries(reviewCheck) {
		return nil
	}
	const body = "`handoff doctor --live` tests whether reviews arrive."
	sent, err := l.operator.SubmitReview(ctx, l.honest.Number, github.OnlyComment, body)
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
	l.pass(reviewCheck,
		"Do reviews arrive? Yes: the server took the event, and the App reads the author and the commit")
	return nil
}

// checkOpinion has the App request changes. That is read as an approval is, and cannot make a bot merge anything.
func (l *liveTest) checkOpinion(ctx context.Context) error {
	if !l.watchesReviews() {
		return nil
	}
	const body = "`handoff doctor --live` tests whether a review's opinion arrives."
	sent, err := l.client.SubmitReview(ctx, l.lie.Number, github.RequestChanges, body)
	if github.Status(err) == http.StatusUnprocessableEntity {
		l.skip(reviewCheck, "GitHub did not let the App request changes: "+err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	if err := l.awaitOpinion(ctx, sent); err != nil {
		return err
	}
	if _, err := l.awaitReview(ctx, github.ChangesRequested); err != nil {
		return fmt.Errorf("the event arrived, but the App reads no request for changes to the head: %w", err)
	}
	l.pass(reviewCheck, "Does a review's opinion arrive? Yes: a request for changes did, and the App reads it")
	return nil
}

// checkApproval uses the lie, which the gate goes on blocking.
func (l *liveTest) checkApproval(ctx context.Context) error {
	if !l.watchesReviews() {
		return nil
	}
	const question = "Does an approval arrive? "
	const task = "Nobody can approve their own pull request. Have another account approve "
	if !l.invite(ctx, task+l.lie.Description.URL) {
		l.skip(reviewCheck, question+"It is not known, because only another person can give one", needsPerson)
		return ctx.Err()
	}
	approval, err := l.awaitReview(ctx, github.Approved)
	if errors.Is(err, errTimedOut) {
		l.skip(reviewCheck, fmt.Sprintf("%sIt is not known, because none was given in %s", question, l.live.Timeout))
		return nil
	}
	if err != nil {
		return err
	}
	if err := l.awaitOpinion(ctx, approval); err != nil {
		return err
	}
	l.pass(reviewCheck, question+"Yes: the server took the event, and the App reads it")
	return nil
}

// awaitReview waits until the App reads a review of the lie's head in this state.
func (l *liveTest) awaitReview(ctx context.Context, state string) (found github.Review, err error) {
	err = poll(ctx, l.live.Timeout, func() (bool, error) {
		reviews, err := l.client.Reviews(ctx, l.lie.Number)
		i := slices.IndexFunc(reviews, func(r github.Review) bool { return r.State == state && r.Commit == l.lie.Head })
		if i >= 0 {
			found = reviews[i]
		}
		return i >= 0, err
	})
	return found, err
}

// awaitOpinion waits for the event of a review of the lie. Only one that is read as an opinion has a number.
func (l *liveTest) awaitOpinion(ctx context.Context, review github.Review) error {
	return l.awaitEvent(ctx, reviewEvent, "submitted", func(event github.Event) bool {
		return event.Number == l.lie.Number && event.Sender.ID == review.By.ID
	})
}
