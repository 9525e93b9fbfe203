package limit

import (
	"errors"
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
	if Delegate().Processes == byRlimit {
		t.Skip("no cgroups can be made here")
	}
	ours, oursErr := create("pids", OwnPrefix()+"live")
	theirs, theirsErr := create("pids", fmt.Sprint(namespacePrefix(), ended.Process.Pid, "-left"))
	if err := errors.Join(oursErr, theirsErr); err != nil {
		t.Fatal(err)
	}
	RemoveLeftovers()
	if _, err := os.Stat(string(theirs)); err == nil {
		t.Errorf("the dead process's cgroup %q was not removed", theirs)
	}
	if err := os.Remove(string(ours)); err != nil {
		t.Errorf("our own cgroup: %v", err)
	}
}
