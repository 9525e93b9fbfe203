package doctor

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

const redeliveryTimeout = 20 * time.Second

// checkWebhookSecret needs the server and GitHub to have our secret. GitHub never shows its own, and it may have
// changed since the last delivery, so GitHub is asked to send one of the attempts again.
func (e *checkup) checkWebhookSecret(ctx context.Context, attempts []github.Delivery) {
	const check = "webhook secret"
	const unknown = "the server has this one, but GitHub's is not known: "
	switch {
	case e.server.address == "":
		e.skip(check, "testing it needs a running server")
		return
	case !e.server.takesSecret:
		e.fail(check, "the running server refuses an event that is signed with this HANDOFF_WEBHOOK_SECRET", restartIt)
		return
	}
	event, found := harmlessEvent(attempts)
	if !found {
		e.skip(check, unknown+"it lists no event to send again", "Push to a repository, and run this again.")
		return
	}
	switch again, err := e.redeliver(ctx, event, attempts); {
	case err != nil:
		e.skip(check, unknown+"sending an event again: "+err.Error(), "Redeliver one at "+e.appPage("/advanced"))
	case again.Code == http.StatusAccepted:
		e.pass(check, "the server has this one, and took an event that GitHub signed just now")
	case again.Arrived():
		e.skip(check, fmt.Sprintf("%sits event got a %d, and the server would have answered 202", unknown, again.Code),
			"Unless that is a relay of yours: "+e.setWebhookURL())
	case again.Code == http.StatusUnauthorized:
		e.eventsFail = true
		e.fail(check, "the server refuses an event that GitHub signed just now, so GitHub has another secret",
			"Enter the server's HANDOFF_WEBHOOK_SECRET at "+e.appPage(""),
			"If it is the same, look for a proxy that changes the body or asks for a login.")
	default:
		e.eventsFail = true
		why := causeOf(again)
		e.fail("webhook", "an event that GitHub sent just now did not arrive: "+why.meaning, why.fix)
		e.skip(check, unknown+"its events do not arrive")
	}
}

// harmlessEvent picks an event that at most makes the server look again. It prefers one that the server has had.
func harmlessEvent(attempts []github.Delivery) (github.Delivery, bool) {
	harmless := slices.DeleteFunc(slices.Clone(attempts), func(d github.Delivery) bool {
		isHint := slices.Contains([]string{"ping", "push", "pull_request", "check_run", "check_suite"}, d.Event)
		isButton := d.Action == "rerequested" || d.Action == "requested_action"
		isNewInstallation := d.Event == "installation" && d.Action == "created"
		return isButton || (!isHint && !isNewInstallation)
	})
	if len(harmless) == 0 {
		return github.Delivery{}, false
	}
	return harmless[max(slices.IndexFunc(harmless, github.Delivery.Arrived), 0)], true
}

// redeliver returns the new attempt.
func (e *checkup) redeliver(
	ctx context.Context, event github.Delivery, known []github.Delivery,
) (again github.Delivery, err error) {
	if err := e.app.Redeliver(ctx, event.ID); err != nil {
		return again, err
	}
	err = poll(ctx, redeliveryTimeout, func() (bool, error) {
		attempts, err := e.deliveriesAfter(ctx, known)
		i := slices.IndexFunc(attempts, func(d github.Delivery) bool { return d.GUID == event.GUID })
		if i >= 0 {
			again = attempts[i]
		}
		return i >= 0, err
	})
	return again, err
}
