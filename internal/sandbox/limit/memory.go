package limit

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const memoryPause = 20 * time.Millisecond

// watchMemory stands in for a cgroup. It returns true as soon as a process and its descendants use more than
// limit bytes, and false when ctx ends. An rlimit will not do: it counts memory that is only reserved,
// such as threads' stacks and the terabytes that AddressSanitizer maps.
func watchMemory(ctx context.Context, root int, limit int64) bool {
	tree := processTree{strconv.Itoa(root): true}
	return watch(ctx, memoryPause, func() bool {
		if sharedBytes(root) > limit {
			return true
		}
		if !tree.usesMoreThan(limit) {
			return false
		}
		// Measure twice: between vfork and exec, a child shows all its parent's memory as its own.
		time.Sleep(memoryPause)
		return tree.usesMoreThan(limit)
	})
}

// A processTree says of each process on the host, by its id, whether it belongs to the command.
// The command's first process adopts all orphans, so none can leave.
type processTree map[string]bool

// usesMoreThan leaves out mapped files, which the kernel can drop from memory.
func (t processTree) usesMoreThan(limit int64) bool {
	members := t.members()
	resident := make([]int64, len(members))
	var total int64
	for i, pid := range members {
		resident[i], _ = sumFields(pid, "status", "RssAnon:", "RssShmem:", "VmSwap:")
		total += resident[i]
	}
	if total*1024 <= limit {
		return false
	}
	// That counted the pages that forked processes share once for each. Their true shares are slower to read.
	for i, pid := range members {
		if share, found := sumFields(pid, "smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:"); found {
			total += share - resident[i]
		} else if _, alive := sumFields(pid, "status", "RssAnon:"); !alive {
			total -= resident[i]
		}
	}
	return total*1024 > limit
}

// members brings the tree up to date. It reads only the processes that are new.
func (t processTree) members() (pids []string) {
	entries, _ := os.ReadDir("/proc")
	alive := map[string]bool{}
	for _, entry := range entries {
		pid := entry.Name()
		if pid[0] < '0' || pid[0] > '9' {
			continue
		}
		alive[pid] = true
		if member, _ := t.classify(pid); member {
			pids = append(pids, pid)
		}
	}
	for pid := range t {
		if !alive[pid] {
			delete(t, pid)
		}
	}
	return pids
}

// classify does not know the answer if the process or its parent has just ended. The next round will.
func (t processTree) classify(pid string) (member, known bool) {
	if member, known = t[pid]; known || pid == "0" {
		return member, true
	}
	parent, found := sumFields(pid, "status", "PPid:")
	if !found {
		return false, false
	}
	if member, known = t.classify(strconv.FormatInt(parent, 10)); known {
		t[pid] = member
	}
	return member, known
}

// sumFields adds up the named numbers in one of a process's files, and reports whether the first name was there.
func sumFields(pid, file string, names ...string) (sum int64, found bool) {
	text, _ := os.ReadFile("/proc/" + pid + "/" + file) // the process may have ended
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) > 1 && slices.Contains(names, fields[0]) {
			value, _ := strconv.ParseInt(fields[1], 10, 64)
			sum += value
			found = found || fields[0] == names[0]
		}
	}
	return sum, found
}
