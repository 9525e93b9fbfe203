// Package seccomp refuses the system calls that tests do not need, and that open much of the kernel to attack.
//
// There are two filters. The outer one is on the thread that starts bubblewrap, and asks a Watcher about each such
// call, so that we know which were refused. Bubblewrap needs mounts and namespaces itself. The Watcher lets those
// through until bubblewrap loads the inner filter, which is the last thing that it does before it starts the command.
package seccomp

import (
	"math"
	"slices"
)

// An abi is one way to enter the kernel, with its own numbers for the calls. A 64-bit process can use its
// processor's 32-bit entry too.
type abi int

const (
	amd64 abi = iota
	i386
	arm64
	arm
	abiCount
)

// auditArch is the value by which the kernel names each abi, from linux/audit.h.
var auditArch = [abiCount]uint32{amd64: 0xc000003e, i386: 0x40000003, arm64: 0xc00000b7, arm: 0x40000028}

// firstX32Call starts the numbers of the x32 entry, which shares its auditArch with amd64.
const firstX32Call = 0x40000000

// absent stands for a call that an abi does not have.
const absent = math.MaxUint32

type numbers [abiCount]uint32

func everywhere(number uint32) numbers { return numbers{number, number, number, number} }

type call struct {
	name    string
	numbers numbers
}

// unneededCalls fail as on a kernel that was built without them, so that libraries fall back.
var unneededCalls = []call{
	{"add_key", numbers{248, 286, 217, 309}},
	{"request_key", numbers{249, 287, 218, 310}},
	{"keyctl", numbers{250, 288, 219, 311}},
	{"bpf", numbers{321, 357, 280, 386}},
	ringSetupCall,
	{"io_uring_enter", everywhere(426)},
	{"io_uring_register", everywhere(427)},
	{"userfaultfd", numbers{323, 374, 282, 388}},
	{"init_module", numbers{175, 128, 105, 128}},
	{"finit_module", numbers{313, 350, 273, 379}},
	{"delete_module", numbers{176, 129, 106, 129}},
	{"kexec_load", numbers{246, 283, 104, 347}},
	{"kexec_file_load", numbers{320, absent, 294, 401}},
}

// mountCalls fail as they do for any user without capabilities.
var mountCalls = []call{
	{"mount", numbers{165, 21, 40, 21}},
	{"umount", numbers{absent, 22, absent, absent}},
	{"umount2", numbers{166, 52, 39, 52}},
	{"pivot_root", numbers{155, 217, 41, 218}},
	{"open_tree", everywhere(428)},
	{"move_mount", everywhere(429)},
	{"fsopen", everywhere(430)},
	{"fsconfig", everywhere(431)},
	{"fsmount", everywhere(432)},
	{"fspick", everywhere(433)},
	{"mount_setattr", everywhere(442)},
	{"open_tree_attr", everywhere(467)},
}

var (
	cloneCall     = call{"clone", numbers{56, 120, 220, 120}}
	clone3Call    = call{"clone3", everywhere(435)}
	unshareCall   = call{"unshare", numbers{272, 310, 97, 337}}
	seccompCall   = call{"seccomp", numbers{317, 354, 277, 383}}
	prctlCall     = call{"prctl", numbers{157, 172, 167, 172}}
	ringSetupCall = call{"io_uring_setup", everywhere(425)}
)

func (c call) is(arch, number uint32) bool {
	entry := slices.Index(auditArch[:], arch)
	return entry >= 0 && c.numbers[entry] == number
}
