package remote

import (
	"context"
	"errors"

	"github.com/handoff-gate/handoff/config"
)

// TokenFor returns the user's own token for the GitHub that a server's settings name.
func TokenFor(ctx context.Context, settings config.Settings) (string, error) {
	web, ok := webURL(settings.GitHubURL)
	if !ok {
		return "", errors.New("HANDOFF_GITHUB_URL must be a URL such as https://github.example.com")
	}
	h := host{web: web, api: settings.APIURL()}
	token := h.findToken(ctx)
	if token == "" {
		return "", errors.New("your own GitHub token is needed: " + h.howToLogIn())
	}
	return token, nil
}
