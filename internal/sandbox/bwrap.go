package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// runConfined runs the workspace's script under bubblewrap.
func (w *Workspace) runConfined(ctx context.Context, j job) (status int, err error) {
	mounts, err := w.mounts()
	if err != nil {
		return 0, err
	}
	argv := w.launch(j, scriptPath)
	if j.Proxy != "" {
		helper, needs, missing := listenerCommand(w.image != nil)
		if missing != nil {
			return 0, fmt.Errorf("find our own program: %w", missing)
		}
		argv, mounts = append(helper, argv...), append(mounts, needs...)
		var stop func() error
		if j.handover, stop, err = forward(j.Proxy); err != nil {
			return 0, fmt.Errorf("proxy: %w", err)
		}
		defer func() { err = cmp.Or(err, stop()) }()
	}
	if g := w.sandbox.guest; g != nil {
		err = g.stage(mounts, func(staged []mount) (err error) {
			status, err = w.bwrap(ctx, staged, argv, j)
			return err
		})
		return status, err
	}
	// --die-with-parent watches the thread that started bubblewrap.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return w.bwrap(ctx, mounts, argv, j)
}

func (w *Workspace) options(mounts []mount, c Command) []string {
	args := []string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
		"--new-session", "--die-with-parent", "--as-pid-1",
		"--uid", userID, "--gid", userID, "--hostname", hostName,
		"--proc", "/proc", "--dev", "/dev", "--symlink", "/tmp", "/var/tmp",
	}
	if memory := w.spec.Limits.Memory; memory > 0 {
		// Files in /dev take memory, which rlimits do not count.
		args = append(args, "--size", strconv.FormatInt(memory, 10), "--tmpfs", "/dev/shm", "--remount-ro", "/dev")
	}
	for _, m := range mounts {
		args = append(args, m.options()...)
	}
	args = append(args, "--remount-ro", "/", "--chdir", TreePath)
	for name, value := range w.env(c) {
		args = append(args, "--setenv", name, value)
	}
	return args
}

func (w *Workspace) bwrap(ctx context.Context, mounts []mount, argv []string, j job) (int, error) {
	// Options go through a file, which keeps Spec.Env out of the process list.
	if err := w.root.WriteFile("options", []byte(strings.Join(w.options(mounts, j.Command), "\x00")+"\x00"), 0o600); err != nil {
		return 0, err
	}
	options, err := w.root.Open("options")
	if err != nil {
		return 0, err
	}
	defer options.Close()
	reports, reporter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reports.Close()
	defer reporter.Close()
	held, release, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer held.Close()
	defer release.Close()

	cmd := exec.CommandContext(ctx, w.sandbox.bwrap, append([]string{"--args", "3", "--json-status-fd", "4", "--block-fd", "7", "--"}, argv...)...)
	cmd.Dir, cmd.Env = "/", []string{}
	cmd.Stdout, cmd.Stderr = j.out, j.out
	cmd.ExtraFiles = []*os.File{options, reporter, nil, j.handover, held}
	if len(w.spec.Services) > 0 {
		cmd.ExtraFiles[2] = j.services
	}
	// Its own group, so that Ctrl-C reaches only us and we end the run in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if w.sandbox.guest != nil {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: guestID, Gid: guestID}
	}
	// watch kills the sandbox's init instead; bubblewrap then waits for the rest.
	cmd.Cancel = func() error { return nil }
	cmd.WaitDelay = 10 * time.Second
	err = cmd.Start()
	_ = reporter.Close()
	if err != nil {
		return 0, err
	}
	var unlimited error
	status, ran := watch(ctx, reports, func(init *os.Process) {
		// The sandbox waits for release, so that nothing starts outside the limits.
		if unlimited = j.group.Add(init.Pid); unlimited != nil {
			_ = init.Kill()
		}
		_ = release.Close()
	})
	if err := errors.Join(cmd.Wait(), unlimited); !ran || unlimited != nil {
		return 0, fmt.Errorf("bubblewrap did not run the command (%w)", err)
	}
	return status, nil
}

// watch follows bubblewrap's reports, and kills the sandbox if ctx ends.
// Bubblewrap reports an exit status only for a command that it really started.
func watch(ctx context.Context, reports io.Reader, started func(init *os.Process)) (status int, ran bool) {
	for decoder := json.NewDecoder(reports); ; {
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
