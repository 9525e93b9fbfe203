// Package limit bounds the memory, processes and disk of one command.
package limit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
)

// The names of the limits, for a command that hit one.
const (
	Memory    = "memory"
	Processes = "processes"
	Disk      = "disk"
)

// Limits are those of one command with all that it starts. Zero means none.
type Limits struct {
	Memory, Disk int64 // bytes
	Processes    int   // threads count too
}

// Group holds a command to its limits: through cgroups where we may make
// them. Otherwise it measures the memory itself, and Prefix limits the processes.
type Group struct {
	limits       Limits
	memory, pids cgroup // empty where there is none; the same one under cgroup v2

	stopWatch  context.CancelFunc // nil unless watchMemory runs
	overMemory atomic.Bool
}

// New makes an empty group. Having no cgroups is not an error, but losing those of Delegate is.
func New(limits Limits) (*Group, error) {
	if limits.Memory < 0 || limits.Disk < 0 || limits.Processes < 0 {
		return nil, fmt.Errorf("a limit is negative: %+v", limits)
	}
	g := &Group{limits: limits}
	name := OwnPrefix() + rand.Text()
	var memoryErr, pidsErr error
	mode := Delegate()
	if limits.Memory > 0 && mode.Memory != byPolling {
		g.memory, memoryErr = create("memory", name)
		if memoryErr == nil {
			memoryErr = g.memory.limitMemory(limits.Memory)
		}
	}
	if limits.Processes > 0 && mode.Processes != byRlimit {
		g.pids, pidsErr = create("pids", name)
		if pidsErr == nil {
			pidsErr = g.pids.write("pids.max", strconv.Itoa(limits.Processes))
		}
	}
	if err := errors.Join(memoryErr, pidsErr); err != nil {
		g.Close()
		return nil, fmt.Errorf("set the limits: %w", err)
	}
	return g, nil
}

func (g *Group) cgroups() []cgroup {
	var all []cgroup
	if g.memory != "" {
		all = append(all, g.memory)
	}
	if g.pids != "" && g.pids != g.memory {
		all = append(all, g.pids)
	}
	return all
}

// HasCgroups reports whether cgroups enforce the limits on both memory and processes.
func (g *Group) HasCgroups() bool { return g.memory != "" && g.pids != "" }

// Add puts the first process of a PID namespace, and its future children, in the group. The process
// must wait, on a pipe say, until Add returns: earlier children stay outside.
func (g *Group) Add(process *os.Process) error {
	if g.limits.Memory > 0 && g.memory == "" {
		ctx, stop := context.WithCancel(context.Background())
		g.stopWatch = stop
		go func() {
			if watchMemory(ctx, process.Pid, g.limits.Memory) {
				g.overMemory.Store(true)
				_ = process.Kill() // it may have just ended
			}
		}()
	}
	for _, c := range g.cgroups() {
		if err := c.write("cgroup.procs", strconv.Itoa(process.Pid)); err != nil {
			return fmt.Errorf("limit the command: %w", err)
		}
	}
	return nil
}

// Prefix is bash text, on one line, to put before the command. It caps the
// size of a file, and the processes if no cgroup does. Run it inside the
// sandbox's user namespace: outside, all of the user's processes would count.
func (g *Group) Prefix() string {
	var prefix string
	set := func(flag string, value int64) {
		// ulimit fails where a stricter limit is in place already.
		prefix += fmt.Sprintf("ulimit -%s %d 2>/dev/null || :; ", flag, value)
	}
	if g.limits.Processes > 0 && g.pids == "" && runtime.GOOS == "linux" {
		set("u", int64(g.limits.Processes))
	}
	if g.limits.Disk > 0 {
		set("f", g.limits.Disk/1024+1) // just over, so that OverDisk sees the cause
	}
	return prefix
}

// Hit names the limit that the command ran into: Memory, Processes or "".
// Ask before Close. An rlimit leaves no record, so without cgroups it is never Processes.
func (g *Group) Hit() string {
	switch {
	case g.overMemory.Load():
		return Memory
	case g.memory.count("memory.events", "oom_kill") > 0, g.memory.count("memory.oom_control", "oom_kill") > 0:
		return Memory
	case g.pids.count("pids.events", "max") > 0:
		return Processes
	}
	return ""
}

// Close kills what is left in the group's cgroups and removes them.
func (g *Group) Close() error {
	if g.stopWatch != nil {
		g.stopWatch()
	}
	var err error
	for _, c := range g.cgroups() {
		err = errors.Join(err, c.remove())
	}
	return err
}
