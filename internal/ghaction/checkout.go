package ghaction

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/testrun"
)

const maxEditedBytes = 32 << 20

// A checkout is the job's, while the step has borrowed it.
type checkout struct {
	folder *sandbox.JobFolder
	// repo is its .git, which waits in scratch.
	repo    *git.Repo
	scratch string
	// edits are the earlier steps' changes to tracked files that the checks get, and reset the files that they do not.
	edits map[string]runner.JobEdit
	reset []string
	// hidden holds the content of each file from which a credential has been removed.
	hidden map[string][]byte
}

// borrowCheckout must be followed by giveBack.
func (s *step) borrowCheckout(ctx context.Context) (*checkout, error) {
	dir := s.Path
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(os.Getenv("GITHUB_WORKSPACE"), dir)
	}
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		return nil, fmt.Errorf("%s holds no git checkout: add actions/checkout before this step, "+
			"and give both the same `path`", dir)
	}
	c := &checkout{edits: map[string]runner.JobEdit{}, hidden: map[string][]byte{}}
	tracked, err := c.readFiles(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("read the checkout: %w", err)
	}
	if c.scratch, err = os.MkdirTemp(os.Getenv("RUNNER_TEMP"), "handoff-"); err != nil {
		return nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	if c.folder, err = sandbox.BorrowJobFolder(dir, c.scratch, tracked); err != nil {
		return nil, errors.Join(err, os.Remove(c.scratch))
	}
	if c.repo, err = git.Open(ctx, c.scratch); err != nil {
		return nil, errors.Join(err, c.giveBack())
	}
	return c, nil
}

// readFiles keeps no edit to code or tests, since a pull request's install script can make one.
func (c *checkout) readFiles(ctx context.Context, dir string) (tracked []string, err error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	status, err := repo.Status(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range status.Dirty() {
		before, errBefore := repo.ReadFile(ctx, "HEAD", file, maxEditedBytes)
		after, errAfter := os.ReadFile(filepath.Join(dir, file))
		switch {
		case errBefore != nil || errAfter != nil:
		case ecosystem.OfSource(file) != nil || testrun.RoleOf(file) != testrun.Code:
			c.reset = append(c.reset, file)
		default:
			c.edits[file] = runner.JobEdit{Before: before, After: after}
		}
	}
	return repo.Files(ctx, "HEAD")
}

var credentialLine = regexp.MustCompile(`(?im)^\s*extraheader\s*=.*$`)

// hideCredentials takes the token out of the files in which actions/checkout leaves it.
func (c *checkout) hideCredentials(token string) error {
	for _, place := range []struct{ dir, pattern string }{
		{c.folder.GitDir, "{config,modules/**/config}"}, {filepath.Dir(c.scratch), "git-credentials-*.config"},
	} {
		names, _ := doublestar.Glob(os.DirFS(place.dir), place.pattern, doublestar.WithFilesOnly()) // it is valid
		for _, name := range names {
			file := filepath.Join(place.dir, name)
			content, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			c.hidden[file] = content
			without := secret.Without(credentialLine.ReplaceAllString(string(content), ""), token)
			if err := os.WriteFile(file, []byte(without), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// giveBack leaves the scratch folder if it still holds any of the job's files.
func (c *checkout) giveBack() (err error) {
	for file, content := range c.hidden {
		err = errors.Join(err, os.WriteFile(file, content, 0o600))
	}
	if err = errors.Join(err, c.folder.Return()); err == nil {
		_ = runner.RemoveScratch(c.scratch) // the runner empties its temporary folder too
	}
	return err
}
