package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
	// Proxy is the host path of a unix socket that speaks HTTP proxy. The command
	// reaches it at 127.0.0.1:3128. The host backend uses the user's network instead.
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
	// most 1 MiB: the head, the tail and, if the command failed, the first failures.
	Output   string
	Duration time.Duration
	// Unready names a service that did not start, with the end of its log. The
	// command was then not run, and ExitCode is not 0.
	Unready string
	// Limit is the limit that a failed command hit: limit.Memory, limit.Processes, limit.Disk or "".
	Limit string
	// RefusedCalls names the system calls that the filter refused. See checks.Result.
	RefusedCalls []string
}

// launcher takes a folder and a script file. It stays alive as the sandbox's
// init: bash reaps orphans while it waits, and when it exits the kernel ends
// every other process before bubblewrap returns.
const (
	launcher    = enterFolder + runScript + "exit $?"
	enterFolder = `cd -- "./$1" 2>/dev/null ||
	{ printf 'handoff: there is no folder "%s" in the repository\n' "$1"; exit 1; }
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
	if w.movedOut {
		return Result{}, errors.New("sandbox: the workspace's files were moved out by KeepTree or KeepHome")
	}
	if err := checkEnv(c.Env); err != nil {
		return Result{}, fmt.Errorf("sandbox: %w", err)
	}
	dir := filepath.Clean(c.Dir)
	if !filepath.IsLocal(dir) || len(dir) > maxDirLength || strings.Contains(dir, "\x00") {
		output := fmt.Sprintf("handoff: there is no folder %.200q in the repository\n", c.Dir)
		return Result{ExitCode: 1, Output: output}, nil
	}
	c.Dir = dir
	if err := errors.Join(
		w.root.WriteFile(scriptName, []byte(c.Script), 0o644),
		w.root.Chmod(scriptName, 0o644),
		w.markRunStart(scriptName),
	); err != nil {
		return Result{}, fmt.Errorf("sandbox: %w", err)
	}
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	start := time.Now()
	out, err := startCapture(cmp.Or(c.Live, io.Discard))
	if err != nil {
		return Result{}, fmt.Errorf("sandbox: %w", err)
	}
	w.needsRestore = true
	result, err := w.sandbox.backend.Run(limited, w, c, out.pipe)
	result.Output = out.finish(err != nil || result.ExitCode != 0)
	result.Duration = time.Since(start)
	interrupted := err != nil || result.ExitCode == killedStatus
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case limited.Err() != nil && interrupted:
		result.ExitCode = killedStatus
		result.TimedOut = true
	case err != nil:
		return Result{}, fmt.Errorf("sandbox: %w: %.500s", err, strings.TrimSpace(result.Output))
	}
	return result, nil
}

// bashCommand runs a launcher with its arguments.
func (w *Workspace) bashCommand(launcher string, args ...string) []string {
	return append([]string{w.bash(), "--norc", "-c", launcher, "handoff"}, args...)
}
