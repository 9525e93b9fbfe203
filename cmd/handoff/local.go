package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/secret"
)

// localRuns holds the flags of a command that runs checks on the user's machine.
type localRuns struct {
	settings  config.Settings
	noSandbox bool
	probe     bool
	// env, if set, is what a check gets without the sandbox.
	env []string
	// dir is the temporary folder, once there is one.
	dir string
}

const noSandboxHelp = "run checks with access to your files and network (macOS needs this); only for code you trust"

const probeHelp = "also find out whether the tests fail without the change, run its lines and notice small faults"

// tempDir makes the temporary folder at its first call. Call cleanUp afterwards.
func (l *localRuns) tempDir() (_ string, err error) {
	if l.dir == "" {
		if l.dir, err = os.MkdirTemp("", "handoff-"); err != nil {
			return "", fmt.Errorf("make a temporary folder: %w", err)
		}
	}
	return l.dir, nil
}

// withhold keeps the user's token from the checks.
func (l *localRuns) withhold(token string) { l.env = secret.WithoutToken(os.Environ(), token) }

// newRunner makes a runner in the temporary folder.
func (l *localRuns) newRunner(cmd *cobra.Command) (*runner.Runner, error) {
	dir, err := l.tempDir()
	if err != nil {
		return nil, err
	}
	r, err := runner.New(cmd.Context(), runner.Options{
		Dir:          dir,
		Env:          l.env,
		Caches:       cacheFolder(),
		Hide:         []string{os.Getenv("HANDOFF_DATA_DIR")},
		NoSandbox:    l.noSandbox,
		SetupHosts:   l.settings.SetupHosts,
		MaxProcesses: l.settings.MaxProcesses,
		MaxDisk:      l.settings.MaxDisk,
		Probe:        l.probe,
	})
	if err != nil {
		return nil, err
	}
	r.Progress = terminal(cmd.ErrOrStderr()).Progress
	r.Preparing = terminal(cmd.ErrOrStderr()).Preparing
	r.Probing = terminal(cmd.ErrOrStderr()).Probing
	return r, nil
}

func (l *localRuns) cleanUp() { _ = os.RemoveAll(l.dir) }

// cacheFolder is empty for a user who has none.
func cacheFolder() string {
	if data := os.Getenv("HANDOFF_DATA_DIR"); data != "" {
		return filepath.Join(data, "caches")
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "handoff")
	}
	return ""
}

func terminal(out io.Writer) report.Terminal {
	return report.Terminal{Out: out, Colour: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
