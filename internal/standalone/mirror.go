package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/workflow"
)

const maxWorkflowBytes = 1 << 20

// A Mirror is a throwaway copy of the repository, so that no ref or file of the user's clone changes.
type Mirror struct {
	repo            *git.Repo
	cloneURL, token string
	// clone is nil unless the user has one of this repository. remote is its name for the repository.
	clone  *git.Repo
	remote string
	// fetched holds the revisions that it has. A branch is fetched once, so that one verdict sees one tip.
	fetched map[string]bool
}

// NewMirror makes one in dir. It fetches only what the checkout lacks, which may be nil or of another repository.
func NewMirror(ctx context.Context, dir string, pull github.Pull, token string, checkout *git.Repo) (*Mirror, error) {
	repo, err := git.Mirror(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("make a copy of the repository: %w", err)
	}
	repo.UseLFS(pull.CloneURL, func(context.Context) (string, error) { return token, nil })
	m := &Mirror{repo: repo, cloneURL: pull.CloneURL, token: token, fetched: map[string]bool{}}
	if checkout == nil {
		return m, nil
	}
	m.remote = checkout.RemoteFor(ctx, pull.Repo.String())
	has := func(commit string) bool {
		_, err := checkout.Resolve(ctx, commit)
		return err == nil
	}
	if m.remote == "" && !has(pull.Base) && !has(pull.Head) {
		return m, nil
	}
	m.clone = checkout
	return m, repo.Borrow(ctx, checkout)
}

// HasClone reports whether the checkout is of this repository.
func (m *Mirror) HasClone() bool { return m.clone != nil }

// Fetch is a gather.Fetcher. Where the token does not reach git, the clone's own remote may.
func (m *Mirror) Fetch(ctx context.Context, revisions ...string) (*git.Repo, error) {
	var missing []string
	for _, revision := range revisions {
		if !m.fetched[revision] {
			missing = append(missing, revision)
		}
	}
	err := m.repo.Fetch(ctx, m.cloneURL, m.token, missing...)
	isFinal := errors.Is(err, git.ErrNotFound) || errors.Is(err, git.ErrLimit)
	if err != nil && !isFinal && m.remote != "" {
		err = m.repo.FetchAsUser(ctx, m.clone, m.remote, missing...)
	}
	if err != nil {
		return nil, fmt.Errorf("fetch the pull request: %w", err)
	}
	for _, revision := range missing {
		m.fetched[revision] = true
	}
	return m.repo, nil
}

// source lets only the default branch's code fill the caches, as the App does.
func (m *Mirror) source(live github.Pull) runner.Source {
	source := runner.LocalSource(cmp.Or(m.clone, m.repo), "")
	source.Repo = m.repo
	if m.clone == nil {
		source.Cache = filepath.Join("local", digest.Of(m.cloneURL))
	}
	source.Trusted = func(ctx context.Context) (string, error) {
		ref := "refs/heads/" + cmp.Or(live.DefaultBranch, live.BaseBranch)
		if _, err := m.Fetch(ctx, ref); err != nil {
			return "", err
		}
		return m.repo.Resolve(ctx, ref)
	}
	return source
}

func (m *Mirror) workflows(ctx context.Context, revision string) ([]workflow.Workflow, error) {
	if _, err := m.Fetch(ctx, revision); errors.Is(err, git.ErrNotFound) {
		return nil, nil // a merged pull request's base may be gone
	} else if err != nil {
		return nil, err
	}
	files, err := m.repo.Files(ctx, revision)
	return workflow.LoadAll(files, func(file string) []byte {
		content, _ := m.repo.ReadFile(ctx, revision, file, maxWorkflowBytes) // GitHub would not run it either
		return content
	}), err
}
