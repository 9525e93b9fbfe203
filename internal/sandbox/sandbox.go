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
	"strings"
)

// Fixed paths inside the sandbox.
const (
	TreePath    = "/workspace"
	ObjectsPath = "/run/handoff/objects"

	homePath     = "/home/sandbox"
	ownPath      = "/run/handoff"
	scriptPath   = ownPath + "/check"
	helperPath   = ownPath + "/helper"
	borrowedPath = ownPath + "/borrowed"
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
	// Env, if set, replaces that environment, and Job that copy.
	Env []string
	Job *JobFolder
}

// A Backend is a place to run commands: bubblewrap, or the host.
type Backend interface {
	// Prepare completes a new workspace, whose tree is already in place.
	Prepare(ctx context.Context, w *Workspace) error
	// Run runs the workspace's script and sends its output to out. The caller
	// fills in the result's Output, Duration and TimedOut.
	Run(ctx context.Context, w *Workspace, c Command, out *os.File) (Result, error)
	// AfterRestore repeats any change that Prepare made to the tree.
	AfterRestore(w *Workspace) error
}

// Sandbox opens workspaces. It is safe for concurrent use.
type Sandbox struct {
	backend    Backend
	dir        string
	bash       string
	unconfined bool

	// Only the host backend has these.
	hostEnv []string
	job     *JobFolder

	// The host backend leaves these unset.
	tools   *toolchains
	warning string
	overlay bool   // workspaces are overlays, not copies
	guest   *guest // nil when checks run under the server's own uid
}

// New prepares the scratch space and proves that a command can run.
func New(ctx context.Context, opts Options) (*Sandbox, error) {
	if opts.Dir == "" {
		return nil, errors.New("sandbox: no scratch folder given")
	}
	dir, err := cleanScratch(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox's scratch folder: %w", err)
	}
	if opts.Unconfined {
		return newOnHost(dir, opts)
	}
	s, err := newInBubblewrap(ctx, dir, opts.Hide)
	if err != nil {
		return nil, UnavailableError{explainInAgent(err)}
	}
	return s, nil
}

func findBash() (string, error) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		return "", errors.New("checks run with bash, which is not on PATH: install it")
	}
	return bash, nil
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
			if err := Remove(filepath.Join(dir, entry.Name())); err != nil {
				return "", err
			}
		}
	}
	return resolve(dir), nil
}

// Warning says how the isolation falls short on this host. It is usually empty.
func (s *Sandbox) Warning() string { return s.warning }
