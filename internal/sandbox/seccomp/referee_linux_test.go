package seccomp

import (
	"maps"
	"slices"
	"testing"
)

func TestOnlyBubblewrapMayMount(t *testing.T) {
	const owner = 1
	const other = 2
	ask := func(thread uint32, c call, arguments ...uint64) request {
		asked := request{thread: thread, arch: auditArch[arm64], number: c.numbers[arm64]}
		copy(asked.arguments[:], arguments)
		return asked
	}
	mount := mountCalls[0]
	for _, load := range []request{ask(other, prctlCall, setSeccomp), ask(other, seccompCall, setModeFilter)} {
		r := referee{owner: owner, refused: map[string]bool{}}
		for i, step := range []struct {
			asked request
			want  uint32
		}{
			{ask(other, cloneCall, newNamespaces), allow},
			{ask(other, mount), allow},
			{ask(other, ringSetupCall), notImplemented},
			{load, allow},
			{ask(other, mount), notPermitted},
			{load, allow},
			{ask(other, unshareCall, newNamespaces), notPermitted},
			{ask(other, seccompCall, setModeFilter, newListener), notPermitted},
			{ask(other, clone3Call), notImplemented},
			{ask(owner, mount), allow},
		} {
			if got := r.answer(step.asked); got != step.want {
				t.Errorf("step %d gets %#x, want %#x", i, got, step.want)
			}
		}
		got := slices.Sorted(maps.Keys(r.refused))
		if !slices.Equal(got, []string{"io_uring_setup", "mount", "seccomp", "unshare"}) {
			t.Errorf("refused %v", got)
		}
	}
}
