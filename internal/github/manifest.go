package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	gh "github.com/google/go-github/v66/github"
)

// Credentials are those of a new App. GitHub shows them only once.
type Credentials struct {
	AppID int64
	// URL is the App's public page.
	URL                                string
	PrivateKey, ClientID, ClientSecret string
	// WebhookSecret may be empty.
	WebhookSecret string
}

// ConvertManifest finishes the manifest flow with the code that GitHub gave the browser.
// Its error does not hold the code, which is as good as the App's key.
func ConvertManifest(ctx context.Context, apiURL, code string) (Credentials, error) {
	nobody, err := NewUserClient(apiURL, "", Repo{})
	if err != nil {
		return Credentials{}, err
	}
	app, response, err := nobody.api.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return Credentials{}, fmt.Errorf("fetch the App's credentials: %w", failure.Err)
	}
	switch {
	case response == nil:
		return Credentials{}, errors.New("fetch the App's credentials: GitHub did not answer")
	case err != nil, app.GetID() == 0, app.GetPEM() == "":
		return Credentials{}, fmt.Errorf("fetch the App's credentials: GitHub answered %d without them", response.StatusCode)
	}
	return Credentials{
		AppID: app.GetID(), URL: app.GetHTMLURL(), PrivateKey: app.GetPEM(),
		ClientID: app.GetClientID(), ClientSecret: app.GetClientSecret(), WebhookSecret: app.GetWebhookSecret(),
	}, nil
}

// SetWebhookSecret has GitHub sign the App's webhooks with this secret.
func (a *App) SetWebhookSecret(ctx context.Context, secret string) error {
	_, _, err := a.client(a.appTransport()).Apps.UpdateHookConfig(ctx,
		&gh.HookConfig{Secret: &secret, ContentType: gh.String("json")})
	if status := Status(err); status != 0 { // the reply may quote the secret
		return fmt.Errorf("set the webhook secret: GitHub answered %d", status)
	} else if err != nil {
		return fmt.Errorf("set the webhook secret: %w", err)
	}
	return nil
}
