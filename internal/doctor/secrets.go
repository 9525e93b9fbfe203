package doctor

import (
	"context"
	"crypto/rand"
	"errors"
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
		e.skip(check, unknown+"it has no event to send again", "Push to a repository, and run this again.")
		return
	}
	switch again, err := e.redeliver(ctx, event, attempts); {
	case err != nil:
		e.skip(check, unknown+"sending an event again: "+err.Error(), "Redeliver one at "+e.appPage("/advanced"))
	case again.Arrived():
		e.pass(check, "the server has this one, and took an event that GitHub signed just now")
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

// deliveriesAfter lists the attempts that an earlier listing lacked. It does not depend on this machine's clock.
func (e *checkup) deliveriesAfter(ctx context.Context, known []github.Delivery) ([]github.Delivery, error) {
	var since time.Time
	if len(known) > 0 {
		since = known[0].At
	}
	attempts, err := e.app.Deliveries(ctx, since, maxDeliveries)
	return slices.DeleteFunc(attempts, func(d github.Delivery) bool {
		return slices.ContainsFunc(known, func(old github.Delivery) bool { return old.ID == d.ID })
	}), err
}

func (e *checkup) checkClientSecret(ctx context.Context) {
	const check = "client secret"
	s := e.Settings
	if s.ClientID == "" || s.ClientSecret == "" {
		e.skip(check, "HANDOFF_CLIENT_ID and HANDOFF_CLIENT_SECRET are not both set")
		return
	}
	if id := e.registration.ClientID; id != "" && id != s.ClientID {
		e.fail(check, "HANDOFF_CLIENT_ID is not this App's, so nobody can sign in", "Set it to "+id)
		return
	}
	switch err := github.TryClientSecret(ctx, s.GitHubURL, s.ClientID, s.ClientSecret); {
	case errors.Is(err, github.ErrClientCredentials):
		e.fail(check, "GitHub refuses HANDOFF_CLIENT_SECRET for this HANDOFF_CLIENT_ID, so nobody can sign in",
			"Generate a client secret at "+e.appPage("")+", set both from that page, and restart the server.")
	case err != nil:
		e.skip(check, "GitHub did not say whether it is right: "+err.Error())
	case !errors.Is(github.TryClientSecret(ctx, s.GitHubURL, s.ClientID, rand.Text()), github.ErrClientCredentials):
		e.skip(check, "this GitHub does not tell it from a wrong one without a sign-in", "Sign in to the pages once.")
	case slices.Contains(e.server.otherSettings, "HANDOFF_CLIENT_SECRET"):
		e.skip(check, "GitHub accepts this one, but the running server has another")
	default:
		e.pass(check, "GitHub accepts it")
	}
}
