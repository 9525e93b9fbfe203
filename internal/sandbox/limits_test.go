package sandbox

import (
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

func TestDiskLimit(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Sandbox) {
		if s.unconfined {
			t.Skip("has no limits")
		}
		spec := Spec{Tree: folder(t, map[string]string{"big": strings.Repeat("x", 2<<20)}),
			Limits: limit.Limits{Disk: 1 << 20}}
		for script, want := range map[string]string{
			"exit 1":                    "",
			"head -c 2M /dev/zero >one": "disk",
			"for f in a ~/a /tmp/a; do head -c 400K /dev/zero >$f; done; sleep 600": "disk",
		} {
			got, err := open(t, s, spec).Run(t.Context(), Command{Script: script, Timeout: time.Minute})
			if err != nil || got.Limit != want || got.ExitCode == 0 || got.TimedOut {
				t.Errorf("%s: got %+v, %v", script, got, err)
			}
		}
	})
}

func TestMemoryAndProcessLimits(t *testing.T) {
	s := newSandbox(t, Options{})
	for _, c := range []struct {
		name, script string
		limits       limit.Limits
	}{
		{"memory", "dd if=/dev/zero of=/dev/null bs=200M", limit.Limits{Memory: 64 << 20}},
		{"processes", `sh -c 'for i in $(seq 60); do sleep 600 & done'`, limit.Limits{Processes: 20}},
	} {
		group, err := limit.New(c.limits)
		must(t, err)
		want := c.name
		if group.Prefix() != "" {
			want = "" // the rlimit on processes leaves no record
		}
		must(t, group.Close())
		w := open(t, s, Spec{Limits: c.limits})
		got, err := w.Run(t.Context(), Command{Script: c.script, Timeout: time.Minute})
		if err != nil || got.Limit != want || got.ExitCode == 0 || got.TimedOut {
			t.Errorf("%s: got %+v, %v", c.name, got, err)
		}
		t.Logf("%s: Limit is %q", c.name, got.Limit)
		pass(t, w, "echo >/dev/null; echo >/dev/shm/file")
	}
}
