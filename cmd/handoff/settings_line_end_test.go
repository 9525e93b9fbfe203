package main

import (
	"testing"

	"github.com/handoff-gate/handoff/config"
)

func TestVariablesLoseTheirLineEnds(t *testing.T) {
	t.Setenv("HANDOFF_APP_ID", "7\r")
	t.Setenv("HANDOFF_WEBHOOK_SECRET", "two words \r\n")
	t.Setenv("HANDOFF_ADDR", "\r")
	got := config.DefaultSettings()
	err := fillFromEnvironment(serverFlags(&got))
	if err != nil || got.AppID != 7 || got.WebhookSecret != "two words " || got.Addr != config.DefaultSettings().Addr {
		t.Errorf("got %d, %q, %q and %v", got.AppID, got.WebhookSecret, got.Addr, err)
	}
}
