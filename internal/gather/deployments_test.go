package gather

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/github"
)

func TestWatchedEnvironments(t *testing.T) {
	for _, c := range []struct {
		policy, name string
		flagged      bool
		want         bool
	}{
		{"", "production", false, true},
		{"", "Production – shop", false, true},
		{"", "eu_prod", false, true},
		{"", "customers", true, true},
		{"", "test", false, false},
		{"", "copilot", false, false},
		{"", "product-docs", false, false},
		{"", "pre-prod", false, false},
		{"", "Preview – live-chat", false, false},
		{"pypi eu-*", "PyPI", false, true},
		{"pypi eu-*", "eu-west/1", false, true},
		{"pypi eu-*", "testpypi", false, false},
		{"pypi eu-*", "production", true, false},
		{"*", "test", false, true},
	} {
		deployment := github.Shipment{Name: c.name, Production: c.flagged}
		if got := isWatchedEnvironment(strings.Fields(c.policy), deployment); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
