// Package sandbox runs untrusted commands in throwaway copies of a checkout,
// under bubblewrap, with the host's toolchains and no network but a given proxy.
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
)

// Fixed paths inside the sandbox.
const (
	TreePath    = "/workspace"
	ObjectsPath = "/run/handoff/objects"

	homePath   = "/home/sandbox"
	ownPath    = "/run/handoff"
	scriptPath = ownPath + "/check"
	helperPath = ownPath + "/helper"
)

// scratchPrefix starts the name of everything that we create in Options.Dir.
const scratchPrefix = "sandbox-"

// Options configures a Sandbox.
type Options struct {
	// Dir is scratch space for runs. One process owns it; New removes leftovers.
	Dir string
	// Hide lists files and folders that must never be visible, even under a
	// system folder or a toolchain.
	Hide []string
	// Unconfined runs plain processes in a throwaway copy, with the user's environment.
	Unconfined bool
}

// Sandbox opens workspaces. It is safe for concurrent use.
type Sandbox struct {
	dir        string
	hide       []string
	unconfined bool
	bash       string
	bwrap      string
	tools      *toolchains
	etc        []mount
	overlay    bool
	guest      *guest // nil when checks run under the server's own host uid
}

// New prepares the scratch space and proves that a command can run.
func New(ctx context.Context, opts Options) (*Sandbox, error) {
	if opts.Dir == "" {
		return nil, errors.New("sandbox: no scratch folder given")
	}
	dir, err := cleanScratch(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("sandbox scratch folder: %w", err)
	}
	s := &Sandbox{dir: dir, unconfined: opts.Unconfined, hide: []string{dir}}
	for _, name := range opts.Hide {
		if name == "" {
			continue
		}
		abs, err := filepath.Abs(name)
		if err != nil {
			return nil, fmt.Errorf("hide %s: %w", name, err)
		}
		s.hide = append(s.hide, abs)
	}
	if !s.unconfined {
		if runtime.GOOS != "linux" {
			return nil, errors.New("the sandbox needs Linux: run in a Linux machine, or pass --no-sandbox to `handoff verify` or `handoff init`")
		}
		if s.bwrap, err = exec.LookPath("bwrap"); err != nil {
			return nil, errors.New("the sandbox needs bubblewrap, and bwrap is not on PATH: install it (`apt-get install bubblewrap` or `dnf install bubblewrap`)")
		}
	}
	if s.bash, err = exec.LookPath("bash"); err != nil {
		return nil, errors.New("checks run with bash, which is not on PATH: install it")
	}
	if s.unconfined {
		return s, nil
	}
	if err := sealInheritedFiles(); err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	s.bash = resolve(s.bash)
	s.tools = findToolchains(os.Getenv)
	if s.etc, err = buildEtc(s.etcDir()); err != nil {
		return nil, fmt.Errorf("prepare the sandbox's /etc: %w", err)
	}
	if err := s.chooseMode(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Remove deletes a scratch folder, whatever modes the commands left in it.
func Remove(dir string) error { return removePath(dir) }

// Warning says how the isolation falls short on this host. It is usually empty.
func (s *Sandbox) Warning() string {
	if s.unconfined || s.guest != nil || os.Geteuid() != 0 {
		return ""
	}
	return "checks keep host uid 0 (without capabilities) and can read root-only files in system folders and toolchains: run as an ordinary user"
}

// sealInheritedFiles keeps the files that our parent left open out of sandboxes.
func sealInheritedFiles() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func cleanScratch(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			if err := removePath(filepath.Join(dir, entry.Name())); err != nil {
				return "", err
			}
		}
	}
	return resolve(dir), nil
}

// chooseMode settles on the first way of running that works here, best first.
func (s *Sandbox) chooseMode(ctx context.Context) error {
	tree := filepath.Join(s.dir, scratchPrefix+"probe")
	defer func() { _ = os.RemoveAll(tree) }()
	if err := errors.Join(
		os.MkdirAll(filepath.Join(tree, "folder"), 0o755),
		os.WriteFile(filepath.Join(tree, "folder", "file"), nil, 0o644),
	); err != nil {
		return fmt.Errorf("sandbox scratch folder: %w", err)
	}
	guests := []*guest{nil}
	if os.Geteuid() == 0 {
		guests = []*guest{newGuest(s.bash), nil}
	}
	var err error
	for _, s.guest = range guests {
		for _, s.overlay = range []bool{true, false} {
			if err = s.probe(ctx, tree); err == nil || ctx.Err() != nil {
				return err
			}
		}
	}
	return fmt.Errorf("%w; %s", err, advice(err.Error()))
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
		err = fmt.Errorf("sandbox: a trial command could not edit its files (status %d): %s", result.ExitCode, strings.TrimSpace(result.Output))
	}
	return err
}

func advice(failure string) string {
	if strings.Contains(failure, "Unknown option") {
		return "install bubblewrap 0.8 or newer"
	}
	return "bubblewrap needs user namespaces: set the sysctl user.max_user_namespaces above 0 " +
		"(on Ubuntu also kernel.apparmor_restrict_unprivileged_userns=0, on older Debian kernel.unprivileged_userns_clone=1), " +
		"or start a container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
}
