package seccomp

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/net/bpf"
)

// ringProbe is recorded in place of io_uring_setup when a runtime only tries whether the kernel has it.
const ringProbe = "io_uring"

// A request is a call that the outer filter has stopped.
type request struct {
	thread       uint32
	arch, number uint32
	arguments    [6]uint64
}

// A referee answers requests. It goes by their registers alone, which the caller cannot change while it waits.
type referee struct {
	// owner is our own thread that has the filter.
	owner uint32
	// isConfined is set once bubblewrap has done its work. Until then, no command has started.
	isConfined bool
	refused    map[string]bool
}

// answer gives allow, or one of the errors of a filter.
func (r *referee) answer(asked request) uint32 {
	i := slices.IndexFunc(refusals, asked.matches)
	if i < 0 {
		if !slices.ContainsFunc(filterLoads, asked.matches) {
			return notImplemented
		}
		r.isConfined = true
		return allow
	}
	refusal := refusals[i]
	isOurs := !r.isConfined || asked.thread == r.owner
	if isOurs && refusal.answer == notPermitted {
		return allow
	}
	if asked.isRingProbe() {
		r.refused[ringProbe] = true
	} else {
		r.refused[refusal.name] = true
	}
	return refusal.answer
}

func (asked request) matches(r rule) bool {
	if !r.is(asked.arch, asked.number) {
		return false
	}
	argument := uint32(asked.arguments[r.argument])
	if r.test == bpf.JumpBitsSet {
		return argument&r.value != 0
	}
	return r.value == 0 || argument == r.value
}

// isRingProbe knows libuv, on which Node and CMake are built. It makes an epoll file for each of its
// event loops, and then asks for rings of these sizes.
func (asked request) isRingProbe() bool {
	entries := uint32(asked.arguments[0])
	if !ringSetupCall.is(asked.arch, asked.number) || (entries != 64 && entries != 256) {
		return false
	}
	dir := "/proc/" + strconv.Itoa(int(asked.thread)) + "/fd"
	files, err := os.ReadDir(dir)
	return err != nil || slices.ContainsFunc(files, func(file os.DirEntry) bool {
		target, _ := os.Readlink(filepath.Join(dir, file.Name())) // it may have been closed
		return target == "anon_inode:[eventpoll]"
	})
}
