package limit

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
)

// modeFile is where a server notes its Mode, in its data folder.
const modeFile = "limits.json"

// A Mode says what holds commands to their limits.
type Mode struct {
	// Memory and Processes are "cgroup v2", "cgroup v1", or what stands in for a cgroup.
	Memory    string `json:"memory"`
	Processes string `json:"processes"`
	// Problem says why a cgroup is missing. It is empty if none is.
	Problem string `json:"problem,omitempty"`
}

// What stands in for a cgroup.
const (
	byPolling = "polling"
	byRlimit  = "rlimit"
)

var delegated = sync.OnceValue(func() Mode { return delegate(parentOfGroups) })

// Delegate prepares our cgroup to hold those of commands. Only the first call does anything. It must come before
// we start any other process, which would share our cgroup, and so keep cgroup v2 from limiting its children.
func Delegate() Mode { return delegated() }

func delegate(find func(controller string) (parent cgroup, v2 bool)) Mode {
	try := func(controller, fallback string) (string, error) {
		parent, v2 := find(controller)
		if err := parent.prepare(controller, v2); err != nil {
			return fallback, err
		}
		if v2 {
			return "cgroup v2", nil
		}
		return "cgroup v1", nil
	}
	memory, memoryErr := try("memory", byPolling)
	processes, processesErr := try("pids", byRlimit)
	mode := Mode{Memory: memory, Processes: processes}
	if err := cmp.Or(memoryErr, processesErr); err != nil {
		mode.Problem = err.Error()
	}
	return mode
}

func (m Mode) String() string { return "memory by " + m.Memory + " and processes by " + m.Processes }

// Save notes the mode in a data folder, for `handoff doctor`, which runs in another cgroup than the server.
func (m Mode) Save(dir string) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, modeFile), text, 0o600)
}

// SavedMode reads what Save wrote.
func SavedMode(dir string) (mode Mode, err error) {
	text, err := os.ReadFile(filepath.Join(dir, modeFile))
	if err != nil {
		return mode, err
	}
	err = json.Unmarshal(text, &mode)
	return mode, err
}
