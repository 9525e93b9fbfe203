package config

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestLimitsApply(t *testing.T) {
	defaults := DefaultPolicy().Sandbox
	small := Limits{Timeout: time.Minute, Memory: 1 << 30, Retries: 1}
	for name, c := range map[string]struct {
		limits      Limits
		asked, want Sandbox
		caps        []Cap
	}{
		"within the limits": {asked: defaults, want: defaults},
		"zero stands for the default limits": {
			asked: Sandbox{Image: "golang", Timeout: 9 * time.Hour, Memory: 900 << 40, Retries: 2e9},
			want:  Sandbox{Image: "golang", Timeout: time.Hour, Memory: 32 << 30, Retries: 3},
			caps: []Cap{
				{"sandbox.timeout", "HANDOFF_MAX_TIMEOUT", "9h0m0s", "1h0m0s"},
				{"sandbox.memory", "HANDOFF_MAX_MEMORY", "900 TiB", "32 GiB"},
				{"sandbox.retries", "HANDOFF_MAX_RETRIES", "2000000000", "3"},
			},
		},
		"a default is lowered without a notice": {
			limits: small, asked: defaults, want: Sandbox{Timeout: time.Minute, Memory: 1 << 30, Retries: 1},
		},
		"a small excess is listed": {
			limits: small, asked: Sandbox{Memory: 1<<30 + 1}, want: Sandbox{Memory: 1 << 30},
			caps: []Cap{{"sandbox.memory", "HANDOFF_MAX_MEMORY", "1.0 GiB", "1.0 GiB"}},
		},
	} {
		got, caps := c.limits.Apply(c.asked)
		if !reflect.DeepEqual(got, c.want) || !reflect.DeepEqual(caps, c.caps) {
			t.Errorf("%s: got %+v and %+v", name, got, caps)
		}
	}
}

func TestSettingsValidateTheLimits(t *testing.T) {
	for _, c := range []struct {
		memory  int64
		retries int
		refused string
	}{
		{0, 0, ""}, {1 << 30, 5, ""},
		{32, 1, "HANDOFF_MAX_MEMORY"}, {-1, 1, "HANDOFF_MAX_MEMORY"}, {0, -1, "HANDOFF_MAX_RETRIES"},
	} {
		s := DefaultSettings()
		s.MaxMemory = c.memory
		s.MaxRetries = c.retries
		err := s.ValidateSandbox()
		if (err == nil) != (c.refused == "") || (err != nil && !strings.Contains(err.Error(), c.refused)) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
