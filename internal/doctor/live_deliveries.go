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

// awaitEvent is awaitDelivery for an event that only its payload tells from the others.
func (l *liveTest) awaitEvent(ctx context.Context, name, action string, isWanted func(github.Event) bool) error {
	read := map[int64]bool{}
	var wanted []github.Delivery
	err := poll(ctx, l.live.Timeout, func() (bool, error) {
		attempts, err := l.deliveries(ctx, name, action)
		for _, attempt := range attempts {
			if read[attempt.ID] {
				continue
			}
			event, err := l.app.DeliveredEvent(ctx, attempt)
			if err != nil {
				return false, err
			}
			read[attempt.ID] = true
			if isWanted(event) {
				wanted = append(wanted, attempt)
			}
		}
		return len(wanted) > 0, err
	})
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("%w of its %s.%s event after %s", errNotListed, name, action, l.live.Timeout)
	}
	return cmp.Or(err, requireArrival(wanted))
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
