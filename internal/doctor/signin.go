package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/handoff-gate/handoff/internal/github"
)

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
