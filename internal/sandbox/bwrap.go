package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// runConfined runs the workspace's script under bubblewrap.
func (w *Workspace) runConfined(ctx context.Context, dir string, out *os.File) (status int, err error) {
	mounts, err := w.mounts()
	if err != nil {
		return 0, err
	}
	if g := w.sandbox.guest; g != nil {
		err = g.stage(mounts, func(staged []mount) (err error) {
			status, err = w.bwrap(ctx, staged, dir, out)
			return err
		})
		return status, err
	}
	// --die-with-parent watches the thread that started bubblewrap.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return w.bwrap(ctx, mounts, dir, out)
}

func (w *Workspace) options(mounts []mount, dir string) []string {
	args := []string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
		"--new-session", "--die-with-parent", "--as-pid-1",
		"--uid", userID, "--gid", userID, "--hostname", hostName,
		"--proc", "/proc", "--dev", "/dev", "--symlink", "/tmp", "/var/tmp",
	}
	for _, m := range mounts {
		args = append(args, m.options()...)
	}
	args = append(args, "--remount-ro", "/", "--chdir", TreePath)
	for name, value := range w.env(dir) {
		args = append(args, "--setenv", name, value)
	}
	return args
}

func (w *Workspace) bwrap(ctx context.Context, mounts []mount, dir string, out *os.File) (int, error) {
	// Options go through a file, which keeps Spec.Env out of the process list.
	if err := w.root.WriteFile("options", []byte(strings.Join(w.options(mounts, dir), "\x00")+"\x00"), 0o600); err != nil {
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

	cmd := exec.CommandContext(ctx, w.sandbox.bwrap, append([]string{"--args", "3", "--json-status-fd", "4", "--"}, w.launch(dir, scriptPath)...)...)
	cmd.Dir, cmd.Env = "/", []string{}
	cmd.Stdout, cmd.Stderr = out, out
	cmd.ExtraFiles = []*os.File{options, reporter}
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
	status, ran := watch(ctx, reports)
	if err := cmd.Wait(); !ran {
		return 0, fmt.Errorf("bubblewrap did not run the command (%w)", err)
	}
	return status, nil
}

// watch follows bubblewrap's reports, and kills the sandbox if ctx ends.
// Bubblewrap reports an exit status only for a command that it really started.
func watch(ctx context.Context, reports io.Reader) (status int, ran bool) {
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
		}
	}
}
