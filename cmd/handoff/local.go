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
)

// localRuns holds the flags of a command that runs checks on the user's machine.
type localRuns struct {
	settings  config.Settings
	noSandbox bool
	probe     bool
	// dir is the runner's temporary folder, once there is one.
	dir string
}

const noSandboxHelp = "run checks with access to your files and network (macOS needs this); only for code you trust"

const probeHelp = "also find out whether the tests fail without the change, run its lines and notice small faults"

// newRunner makes a runner in a temporary folder. Call cleanUp afterwards.
func (l *localRuns) newRunner(cmd *cobra.Command) (r *runner.Runner, err error) {
	if l.dir, err = os.MkdirTemp("", "handoff-"); err != nil {
		return nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	r, err = runner.New(cmd.Context(), runner.Options{
		Dir:          l.dir,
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
	file, isFile := out.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(file.Fd()))
	return report.Terminal{Out: out, Colour: isTerminal && os.Getenv("NO_COLOR") == ""}
}
