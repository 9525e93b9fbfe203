package limit

import (
	"os"
	"strconv"
	"syscall"
)

const sharedMemory = "/dev/shm"

// sharedBytes is the size of the files in a sandbox's own /dev/shm. They take memory that belongs to no process,
// and bubblewrap before 0.7 cannot bound it.
func sharedBytes(pid int) int64 {
	path := "/proc/" + strconv.Itoa(pid) + "/root" + sharedMemory
	theirs, err := os.Stat(path)
	if err != nil {
		return 0
	}
	// Until bubblewrap has made the sandbox, the process still sees ours.
	if ours, err := os.Stat(sharedMemory); err == nil && os.SameFile(ours, theirs) {
		return 0
	}
	var usage syscall.Statfs_t
	if syscall.Statfs(path, &usage) != nil {
		return 0
	}
	return int64(usage.Blocks-usage.Bfree) * int64(usage.Bsize) //nolint:unconvert // Bsize differs between systems
}
