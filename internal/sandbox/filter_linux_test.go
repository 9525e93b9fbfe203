package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/handoff-gate/handoff/internal/sandbox/limit"
	"github.com/handoff-gate/handoff/internal/sandbox/seccomp"
)

// errnoOf is a command that makes a system call with null arguments, and prints its errno.
func errnoOf(number int) string {
	return fmt.Sprintf(`perl -e 'syscall(%d, 0, 0, 0, 0, 0); print $! + 0, " "'; `, number)
}

func needProgram(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skip("needs " + name)
	}
}

func TestRefusedCallsAreNamed(t *testing.T) {
	needProgram(t, "perl")
	w := open(t, newSandbox(t, Options{}), Spec{})
	var script string
	for _, number := range []int{unix.SYS_KEYCTL, unix.SYS_BPF, unix.SYS_IO_URING_SETUP, unix.SYS_MOUNT} {
		script += errnoOf(number)
	}
	script += "unshare --user true 2>/dev/null"
	got, err := w.Run(t.Context(), Command{Script: script, Timeout: time.Minute})
	must(t, err)
	want := []string{"bpf", "io_uring_setup", "keyctl", "mount", "unshare"}
	if got.Output != "38 38 38 1 " || got.ExitCode != 1 || !slices.Equal(got.RefusedCalls, want) {
		t.Errorf("got %+v", got)
	}
	got, err = w.Run(t.Context(), Command{Script: "ls /proc/1/fd"})
	if err != nil || got.RefusedCalls != nil || got.Output != "0\n1\n2\n" {
		t.Errorf("the next command got %+v, %v", got, err)
	}
}

func TestRuntimesProbeIsToldFromARealUse(t *testing.T) {
	needProgram(t, "perl")
	w := open(t, newSandbox(t, Options{}), Spec{})
	epoll := fmt.Sprintf("syscall(%d, 0);", unix.SYS_EPOLL_CREATE1)
	ring := func(entries int) string { return fmt.Sprintf("syscall(%d, %d, 0);", unix.SYS_IO_URING_SETUP, entries) }
	for code, want := range map[string]string{
		epoll + ring(64) + ring(256): "io_uring",
		epoll + ring(8):              "io_uring_setup",
		ring(256):                    "io_uring_setup",
	} {
		got, err := w.Run(t.Context(), Command{Script: "perl -e '" + code + "'", Timeout: time.Minute})
		if err != nil || !slices.Equal(got.RefusedCalls, []string{want}) {
			t.Errorf("%s: got %+v, %v", code, got, err)
		}
	}
}

// Only one filter of a process can have a listener, so this is how a run goes inside some containers.
func TestCallsAreRefusedWithoutAListener(t *testing.T) {
	needProgram(t, "perl")
	w := open(t, newSandbox(t, Options{}), Spec{})
	var output []byte
	var heard []string
	must(t, onOwnThread(func() error {
		container, err := seccomp.WatchThread()
		if err != nil {
			return err
		}
		defer func() { heard = container.Stop() }()
		inner, watcher, err := w.filterCalls()
		if err != nil || watcher != nil {
			return fmt.Errorf("got the watcher %v and the error %w", watcher, err)
		}
		defer inner.Close()
		cmd := exec.Command("bwrap", "--unshare-user", "--ro-bind", "/", "/", "--dev", "/dev", "--seccomp", "3",
			"sh", "-c", errnoOf(unix.SYS_KEYCTL)+errnoOf(unix.SYS_MOUNT))
		cmd.ExtraFiles = []*os.File{inner}
		output, err = cmd.CombinedOutput()
		return err
	}))
	if string(output) != "38 1 " || heard != nil {
		t.Errorf("got %q, and the calls %v went past the inner filter", output, heard)
	}
}

func TestThirtyTwoBitProgramsAreFilteredToo(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the program is for x86")
	}
	needProgram(t, "ld")
	// It calls keyctl, and exits with the errno.
	const source = "mov $288, %eax; int $0x80; neg %eax; mov %eax, %ebx; mov $1, %eax; int $0x80\n"
	w := open(t, newSandbox(t, Options{}), Spec{Tree: folder(t, map[string]string{"a.s": source})})
	pass(t, w, "as --32 -o a.o a.s; ld -m elf_i386 -o a a.o")
	got, err := w.Run(t.Context(), Command{Script: "./a", Timeout: time.Minute})
	if got.ExitCode == 126 {
		t.Skip("this kernel has no 32-bit entry")
	}
	if err != nil || got.ExitCode != int(unix.ENOSYS) || !slices.Equal(got.RefusedCalls, []string{"keyctl"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDebuggersAndBrowsersWork(t *testing.T) {
	if testing.Short() {
		t.Skip("starts large programs")
	}
	const page = `<script>document.write(6 * 7 + " items")</script>`
	w := open(t, newSandbox(t, Options{}), Spec{Tree: folder(t, map[string]string{"page.html": page})})
	for command, want := range map[string]string{
		"strace -f -e trace=execve sh -c 'ls | cat'":                            `execve("`,
		"gdb -nx -batch -ex 'catch syscall exit_group' -ex run -ex bt true":     "call to syscall exit_group",
		`node -e 'fs.promises.readFile("page.html", "utf8").then(console.log)'`: page,
		"chromium --headless --no-sandbox --disable-gpu --dump-dom ./page.html": "42 items",
	} {
		program := strings.Fields(command)[0]
		t.Run(program, func(t *testing.T) {
			needProgram(t, program)
			if got := pass(t, w, command); !strings.Contains(got, want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

// oldBubblewrap passes to the real one only the options that 0.6.1 has.
const oldBubblewrap = `#!/bin/sh
PATH=/usr/bin:/bin
options=$(readlink /proc/$$/fd/3)
if option=$(tr '\0' '\n' <"$options" | grep -x -m1 -e --disable-userns -e --size -e --overlay-src); then
	echo "bwrap: Unknown option $option" >&2
	exit 1
fi
exec %s "$@"
`

func TestOldBubblewrap(t *testing.T) {
	current, err := exec.LookPath("bwrap")
	must(t, err)
	dir := folder(t, map[string]string{"bwrap": fmt.Sprintf(oldBubblewrap, current)})
	// The script cannot read its options as the guest, so the probe goes on to our own user.
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	s := newSandbox(t, Options{})
	if !s.backend.(*bubblewrap).isOld {
		t.Fatal("it was taken for a current one")
	}
	w := open(t, s, Spec{Limits: limit.Limits{Memory: 32 << 20}})
	pass(t, w, `echo >/dev/shm/file; if unshare --user true; then false; fi`)
	const fill = "head -c 48M /dev/zero >/dev/shm/file; sleep 600"
	got, err := w.Run(t.Context(), Command{Script: fill, Timeout: time.Minute})
	if err != nil || got.Limit != limit.Memory {
		t.Errorf("filling /dev/shm: got %+v, %v", got, err)
	}
}
