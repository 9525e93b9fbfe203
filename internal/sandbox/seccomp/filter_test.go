package seccomp

import (
	"encoding/binary"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/bpf"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// kernelCalls reads the numbers that x/sys has generated from the kernel's headers.
func kernelCalls(t *testing.T) (tables [abiCount]map[string]uint32) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "golang.org/x/sys").Output()
	if err != nil {
		t.Fatal(err)
	}
	constant := regexp.MustCompile(`SYS_(\w+) += (\d+)`)
	for entry, name := range [abiCount]string{amd64: "amd64", i386: "386", arm64: "arm64", arm: "arm"} {
		source, err := os.ReadFile(strings.TrimSpace(string(module)) + "/unix/zsysnum_linux_" + name + ".go")
		if err != nil {
			t.Fatal(err)
		}
		tables[entry] = map[string]uint32{}
		for _, match := range constant.FindAllStringSubmatch(string(source), -1) {
			number, _ := strconv.Atoi(match[2])
			tables[entry][strings.ToLower(match[1])] = uint32(number)
		}
	}
	return tables
}

// answerOf runs a filter. This machine for packets reads its words as big-endian.
func answerOf(t *testing.T, rules []rule, arch, number uint32, arguments ...uint32) uint32 {
	t.Helper()
	machine, err := bpf.NewVM(compile(rules))
	if err != nil {
		t.Fatal(err)
	}
	data := make([]byte, 64)
	binary.BigEndian.PutUint32(data[numberOffset:], number)
	binary.BigEndian.PutUint32(data[archOffset:], arch)
	for i, argument := range arguments {
		binary.BigEndian.PutUint32(data[argumentsOffset+8*i:], argument)
	}
	answer, err := machine.Run(data)
	if err != nil {
		t.Fatal(err)
	}
	return uint32(answer)
}

func TestEveryCallOfEveryEntry(t *testing.T) {
	unneeded := strings.Fields(`add_key request_key keyctl bpf io_uring_setup io_uring_enter io_uring_register
		userfaultfd init_module finit_module delete_module kexec_load kexec_file_load`)
	mounts := strings.Fields(`mount umount umount2 pivot_root open_tree open_tree_attr move_mount mount_setattr
		fsopen fsconfig fsmount fspick`)
	filters := [3][]rule{outerRules(), innerRules(true), innerRules(false)}
	for entry, table := range kernelCalls(t) {
		if len(table) < 300 {
			t.Fatalf("entry %d has only %d calls", entry, len(table))
		}
		for _, r := range slices.Concat(refusals, filterLoads) {
			if number, exists := table[r.name]; exists && !r.is(auditArch[entry], number) {
				t.Errorf("entry %d: %s has another call's number", entry, r.name)
			}
		}
		for name, number := range table {
			want := [3]uint32{allow, allow, allow}
			switch {
			case slices.Contains(unneeded, name):
				want = [3]uint32{notify, allow, notImplemented}
			case slices.Contains(mounts, name):
				want = [3]uint32{notify, allow, notPermitted}
			case name == "clone3":
				want = [3]uint32{allow, notImplemented, notImplemented}
			}
			for i, rules := range filters {
				if got := answerOf(t, rules, auditArch[entry], number); got != want[i] {
					t.Errorf("entry %d, filter %d: %s gets %#x, want %#x", entry, i, name, got, want[i])
				}
			}
		}
		const cloneVM = 0x100
		const newUser = 0x10000000
		const newMounts = 0x20000
		for _, c := range []struct {
			name      string
			arguments []uint32
			want      [3]uint32
		}{
			{"clone", []uint32{newUser | cloneVM}, [3]uint32{notify, allow, notPermitted}},
			{"clone", []uint32{cloneVM}, [3]uint32{allow, allow, allow}},
			{"unshare", []uint32{newUser}, [3]uint32{notify, allow, notPermitted}},
			{"unshare", []uint32{newMounts}, [3]uint32{notify, allow, notPermitted}},
			{"seccomp", []uint32{setModeFilter, newListener}, [3]uint32{notify, allow, notPermitted}},
			{"seccomp", []uint32{setModeFilter}, [3]uint32{notify, allow, allow}},
			{"prctl", []uint32{setSeccomp}, [3]uint32{notify, allow, allow}},
			{"prctl", []uint32{setSeccomp + 1}, [3]uint32{allow, allow, allow}},
		} {
			for i, rules := range filters {
				if got := answerOf(t, rules, auditArch[entry], table[c.name], c.arguments...); got != c.want[i] {
					t.Errorf("entry %d, filter %d: %s%x gets %#x", entry, i, c.name, c.arguments, got)
				}
			}
		}
	}
}

func TestOtherEntries(t *testing.T) {
	const x32Read = firstX32Call
	const riscv64 = 0xc00000f3
	if got := answerOf(t, innerRules(true), auditArch[amd64], x32Read); got != notImplemented {
		t.Errorf("x32 gets %#x", got)
	}
	if got := answerOf(t, innerRules(true), riscv64, 0); got != killProcess {
		t.Errorf("an unknown entry gets %#x", got)
	}
}
