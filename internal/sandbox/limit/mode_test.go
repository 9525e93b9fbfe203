package limit

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A plain folder stands in for the cgroup here. `make test-host` has a real one.
func TestDelegate(t *testing.T) {
	self := strconv.Itoa(os.Getpid())
	for name, c := range map[string]struct {
		controllers, members string
		v2, moves            bool
		want, problem        string
	}{
		"alone": {"memory pids", self, true, true, "memory by cgroup v2 and processes by cgroup v2", ""},
		"shared": {
			"memory pids", self + " 1", true, false, "memory by polling and processes by rlimit", "other processes",
		},
		"no pids": {"memory", self, true, true, "memory by cgroup v2 and processes by rlimit", "no pids controller"},
		"v1":      {"", self + " 1", false, false, "memory by cgroup v1 and processes by cgroup v1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			own := cgroup(t.TempDir())
			for file, text := range map[string]string{"cgroup.controllers": c.controllers, "cgroup.procs": c.members} {
				if err := own.write(file, text); err != nil {
					t.Fatal(err)
				}
			}
			if name == "shared" {
				// The kernel refuses to write this file then.
				if _, err := own.child("cgroup.subtree_control"); err != nil {
					t.Fatal(err)
				}
			}
			mode := delegate(func(string) (cgroup, bool) { return own, c.v2 })
			if mode.String() != c.want || !strings.Contains(mode.Problem, c.problem) ||
				(c.problem == "" && mode.Problem != "") {
				t.Errorf("got %v: %s", mode, mode.Problem)
			}
			leaf := cgroup(fmt.Sprint(own, "/", selfLeaf))
			if moved := slices.Contains(leaf.words("cgroup.procs"), self); moved != c.moves {
				t.Errorf("moved into the leaf: %v", moved)
			}
		})
	}
	if mode := delegate(func(string) (cgroup, bool) { return "", false }); mode.Problem == "" {
		t.Errorf("with no cgroups mounted: %v", mode)
	}
}
