package limit

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestOnlyADeadProcessLosesItsCgroups(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	ours := create("pids", OwnPrefix()+"live")
	if ours == "" {
		t.Skip("no cgroups can be made here")
	}
	theirs := create("pids", fmt.Sprint(namespacePrefix(), ended.Process.Pid, "-left"))
	RemoveLeftovers()
	if _, err := os.Stat(string(theirs)); theirs == "" || err == nil {
		t.Errorf("the dead process's cgroup %q was not made and removed", theirs)
	}
	if err := os.Remove(string(ours)); err != nil {
		t.Errorf("our own cgroup: %v", err)
	}
}
