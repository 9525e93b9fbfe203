package main

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/config"
)

func TestLimitsComeFromFlagsThenVariables(t *testing.T) {
	t.Setenv("HANDOFF_MAX_MEMORY", "2GiB")
	t.Setenv("HANDOFF_MAX_RETRIES", "9")
	settings := config.DefaultSettings()
	cmd := &cobra.Command{Run: func(*cobra.Command, []string) {}}
	addSettings(cmd, &settings, limitFlags(&settings))
	cmd.SetArgs([]string{"--max-retries=1", "--max-timeout=5m"})
	want := config.Limits{Timeout: 5 * time.Minute, Memory: 2 << 30, Retries: 1}
	if err := cmd.Execute(); err != nil || settings.Limits() != want {
		t.Errorf("got %+v, %v", settings.Limits(), err)
	}
}

func TestPublicPagesTellsUnsetFromFalse(t *testing.T) {
	for _, c := range []struct {
		variable string
		flags    []string
		want     *bool
	}{
		{"", []string{}, nil},
		{"true", []string{}, new(true)},
		{"false", []string{}, new(false)},
		{"false", []string{"--public-pages"}, new(true)},
		{"true", []string{"--public-pages=false"}, new(false)},
	} {
		t.Setenv("HANDOFF_PUBLIC_PAGES", c.variable)
		settings := config.DefaultSettings()
		cmd := &cobra.Command{Run: func(*cobra.Command, []string) {}}
		addSettings(cmd, &settings, serverFlags(&settings))
		cmd.SetArgs(c.flags)
		if err := cmd.Execute(); err != nil || !reflect.DeepEqual(settings.PublicPages, c.want) {
			t.Errorf("%q and %v give %v, %v", c.variable, c.flags, settings.HasPublicPages(), err)
		}
	}
}

func TestBadLimitsAreRefused(t *testing.T) {
	for _, command := range []string{"serve", "worker", "verify"} {
		for flag, want := range map[string]string{
			"--max-retries=0":   "HANDOFF_MAX_RETRIES must be at least 1",
			"--max-memory=32":   "HANDOFF_MAX_MEMORY must be a size of 1MB or more",
			"--max-memory=lots": "give a size such as",
			"--max-timeout=0":   "HANDOFF_MAX_TIMEOUT must be a duration",
		} {
			root := rootCommand()
			found, _, _ := root.Find([]string{command})
			found.RunE = func(*cobra.Command, []string) error { return nil }
			root.SetArgs([]string{command, flag})
			if err := root.Execute(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s %s: got %v", command, flag, err)
			}
		}
	}
}
