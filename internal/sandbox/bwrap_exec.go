package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/handoff-gate/handoff/internal/sandbox/seccomp"
)

func (b *bubblewrap) options(j *job, mounts []mount) []string {
	args := []string{
		"--unshare-all", "--unshare-user", "--cap-drop", "ALL",
		"--new-session", "--die-with-parent", "--as-pid-1",
		"--uid", userID, "--gid", userID, "--hostname", hostName,
		"--proc", "/proc", "--dev", "/dev", "--symlink", "/tmp", "/var/tmp",
	}
	if !b.isOld {
		args = append(args, "--disable-userns")
	}
	if seccomp.Supported() {
		args = append(args, "--seccomp", "8")
	}
	if memory := j.workspace.spec.Limits.Memory; memory > 0 {
		// Files in /dev take memory, which belongs to no process.
		if !b.isOld {
			args = append(args, "--size", strconv.FormatInt(memory, 10))
		}
		args = append(args, "--tmpfs", "/dev/shm", "--remount-ro", "/dev")
	}
	for _, m := range mounts {
		args = append(args, m.options()...)
	}
	args = append(args, "--remount-ro", "/", "--chdir", TreePath)
	for name, value := range j.workspace.env(j.Command) {
		args = append(args, "--setenv", name, value)
	}
	return args
}

// exec starts bubblewrap and waits for it to end.
func (b *bubblewrap) exec(ctx context.Context, j *job, mounts []mount, argv []string) (int, error) {
	filter, watcher, err := j.workspace.filterCalls()
	j.watcher = watcher
	if err != nil {
		return 0, fmt.Errorf("filter the system calls: %w", err)
	}
	defer filter.Close()
	// Options go through a file, which keeps Spec.Env out of the process list.
	options, err := j.workspace.fileWith("options", []byte(strings.Join(b.options(j, mounts), "\x00")+"\x00"))
	if err != nil {
		return 0, err
	}
	defer options.Close()
	statusReader, statusWriter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer statusReader.Close()
	defer statusWriter.Close()
	blockReader, blockWriter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer blockReader.Close()
	defer blockWriter.Close()

	args := append([]string{"--args", "3", "--json-status-fd", "4", "--block-fd", "7", "--"}, argv...)
	cmd := exec.CommandContext(ctx, b.program, args...)
	cmd.ExtraFiles = []*os.File{options, statusWriter, j.serviceStatus, j.handover, blockReader, filter} // files 3 to 8
	cmd.Dir = "/"
	cmd.Env = []string{}
	cmd.Stdout = j.out
	cmd.Stderr = j.out
	// Its own group, so that Ctrl-C reaches only us and we end the run in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if j.workspace.sandbox.guest != nil {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: guestID, Gid: guestID}
	}
	// readStatus kills the sandbox's init instead; bubblewrap then waits for the rest.
	cmd.Cancel = func() error { return nil }
	cmd.WaitDelay = 10 * time.Second
	err = cmd.Start()
	_ = statusWriter.Close()
	if err != nil {
		return 0, err
	}
	var limitErr error
	status, ran := readStatus(ctx, statusReader, func(init *os.Process) {
		// The sandbox is blocked until the pipe closes, so nothing starts outside the limits.
		limitErr = j.group.Add(init)
		if limitErr != nil {
			_ = init.Kill()
		}
		_ = blockWriter.Close()
	})
	waitErr := cmd.Wait()
	if !ran || limitErr != nil {
		return 0, fmt.Errorf("bubblewrap did not run the command (%w)", errors.Join(waitErr, limitErr))
	}
	return status, nil
}

// readStatus follows bubblewrap's reports, and kills the sandbox if ctx ends.
// Bubblewrap reports an exit status only for a command that it really started.
func readStatus(ctx context.Context, reports io.Reader, started func(init *os.Process)) (status int, ran bool) {
	decoder := json.NewDecoder(reports)
	for {
		var report struct {
			Init   int  `json:"child-pid"`
			Status *int `json:"exit-code"`
		}
		if decoder.Decode(&report) != nil {
			return 0, false
		}
		if report.Status != nil {
			return *report.Status, true
		}
		if report.Init > 0 {
			process, _ := os.FindProcess(report.Init) // never fails on Unix
			defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
			started(process)
		}
	}
}
