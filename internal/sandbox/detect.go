package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/handoff-gate/handoff/internal/sandbox/limit"
	"github.com/handoff-gate/handoff/internal/sandbox/seccomp"
)

// newInBubblewrap finds out how bubblewrap can run on this host.
func newInBubblewrap(ctx context.Context, dir string, hide []string) (*Sandbox, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the sandbox needs Linux: run in a Linux machine, " +
			"or pass --no-sandbox to `handoff verify` or `handoff init`")
	}
	limit.Delegate() // before the first process that we start
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("the sandbox needs bubblewrap, and bwrap is not on PATH: " +
			"install it (`apt-get install bubblewrap` or `dnf install bubblewrap`)")
	}
	bash, err := findBash()
	if err != nil {
		return nil, err
	}
	b := &bubblewrap{program: program, hide: []string{dir}}
	for _, name := range hide {
		if name == "" {
			continue
		}
		abs, err := filepath.Abs(name)
		if err != nil {
			return nil, fmt.Errorf("hide %s: %w", name, err)
		}
		b.hide = append(b.hide, abs)
	}
	if err := closeInheritedFilesOnExec(); err != nil {
		return nil, fmt.Errorf("sandbox: list open files: %w", err)
	}
	s := &Sandbox{backend: b, dir: dir, bash: resolve(bash), tools: findToolchains(os.Getenv)}
	b.etc, err = buildEtc(s.etcDir())
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox's /etc: %w", err)
	}
	err = s.chooseMode(ctx)
	if isUnknownOption(err) && seccomp.Supported() {
		b.isOld = true
		err = s.chooseMode(ctx)
	}
	if err != nil {
		return nil, err
	}
	if !seccomp.Supported() {
		s.warning = "there is no seccomp filter for " + runtime.GOARCH + ", so checks can make any system call"
	}
	if s.guest == nil && os.Geteuid() == 0 {
		s.warning = "checks keep host uid 0 (without capabilities) and can read root-only files " +
			"in system folders and toolchains: run as an ordinary user"
	}
	return s, nil
}

// closeInheritedFilesOnExec keeps the files that our parent left open out of sandboxes.
func closeInheritedFilesOnExec() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// chooseMode sets s.guest and s.overlay to the best pair that works here.
func (s *Sandbox) chooseMode(ctx context.Context) error {
	tree := filepath.Join(s.dir, scratchPrefix+"probe")
	defer os.RemoveAll(tree)
	if err := errors.Join(
		os.MkdirAll(filepath.Join(tree, "folder"), 0o755),
		os.WriteFile(filepath.Join(tree, "folder", "file"), nil, 0o644),
	); err != nil {
		return fmt.Errorf("write to the sandbox's scratch folder: %w", err)
	}
	guests := []*guest{nil}
	if os.Geteuid() == 0 {
		guests = []*guest{newGuest(s.bash), nil}
	}
	var err error
	for _, guest := range guests {
		for _, overlay := range []bool{true, false} {
			s.guest = guest
			s.overlay = overlay
			err = s.probe(ctx, tree)
			if err == nil || ctx.Err() != nil {
				return err
			}
			// Only a recent bubblewrap has overlays, but we can do without them.
			if !overlay && isUnknownOption(err) {
				return fmt.Errorf("%w; install bubblewrap 0.6.1 or newer", err)
			}
		}
	}
	return NamespaceError{Cause: err}
}

func isUnknownOption(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Unknown option")
}

// probe replaces a tracked folder, which overlays cannot do on every filesystem.
func (s *Sandbox) probe(ctx context.Context, tree string) (err error) {
	w, err := s.Open(ctx, Spec{Tree: tree})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	result, err := w.Run(ctx, Command{Script: "echo >>folder/file; rm -r folder; mkdir folder", Timeout: time.Minute})
	if err != nil {
		return err
	}
	changed, err := w.Restore()
	if err == nil && (result.ExitCode != 0 || len(changed) != 1) {
		output := strings.TrimSpace(result.Output)
		return fmt.Errorf("sandbox: a test command could not edit its files (status %d): %s", result.ExitCode, output)
	}
	return err
}
