package github

import (
	"context"
	"fmt"

	gh "github.com/google/go-github/v66/github"
)

// MaxListedFiles is where GitHub stops listing a pull request's files.
const MaxListedFiles = 3000

// A ChangedFile is one of a pull request's files.
type ChangedFile struct {
	Path string
	// OldPath is set for a file that was renamed.
	OldPath string
	// Status is added, removed, modified, renamed or the like.
	Status               string
	Additions, Deletions int
}

// ChangedFiles lists a pull request's, up to MaxListedFiles.
func (c *Client) ChangedFiles(ctx context.Context, number int) ([]ChangedFile, error) {
	files, err := allPages(func(page gh.ListOptions) ([]ChangedFile, *gh.Response, error) {
		listed, response, err := c.api.PullRequests.ListFiles(ctx, c.repo.Owner, c.repo.Name, number, &page)
		return each(changedFileOf)(listed), response, err
	})
	if err != nil {
		return nil, fmt.Errorf("list the changed files: %w", err)
	}
	return files, nil
}

func changedFileOf(f *gh.CommitFile) ChangedFile {
	return ChangedFile{
		Path:      f.GetFilename(),
		OldPath:   f.GetPreviousFilename(),
		Status:    f.GetStatus(),
		Additions: f.GetAdditions(),
		Deletions: f.GetDeletions(),
	}
}
