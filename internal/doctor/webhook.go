package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	webhookPath = "/webhook"
	// deliveryWindow is how far back GitHub can redeliver.
	deliveryWindow = 72 * time.Hour
	maxDeliveries  = 300
)

// checkWebhook takes the settings and the deliveries together, since either can show that a webhook exists.
// It returns the recent deliveries that GitHub could send again.
func (e *checkup) checkWebhook(ctx context.Context) []github.Delivery {
	hook, hookErr := e.app.Hook(ctx)
	attempts, err := e.app.Deliveries(ctx, time.Now().Add(-deliveryWindow), maxDeliveries)
	hidden := github.Status(hookErr) == http.StatusNotFound
	switch {
	case hidden && len(attempts) > 0:
		e.warn("webhook",
			"GitHub has sent events, but does not show the webhook's settings",
			"Check that it is active and has a secret at "+e.appPage(""))
	case hookErr != nil && !hidden:
		e.failToRead("webhook", hookErr)
	default:
		e.checkHookSettings(hook)
	}
	switch {
	case github.Status(err) == http.StatusNotFound:
		e.warn("deliveries", "GitHub does not list them", "Look at "+e.appPage("/advanced"))
	case err != nil:
		e.failToRead("deliveries", err)
	default:
		e.checkDeliveries(attempts)
	}
	if hookErr == nil && hook.URL == "" {
		return nil
	}
	return attempts
}

// checkPages only warns: the gate works without them.
func (e *checkup) checkPages() {
	if e.Settings.PublicURL == "" {
		e.warn("pages", "the checks link to no page or receipt",
			"Set HANDOFF_PUBLIC_URL to the address at which people reach this server.")
	}
	if e.Settings.ClientID == "" || e.Settings.ClientSecret == "" {
		e.warn("pages", "nobody can sign in", "Set HANDOFF_CLIENT_ID and HANDOFF_CLIENT_SECRET from "+e.appPage(""))
	}
}

func (e *checkup) checkHookSettings(hook github.Hook) {
	page := e.appPage("")
	problemsBefore := e.failures + e.warnings
	want := strings.TrimRight(cmp.Or(e.Settings.PublicURL, "https://YOUR-SERVER"), "/") + webhookPath
	setURL := "Set the webhook's URL to " + want + " at " + page
	target, err := url.Parse(hook.URL)
	if err != nil || target.Host == "" {
		e.fail("webhook", "the App has no active webhook", setURL+", and tick Active.")
		return
	}
	// Leave out what may be a credential: a password, a query, or the path of a relay's channel.
	origin := target.Scheme + "://" + target.Host
	shown := origin + target.Path
	isOurPath := target.Path == webhookPath || target.Path == e.Settings.PublicPath()+webhookPath
	if !isOurPath && len(target.Path) > 1 {
		shown = origin + "/…"
	}
	switch {
	case github.ReachOf(e.Settings.GitHubURL, hook.URL) == github.OutOfReach:
		e.fail("webhook",
			"GitHub cannot reach "+shown,
			"Give the server a public address or a tunnel, and set the webhook's URL at "+page)
	case !strings.HasSuffix(target.Path, webhookPath):
		e.warn("webhook", shown+" does not end in "+webhookPath+", so it works only through a relay", setURL)
	case e.Settings.PublicURL != "" && !strings.EqualFold(shown, want):
		e.warn("webhook", "events go to "+shown+", which is not under HANDOFF_PUBLIC_URL",
			setURL+", unless both lead to this server.")
	}
	if !hook.Signed {
		e.fail("webhook", "the webhook has no secret, so the server refuses every event",
			"Enter the server's HANDOFF_WEBHOOK_SECRET at "+page)
	}
	if hook.Insecure || (target.Scheme != "https" && !github.IsLoopback(hook.URL)) {
		e.warn("webhook", "events travel without verified TLS", "Serve HTTPS, and enable SSL verification at "+page)
	}
	if e.failures+e.warnings == problemsBefore {
		e.pass("webhook", "signed events go to "+shown)
	}
}

// checkDeliveries takes attempts newest first. An event is lost only if none of its attempts arrived.
func (e *checkup) checkDeliveries(attempts []github.Delivery) {
	page := e.appPage("/advanced")
	if len(attempts) == 0 {
		e.warn("deliveries",
			"GitHub has sent nothing in 3 days",
			"Comment on a pull request and run this again, or redeliver the ping at "+page)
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
