package limit

import (
	"crypto/rand"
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

func newName() string { return OwnPrefix() + rand.Text() }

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

// create makes a child of our own cgroup under a controller, or returns "".
func create(controller, name string) cgroup {
	parent, v2 := parentOfGroups(controller)
	if parent == "" || v2 && !parent.delegate(controller) {
		return ""
	}
	child, err := parent.child(name)
	if err != nil {
		return ""
	}
	return child
}

// locate finds our own cgroup for a controller. See cgroups(7) and
// proc_pid_mountinfo(5) for the two formats.
func locate(controller, membership, mounts string) (own cgroup, v2 bool) {
	names := func(list string) bool { return slices.Contains(strings.Split(list, ","), controller) }
	var path string
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) == 3 && (names(fields[1]) || fields[1] == "" && path == "") {
			path, v2 = fields[2], fields[1] == ""
		}
	}
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount, kind := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(kind) < 3 {
			continue
		}
		if v2 && kind[0] == "cgroup2" || !v2 && kind[0] == "cgroup" && names(kind[2]) {
			if inside, err := filepath.Rel(mount[3], path); err == nil && filepath.IsLocal(inside) {
				return cgroup(filepath.Join(mount[4], inside)), v2
			}
		}
	}
	return "", false
}

// delegate turns a v2 controller on for the children of c. It moves no process
// but our own, so it fails in a cgroup that we share.
func (c cgroup) delegate(controller string) bool {
	if !slices.Contains(c.words("cgroup.controllers"), controller) {
		return false
	}
	if self := strconv.Itoa(os.Getpid()); slices.Equal(c.words("cgroup.procs"), []string{self}) {
		if leaf, err := c.child(selfLeaf); err != nil || leaf.write("cgroup.procs", self) != nil {
			return false
		}
	}
	// Turning on pids alone in a shared cgroup would succeed, but its children
	// could then hold no process. Asking for memory too makes it fail cleanly.
	return c.write("cgroup.subtree_control", "+memory +"+controller) == nil
}

func (c cgroup) child(name string) (cgroup, error) {
	dir := filepath.Join(string(c), name)
	return cgroup(dir), os.MkdirAll(dir, 0o755)
}

func (c cgroup) limitMemory(bytes int64) error {
	size := strconv.FormatInt(bytes, 10)
	limit, swap, noSwap := "memory.max", "memory.swap.max", "0"
	if c.words(limit) == nil { // v1
		limit, swap, noSwap = "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", size
	}
	if err := c.write(limit, size); err != nil || c.words(swap) == nil { // not every kernel counts swap
		return err
	}
	return c.write(swap, noSwap)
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
	for deadline := time.Now().Add(removeTimeout); ; time.Sleep(2 * time.Millisecond) {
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
	}
}
