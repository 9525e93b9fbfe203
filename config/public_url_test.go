package config

import (
	"strings"
	"testing"
)

func TestPublicURL(t *testing.T) {
	const refused = "refused"
	for address, want := range map[string]string{
		"":                                 "",
		"https://handoff.example.com":      "",
		"https://handoff.example.com/":     "",
		"http://[::1]:8080":                "",
		"https://example.com/handoff":      "/handoff",
		"https://example.com/ci/v1.2//":    "/ci/v1.2",
		"https://example.com/%2F":          refused,
		"https://example.com//handoff":     refused,
		"https://example.com/a/../b":       refused,
		"https://example.com/a b":          refused,
		`https://example.com/a"b`:          refused,
		"https://handoff.example.com?a=b":  refused,
		"https://handoff.example.com/?":    refused,
		"https://handoff.example.com/#top": refused,
	} {
		settings := DefaultSettings()
		settings.AppID = 1
		settings.PrivateKeyFile = "app.pem"
		settings.WebhookSecret = "secret"
		settings.PublicURL = address
		got := settings.PublicPath()
		if err := settings.Validate(); err != nil && strings.Contains(err.Error(), "HANDOFF_PUBLIC_URL") {
			got = refused
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}
