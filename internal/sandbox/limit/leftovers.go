package limit

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// OwnPrefix starts the name of a cgroup or temporary folder that RemoveLeftovers may remove once we have died.
func OwnPrefix() string { return namespacePrefix() + strconv.Itoa(os.Getpid()) + "-" }

// namespacePrefix names our PID namespace, since a process id has no meaning outside it.
func namespacePrefix() string {
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return "handoff-" + strings.Trim(namespace, "pid:[]") + "-"
}

// RemoveLeftovers removes the cgroups and temporary folders of processes that were killed.
// It ends no process: a sandbox dies with its parent. What is busy, or another user's, stays.
func RemoveLeftovers() {
	for _, controller := range []string{"memory", "pids"} {
		if parent, _ := parentOfGroups(controller); parent != "" {
			for _, path := range orphansIn(string(parent)) {
				_ = syscall.Rmdir(path)
			}
		}
	}
	for _, path := range orphansIn(os.TempDir()) {
		_ = os.RemoveAll(path)
	}
}

func orphansIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	prefix := namespacePrefix()
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), prefix)
		owner, _, _ := strings.Cut(rest, "-")
		pid, _ := strconv.Atoi(owner)
		if ours && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
