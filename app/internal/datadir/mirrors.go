package datadir

import (
	"context"
	"fmt"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/lease"
)

// Mirrors are this machine's bare copies of the repositories.
type Mirrors struct {
	dir     Dir
	github  *github.App
	answers git.Answers
}

// NewMirrors returns the mirrors in a data folder.
func NewMirrors(dir Dir, app *github.App) *Mirrors {
	return &Mirrors{dir: dir, github: app, answers: git.NewAnswers()}
}

// Open opens a mirror, and keeps it from being deleted until ctx ends.
func (m *Mirrors) Open(ctx context.Context, scope store.Repository) (*git.Repo, error) {
	path := m.dir.mirror(scope)
	if err := lease.Hold(ctx, path); err != nil {
		return nil, fmt.Errorf("open the mirror: %w", err)
	}
	repo, err := git.Mirror(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open the mirror: %w", err)
	}
	repo.Remember(m.answers)
	return repo, nil
}

// Fetcher returns the function that fetches into a repository's mirror, with the installation's token.
// It opens the mirror at its first call, so it serves one job.
func (m *Mirrors) Fetcher(installation int64, remote github.Repo, cloneURL string) gather.Fetcher {
	client := m.github.Repository(installation, remote)
	var repo *git.Repo
	return func(ctx context.Context, revisions ...string) (_ *git.Repo, err error) {
		if repo == nil {
			if repo, err = m.Open(ctx, store.Repository{Installation: installation, ID: remote.ID}); err != nil {
				return nil, err
			}
			repo.UseLFS(cloneURL, client.FetchToken)
		}
		token, err := client.FetchToken(ctx)
		if err != nil {
			return nil, err
		}
		if err := repo.Fetch(ctx, cloneURL, token, revisions...); err != nil {
			client.ForgetTokens() // git does not say whether the token was the cause
			return nil, err
		}
		return repo, nil
	}
}
