package limit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// selfLeaf is where we move under v2, which lets a cgroup have either
	// processes or limited children.
	selfLeaf      = "handoff-self"
	removeTimeout = 5 * time.Second
)

// cgroup is the folder of a control group.
type cgroup string

// parentOfGroups is the cgroup in which we make ours, or "".
func parentOfGroups(controller string) (parent cgroup, v2 bool) {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	parent, v2 = locate(controller, string(membership), string(mounts))
	if v2 && filepath.Base(string(parent)) == selfLeaf {
		parent = cgroup(filepath.Dir(string(parent)))
	}
	return parent, v2
}

// create makes a child of our own cgroup under a controller.
func create(controller, name string) (cgroup, error) {
	parent, _ := parentOfGroups(controller)
	if parent == "" {
		return "", fmt.Errorf("the %s controller is gone", controller)
	}
	return parent.child(name)
}

// locate finds our own cgroup for a controller. See cgroups(7) and
// proc_pid_mountinfo(5) for the two formats.
func locate(controller, membership, mounts string) (own cgroup, v2 bool) {
	hasController := func(list string) bool { return slices.Contains(strings.Split(list, ","), controller) }
	var path string
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		// The v2 hierarchy lists no controllers. A v1 hierarchy that has ours wins over it.
		isV2 := fields[1] == ""
		if hasController(fields[1]) || (isV2 && path == "") {
			path = fields[2]
			v2 = isV2
		}
	}
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount := strings.Fields(before)
		kind := strings.Fields(after)
		if len(mount) < 5 || len(kind) < 3 {
			continue
		}
		matchesV2 := v2 && kind[0] == "cgroup2"
		matchesV1 := !v2 && kind[0] == "cgroup" && hasController(kind[2])
		if matchesV2 || matchesV1 {
			if inside, err := filepath.Rel(mount[3], path); err == nil && filepath.IsLocal(inside) {
				return cgroup(filepath.Join(mount[4], inside)), v2
			}
		}
	}
	return "", false
}

// prepare makes sure that c can have children that a controller limits.
func (c cgroup) prepare(controller string, v2 bool) error {
	if c == "" {
		return fmt.Errorf("no cgroup with the %s controller is mounted", controller)
	}
	trial, err := c.child(OwnPrefix() + "trial")
	if err != nil {
		return fmt.Errorf("the cgroup %s is not delegated to this user: %w", c, errors.Unwrap(err))
	}
	if err := trial.remove(); err != nil || !v2 {
		return err
	}
	return c.enable(controller)
}

// enable turns a v2 controller on for the children of c. It moves no process
// but our own, so it fails in a cgroup that we share.
func (c cgroup) enable(controller string) error {
	if !slices.Contains(c.words("cgroup.controllers"), controller) {
		return fmt.Errorf("the cgroup %s has no %s controller", c, controller)
	}
	self := strconv.Itoa(os.Getpid())
	members := c.words("cgroup.procs")
	if slices.Equal(members, []string{self}) {
		leaf, err := c.child(selfLeaf)
		if err != nil {
			return err
		}
		if err := leaf.write("cgroup.procs", self); err != nil {
			return err
		}
	}
	// Turning on pids alone in a shared cgroup would succeed, but its children
	// could then hold no process. Asking for memory too makes it fail cleanly.
	err := c.write("cgroup.subtree_control", "+memory +"+controller)
	if err != nil && len(members) > 1 {
		return fmt.Errorf("other processes share the cgroup %s", c)
	}
	return err
}

func (c cgroup) child(name string) (cgroup, error) {
	dir := filepath.Join(string(c), name)
	return cgroup(dir), os.MkdirAll(dir, 0o755)
}

func (c cgroup) limitMemory(bytes int64) error {
	size := strconv.FormatInt(bytes, 10)
	if c.words("memory.max") != nil { // v2
		return errors.Join(c.write("memory.max", size), c.limitSwap("memory.swap.max", "0"))
	}
	return errors.Join(c.write("memory.limit_in_bytes", size), c.limitSwap("memory.memsw.limit_in_bytes", size))
}

func (c cgroup) limitSwap(file, value string) error {
	if c.words(file) == nil { // not every kernel counts swap
		return nil
	}
	return c.write(file, value)
}

func (c cgroup) write(file, value string) error {
	return os.WriteFile(filepath.Join(string(c), file), []byte(value), 0o644)
}

func (c cgroup) words(file string) []string {
	if c == "" {
		return nil
	}
	text, err := os.ReadFile(filepath.Join(string(c), file))
	if err != nil {
		return nil
	}
	return strings.Fields(string(text))
}

// count reads a counter from a file of "name value" lines.
func (c cgroup) count(file, name string) int {
	words := c.words(file)
	i := slices.Index(words, name)
	if i < 0 || i+1 == len(words) {
		return 0
	}
	n, _ := strconv.Atoi(words[i+1])
	return n
}

func (c cgroup) remove() error {
	deadline := time.Now().Add(removeTimeout)
	for {
		err := syscall.Rmdir(string(c))
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if !errors.Is(err, syscall.EBUSY) || time.Now().After(deadline) {
			return fmt.Errorf("remove the cgroup %s: %w", c, err)
		}
		for _, word := range c.words("cgroup.procs") {
			if pid, _ := strconv.Atoi(word); pid > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just ended
			}
		}
		time.Sleep(2 * time.Millisecond)
	}
}
