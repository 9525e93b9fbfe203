package doctor

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	// deliveryWindow is how far back GitHub can redeliver.
	deliveryWindow = 72 * time.Hour
	maxDeliveries  = 300
)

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

// checkDeliveries takes attempts newest first. An event is lost only if none of its attempts arrived.
func (e *checkup) checkDeliveries(attempts []github.Delivery) {
	page := e.appPage("/advanced")
	attempts = slices.DeleteFunc(slices.Clone(attempts), isEarlyPing)
	if len(attempts) == 0 {
		e.skip("deliveries", "GitHub has sent no event in 3 days", "Comment on a pull request, and run this again.")
		return
	}
	arrived := map[string]bool{}
	for _, attempt := range attempts {
		arrived[attempt.GUID] = arrived[attempt.GUID] || attempt.Arrived()
	}
	events := words.Count(len(arrived), "recent event")
	var causes []cause
	lost := map[cause]int{}
	ongoing := map[cause]bool{}
	laterOneArrived := false
	for _, attempt := range attempts {
		laterOneArrived = laterOneArrived || attempt.Arrived()
		if arrived[attempt.GUID] {
			continue
		}
		arrived[attempt.GUID] = true // counted once, by its newest attempt
		why := causeOf(attempt)
		if !slices.Contains(causes, why) {
			causes = append(causes, why)
			ongoing[why] = !laterOneArrived
		}
		lost[why]++
	}
	for _, why := range causes {
		finding := fmt.Sprintf("%d of %s did not arrive: %s", lost[why], events, why.meaning)
		if ongoing[why] {
			e.fail("deliveries", finding, why.fix, "Then redeliver them at "+page)
		} else {
			e.warn("deliveries", finding+"; later ones did", "Redeliver them at "+page, "If it happens again: "+why.fix)
		}
	}
	if causes == nil {
		e.pass("deliveries", events+", none lost")
	}
}

// isEarlyPing knows the ping that GitHub sends when it creates the App. Setup has no secret yet, and must refuse it.
func isEarlyPing(d github.Delivery) bool {
	return d.Event == "ping" && d.Code == http.StatusServiceUnavailable
}

type cause struct{ meaning, fix string }

// causeOf reads the status before the code, which GitHub makes up when nothing answered.
func causeOf(d github.Delivery) cause {
	status := strings.ToLower(d.Status)
	answered := func(meaning, fix string) cause { return cause{fmt.Sprintf("%d, %s", d.Code, meaning), fix} }
	switch {
	case strings.Contains(status, "timed out"), strings.Contains(status, "timeout"):
		return cause{"timed out, with no answer in 10 seconds",
			"Look for a firewall that drops GitHub's requests, a slow proxy, or an overloaded machine."}
	case strings.Contains(status, "certificate"), strings.Contains(status, "tls"), strings.Contains(status, "ssl"):
		return cause{"GitHub does not trust the certificate",
			"Serve a valid certificate for the webhook's host, with its whole chain."}
	case strings.Contains(status, "connect"), d.Code == 0:
		return cause{"GitHub could not connect",
			"Start the server, and check the webhook's host name, port and firewall."}
	case d.Code == http.StatusUnauthorized:
		return answered("the signature was refused",
			"Make HANDOFF_WEBHOOK_SECRET the same as the App's webhook secret, "+
				"and check that no proxy changes the body or asks for a login.")
	case d.Code == http.StatusNotFound, d.Code == http.StatusMethodNotAllowed, d.Code/100 == 3:
		return answered("the address is wrong", "Make the webhook's URL lead to "+webhookPath+" with no redirect.")
	case d.Code == http.StatusRequestEntityTooLarge:
		return answered("the body was too large", "Set your proxy to accept bodies of up to 25 MB.")
	case d.Code >= http.StatusInternalServerError:
		return answered("the server was down behind its proxy, or could not store the event",
			"Check that the server runs, read its log, and check the data folder's free space.")
	}
	return answered("the request was refused",
		"Look for a proxy or a firewall in front of the server, and read the server's log.")
}
