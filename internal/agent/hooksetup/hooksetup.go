// Package hooksetup adds Handoff's hooks, its MCP server and its setup step to the agents' settings in a repository.
package hooksetup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handoff-gate/handoff/internal/git"
)

// Options say where to set up, and for whom.
type Options struct {
	// Dir is any folder of the repository.
	Dir string
	// Agents are among hook.Agents.
	Agents []string
	// Install is the shell command that installs Handoff on a cloud machine.
	Install string
	Out     io.Writer
}

// A settingsFile is a file of an agent's, and how to add to it.
type settingsFile struct {
	path string
	// adds says what it gets.
	adds string
	// merge returns the text with what it lacked. The text of a missing file is empty.
	merge func(text string) (string, error)
	// onlyIfPresent is set if a new file would override settings that are kept elsewhere.
	onlyIfPresent bool
}

// Init adds what is missing, and keeps all else. A file that it cannot add to is left alone, and is an error.
func Init(ctx context.Context, o Options) error {
	agents, err := chooseAgents(o.Agents, o.Install)
	if err != nil {
		return err
	}
	repo, err := git.Open(ctx, o.Dir)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(repo.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	var problems []error
	var seen []string
	for _, a := range agents {
		for _, file := range a.files {
			if slices.Contains(seen, file.path) {
				continue
			}
			seen = append(seen, file.path)
			if err := file.update(root, o.Out); err != nil {
				problems = append(problems, fmt.Errorf("%s was left alone: %w", file.path, err))
			} else if ignored, _ := repo.Ignores(ctx, file.path); ignored && !file.onlyIfPresent { // only a hint
				fmt.Fprintln(o.Out, "  Git ignores that file, so other checkouts and cloud machines will not get it.")
			}
		}
	}
	fmt.Fprintln(o.Out, "\nCommit these files. Each agent needs `handoff` on its PATH, and goes on without it.")
	for _, a := range agents {
		fmt.Fprintf(o.Out, "\n%s\n  %s\n", a.title, strings.Join(a.advice, "\n  "))
	}
	return errors.Join(problems...)
}

func (f settingsFile) update(root *os.Root, out io.Writer) error {
	data, err := root.ReadFile(f.path)
	isMissing := errors.Is(err, fs.ErrNotExist)
	if isMissing && f.onlyIfPresent {
		return nil
	}
	if err != nil && !isMissing {
		return err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return err
	}
	before := strings.ReplaceAll(string(data), "\r\n", "\n")
	after, err := f.merge(before)
	if err != nil {
		return err
	}
	if after == before {
		fmt.Fprintf(out, "Kept %s, which has %s.\n", f.path, f.adds)
		return nil
	}
	if bytes.Contains(data, []byte("\r\n")) {
		after = strings.ReplaceAll(after, "\n", "\r\n")
	}
	if err := root.MkdirAll(path.Dir(f.path), 0o755); err != nil {
		return err
	}
	if err := root.WriteFile(f.path, []byte(after), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(out, "Added %s to %s.\n", f.adds, f.path)
	return nil
}
