package sandbox

import (
	"cmp"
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

	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

// Command is a bash script to run in a workspace.
type Command struct {
	Script  string
	Dir     string        // relative to the tree
	Timeout time.Duration // zero means none
	// Proxy is the host path of a unix socket that speaks HTTP proxy. The command
	// reaches it at 127.0.0.1:3128. An unconfined one uses the user's network instead.
	Proxy string
	// Env is added to the environment last.
	Env map[string]string
	// Live, if set, gets the output as it comes. It must not fail or block.
	Live io.Writer
}

// Result is what a command did.
type Result struct {
	ExitCode int // 128+N after signal N; never 0 after a timeout
	TimedOut bool
	// Output is stdout and stderr, interleaved: valid UTF-8 with no NUL, and at
	// most 1 MiB, head and tail.
	Output   string
	Duration time.Duration
	// Unready names a service that did not start, with the end of its log. The
	// command was then not run, and ExitCode is not 0.
	Unready string
	// Limit is the limit that a failed command hit: "memory", "processes", "disk" or "".
	Limit string
}

// A job is a command on its way to run.
type job struct {
	Command
	out      *os.File
	services *os.File     // see serviceLauncher
	group    *limit.Group // nil when unconfined
	handover *os.File     // see forward; nil without a proxy
}

// launcher takes a folder and a script file. It stays alive as the sandbox's
// init: bash reaps orphans while it waits, and when it exits the kernel ends
// every other process before bubblewrap returns.
const (
	launcher    = enterFolder + runScript + "exit $?"
	enterFolder = `cd -- "./$1" 2>/dev/null || { printf 'handoff: there is no folder "%s" in the repository\n' "$1"; exit 1; }
`
	runScript = `"$BASH" -e -o pipefail "$2"
`
)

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
	if w.spent {
		return Result{}, errors.New("sandbox: the workspace's files were moved out by KeepTree or KeepHome")
	}
	if err := checkEnv(c.Env); err != nil {
		return Result{}, fmt.Errorf("sandbox: %w", err)
	}
	if w.sandbox.unconfined && len(w.spec.Services) > 0 {
		// Its port could be that of the user's own database.
		return Result{ExitCode: 1, Unready: w.spec.Services[0].Name + " was not started: services need the sandbox"}, nil
	}
	dir := filepath.Clean(c.Dir)
	if !filepath.IsLocal(dir) || len(dir) > maxDirLength || strings.Contains(dir, "\x00") {
		return Result{ExitCode: 1, Output: fmt.Sprintf("handoff: there is no folder %.200q in the repository\n", c.Dir)}, nil
	}
	c.Dir = dir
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
	run := w.runLimited
	if w.sandbox.unconfined {
		run = w.runUnconfined
	}
	start := time.Now()
	var status int
	var hit string
	var progress string
	log, err := capture(cmp.Or(c.Live, io.Discard), func(out *os.File) (err error) {
		progress, err = capture(io.Discard, func(services *os.File) (err error) {
			status, hit, err = run(limited, job{Command: c, out: out, services: services})
			return err
		})
		return err
	})
	result := Result{ExitCode: status, Output: log, Duration: time.Since(start), Unready: unready(progress), Limit: hit}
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
func capture(live io.Writer, run func(out *os.File) error) (string, error) {
	r, out, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer r.Close()
	var log output
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.MultiWriter(&log, live), r)
	}()
	err = errors.Join(run(out), out.Close())
	// An unconfined daemon can outlive its command and hold the pipe.
	_ = r.SetReadDeadline(time.Now().Add(2 * time.Second))
	<-drained
	return log.String(), err
}

func (w *Workspace) launch(j job, script string) []string {
	program := launcher
	if len(w.spec.Services) > 0 {
		program = serviceLauncher
	}
	if j.group != nil {
		program = j.group.Prefix() + program
	}
	argv := []string{w.bash(), "--norc", "-c", program, "handoff", j.Dir, script}
	for _, service := range w.spec.Services {
		argv = append(argv, service.Name, service.Run, service.Ready)
	}
	return argv
}

func (w *Workspace) runUnconfined(ctx context.Context, j job) (status int, hit string, err error) {
	argv := w.launch(j, filepath.Join(w.root.Name(), scriptName))
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = w.tree.files()
	cmd.Env = w.userEnv(j.Command)
	cmd.Stdout, cmd.Stderr = j.out, j.out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Run()
	if cmd.ProcessState == nil {
		return 0, "", err
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group is usually empty
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), "", nil
	}
	return cmd.ProcessState.ExitCode(), "", nil
}
