package doctor

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/sandbox"
)

// overlayMount matches the line of mountinfo for a tree that is an overlay, not just a folder in one.
var overlayMount = regexp.MustCompile(`(?m)^\S+ \S+ \S+ / ` + sandbox.TreePath + ` .* - overlay `)

func (e *checkup) checkSandbox(ctx context.Context) {
	if _, err := exec.LookPath("git"); err != nil {
		e.fail("git", "git is not on PATH", "Install it: apt-get install git, or dnf install git.")
	}
	if e.Settings.Runners == 0 {
		e.skip("sandbox", "with HANDOFF_RUNNERS=0 this server runs no checks, so it needs a worker",
			"Run this on a worker's machine too, with the server's settings and the worker's HANDOFF_RUNNERS.")
		return
	}
	mounts, warning, err := trySandbox(ctx)
	if restricted, ok := errors.AsType[sandbox.NamespaceError](err); ok {
		e.fail("sandbox", restricted.Cause.Error(), restricted.Remedy()...)
		return
	}
	if err != nil {
		e.fail("sandbox", err.Error(),
			"Checks need Linux, bash, bubblewrap 0.6.1 or newer, and a writable temporary folder.")
		return
	}
	e.pass("sandbox", "bubblewrap ran a command")
	if warning != "" {
		e.warn("sandbox", warning, "Run the server as an ordinary user, as the systemd unit does.")
	}
	if !overlayMount.MatchString(mounts) {
		e.warn("sandbox", "no overlays in "+os.TempDir()+": each run copies its checkout and caches, which is slower",
			"Install bubblewrap 0.11 or newer, and keep the data folder on a local ext4, XFS or Btrfs disk.")
	}
	e.checkLimits()
}

// trySandbox runs a command and returns the mounts that it saw. It keeps out of
// the data folder, whose scratch space belongs to the server.
func trySandbox(ctx context.Context) (mounts, warning string, err error) {
	dir, err := os.MkdirTemp("", "handoff-doctor-")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(dir)
	tree := filepath.Join(dir, "tree")
	if err := os.Mkdir(tree, 0o755); err != nil {
		return "", "", err
	}
	box, err := sandbox.New(ctx, sandbox.Options{Dir: filepath.Join(dir, "work")})
	if err != nil {
		return "", "", err
	}
	workspace, err := box.Open(ctx, sandbox.Spec{Tree: tree})
	if err != nil {
		return "", "", err
	}
	command := sandbox.Command{Script: `echo "$(</proc/self/mountinfo)"`, Timeout: time.Minute}
	result, err := workspace.Run(ctx, command)
	return result.Output, box.Warning(), errors.Join(err, workspace.Close())
}
