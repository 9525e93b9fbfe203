// Package starter sets a repository up for Handoff: a first policy, and instructions for its agents.
package starter

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/runner"
)

// Options say where and how to set up.
type Options struct {
	// Dir is any folder of the repository.
	Dir string
	// Runner is called only if there are checks to try.
	Runner func() (*runner.Runner, error)
	Out    io.Writer
}

const registration = `
Next, "handoff init --hooks" has your agents use Handoff without being told.
To give them only the draft, verify and resume tools:
  Claude Code:  claude mcp add handoff -- handoff mcp
  Codex:        codex mcp add handoff -- handoff mcp
`

// Init writes what is missing, and changes nothing that is there.
func Init(ctx context.Context, options Options) error {
	repo, err := git.Open(ctx, options.Dir)
	if err != nil {
		return err
	}
	base := defaultBranch(ctx, repo)
	if err := writePolicy(ctx, repo, base, options); err != nil {
		return err
	}
	// A local branch falls behind, and a draft against it would list others' changes.
	if err := writeInstructions(repo.Root(), cmp.Or(repo.RemoteDefault(ctx), base.name), options.Out); err != nil {
		return err
	}
	_, err = fmt.Fprint(options.Out, registration)
	return err
}

// A branch is a name and its commit, which is empty in a repository that has no commits.
type branch struct{ name, commit string }

// defaultBranch goes by what the clone recorded, then by the usual names, then by what is checked out.
func defaultBranch(ctx context.Context, repo *git.Repo) branch {
	names := []string{"main", "master", "trunk", "origin/main", "origin/master"}
	if name := repo.RemoteDefault(ctx); name != "" {
		names = append([]string{strings.TrimPrefix(name, "origin/"), name}, names...)
	}
	for _, name := range append(names, repo.Branch(ctx), "HEAD") {
		if commit, err := repo.Resolve(ctx, name); err == nil {
			return branch{name, commit}
		}
	}
	return branch{name: repo.Branch(ctx)}
}
