package doctor

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

const webhookPath = "/webhook"

// checkWebhook takes the settings and the deliveries together, since either can show that a webhook exists.
// It returns the recent deliveries that GitHub could send again.
func (e *checkup) checkWebhook(ctx context.Context) []github.Delivery {
	hook, hookErr := e.app.Hook(ctx)
	attempts, err := e.app.Deliveries(ctx, time.Now().Add(-deliveryWindow), maxDeliveries)
	switch {
	case github.Status(hookErr) == http.StatusNotFound && len(attempts) == 0:
		e.fail("webhook", "the App has no active webhook: GitHub answers 404 for its settings, and lists no event",
			e.setWebhookURL()+", and tick Active.")
	case github.Unavailable(hookErr):
		e.skip("webhook", "GitHub does not show its settings: "+hookErr.Error(),
			"Check that it is active and has a secret at "+e.appPage(""))
	case hookErr != nil:
		e.failToRead("webhook", hookErr)
	default:
		e.checkHookSettings(hook)
	}
	switch {
	case github.Unavailable(err):
		e.skip("deliveries", "GitHub does not list them: "+err.Error(), "Look at "+e.appPage("/advanced"))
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

// webhookURL is where events should go.
func (e *checkup) webhookURL() string {
	return strings.TrimRight(cmp.Or(e.Settings.PublicURL, "https://YOUR-SERVER"), "/") + webhookPath
}

func (e *checkup) setWebhookURL() string {
	return "Set the webhook's URL to " + e.webhookURL() + " at " + e.appPage("")
}

func (e *checkup) checkHookSettings(hook github.Hook) {
	page := e.appPage("")
	problemsBefore := e.failures + e.warnings
	setURL := e.setWebhookURL()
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
	case e.Settings.PublicURL != "" && !strings.EqualFold(shown, e.webhookURL()):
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
