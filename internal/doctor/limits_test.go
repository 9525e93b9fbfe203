package doctor

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

func TestLimitsAreTheServers(t *testing.T) {
	for want, saved := range map[string]*limit.Mode{
		"ok    limits|last start|memory by cgroup v2":      {Memory: "cgroup v2", Processes: "cgroup v2"},
		"warn  limits|by polling|shared|Delegate":          {Memory: "polling", Processes: "rlimit", Problem: "shared"},
		"no server has noted|" + limit.Delegate().String(): nil,
	} {
		var out strings.Builder
		e := &checkup{out: &out}
		e.Settings.DataDir = t.TempDir()
		if saved != nil {
			if err := saved.Save(e.Settings.DataDir); err != nil {
				t.Fatal(err)
			}
		}
		e.checkLimits()
		requirePieces(t, out.String(), want)
	}
}
