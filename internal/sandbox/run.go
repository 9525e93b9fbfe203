package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Command is a bash script to run in a workspace.
type Command struct {
	Script  string
	Dir     string        // relative to the tree
	Timeout time.Duration // zero means none
}

// Result is what a command did.
type Result struct {
	ExitCode int // 128+N after signal N; never 0 after a timeout
	TimedOut bool
	// Output is stdout and stderr, interleaved: valid UTF-8 with no NUL, and at
	// most 1 MiB, head and tail.
	Output   string
	Duration time.Duration
}

// launcher takes a folder and a script file. It stays alive as the sandbox's
// init: bash reaps orphans while it waits, and when it exits the kernel ends
// every other process before bubblewrap returns.
const launcher = `cd -- "./$1" 2>/dev/null || { printf 'handoff: there is no folder "%s" in the repository\n' "$1"; exit 1; }
"$BASH" -e -o pipefail "$2"
exit $?`

const (
	scriptName   = "script"
	maxDirLength = 4096
	killedStatus = 128 + int(syscall.SIGKILL)
)

// Run runs a command with `bash -e -o pipefail` and an empty stdin. It returns
// an error only if the sandbox itself failed or ctx ended.
func (w *Workspace) Run(ctx context.Context, c Command) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	dir := filepath.Clean(c.Dir)
	if !filepath.IsLocal(dir) || len(dir) > maxDirLength || strings.Contains(dir, "\x00") {
		return Result{ExitCode: 1, Output: fmt.Sprintf("handoff: there is no folder %.200q in the repository\n", c.Dir)}, nil
	}
	if err := errors.Join(
		w.root.WriteFile(scriptName, []byte(c.Script), 0o644),
		w.root.Chmod(scriptName, 0o644),
		w.markRun(scriptName),
	); err != nil {
		return Result{}, fmt.Errorf("sandbox: %w", err)
	}
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	run := w.runConfined
	if w.sandbox.unconfined {
		run = w.runUnconfined
	}
	start := time.Now()
	var status int
	log, err := capture(func(out *os.File) (err error) {
		status, err = run(limited, dir, out)
		return err
	})
	result := Result{ExitCode: status, Output: log, Duration: time.Since(start)}
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case limited.Err() != nil && (err != nil || status == killedStatus):
		result.ExitCode, result.TimedOut = killedStatus, true
	case err != nil:
		return Result{}, fmt.Errorf("sandbox: %w: %.500s", err, strings.TrimSpace(log))
	}
	return result, nil
}

// capture collects what run's processes write to out.
func capture(run func(out *os.File) error) (string, error) {
	r, out, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer r.Close()
	var log output
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(&log, r)
	}()
	err = errors.Join(run(out), out.Close())
	// An unconfined daemon can outlive its command and hold the pipe.
	_ = r.SetReadDeadline(time.Now().Add(2 * time.Second))
	<-drained
	return log.String(), err
}

func (w *Workspace) launch(dir, script string) []string {
	return []string{w.sandbox.bash, "--norc", "-c", launcher, "handoff", dir, script}
}

func (w *Workspace) runUnconfined(ctx context.Context, dir string, out *os.File) (int, error) {
	argv := w.launch(dir, filepath.Join(w.root.Name(), scriptName))
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = w.tree.files()
	cmd.Env = w.userEnv(dir)
	cmd.Stdout, cmd.Stderr = out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return 0, err
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group is usually empty
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
