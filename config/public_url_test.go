package config

import (
	"strings"
	"testing"
)

func TestPublicURLHasNoPath(t *testing.T) {
	for address, valid := range map[string]bool{
		"https://handoff.example.com":      true,
		"https://handoff.example.com/":     true,
		"http://[::1]:8080":                true,
		"https://example.com/handoff":      false,
		"https://example.com/handoff/":     false,
		"https://example.com/%2F":          false,
		"https://handoff.example.com?a=b":  false,
		"https://handoff.example.com/?":    false,
		"https://handoff.example.com/#top": false,
	} {
		settings := DefaultSettings()
		settings.AppID = 1
		settings.PrivateKeyFile = "app.pem"
		settings.WebhookSecret = "secret"
		settings.PublicURL = address
		err := settings.Validate()
		if valid != (err == nil) || (err != nil && !strings.Contains(err.Error(), "no path")) {
			t.Errorf("%s gives %v", address, err)
		}
	}
}
