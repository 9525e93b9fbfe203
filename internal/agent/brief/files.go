package brief

import (
	"context"
	"fmt"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

const maxFiles = 60

// readFiles lists the pull request's files. If GitHub will not, the checkout in dir may have its commits.
func (s *state) readFiles(ctx context.Context, dir string) []string {
	files, err := s.pull.Client.ChangedFiles(ctx, s.pull.Number)
	if err == nil {
		where := "in the pull request"
		if len(files) >= github.MaxListedFiles {
			where += ", at least"
		}
		return firstOf(files, maxFiles, where, changedFile)
	}
	lines := []string{unread("GitHub's list of the changed files", err)}
	changes, err := s.localChanges(ctx, dir)
	if err != nil {
		return lines
	}
	return append(lines, firstOf(changes, maxFiles, "in the pull request", func(c git.Change) string {
		return data(c.Path) + ", as git shows here"
	})...)
}

func changedFile(f github.ChangedFile) string {
	return fmt.Sprintf("%s %s%s, +%d -%d", data(f.Path), plain(f.Status), after(" from ", data(f.OldPath)),
		f.Additions, f.Deletions)
}

func (s *state) localChanges(ctx context.Context, dir string) ([]git.Change, error) {
	checkout, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	start, err := checkout.MergeBase(ctx, s.pull.Base, s.pull.Head)
	if err != nil {
		return nil, err
	}
	return checkout.Changes(ctx, start, s.pull.Head)
}
