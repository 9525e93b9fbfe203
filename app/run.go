package app

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/verify"
)

// run carries out one run. It writes nothing to GitHub: the store asks for a reconcile when it ends.
func (s *Server) run(ctx context.Context, pull *store.Pull, run checks.Run) (store.Finished, error) {
	repo, err := s.mirror(ctx, pull, run.Commit)
	if err != nil {
		return store.Finished{}, err
	}
	// It may have been queued under another cap, before a restart.
	run.Sandbox.Timeout = min(run.Sandbox.Timeout, s.settings.MaxTimeout)
	toolchains := s.runner.Toolchains()
	modules := &submodules{Server: s, pull: pull, repo: repo, remotes: map[string]github.Remote{}}
	s.log.Debug("run taken up", "repository", pull.Repo.String(), "pull", pull.Number, "commit", run.Commit, "attempt", run.Attempt)
	results, err := s.runner.Run(ctx, verify.Source{
		Submodules: modules.opener(pull.CloneURL),
		Repo:       repo, Cache: fmt.Sprintf("%d/%d", pull.Installation, pull.ID),
		Trusted: func(ctx context.Context) (string, error) { return s.defaultCommit(ctx, pull, repo) },
	}, run)
	return store.Finished{Results: results, Toolchains: toolchains}, err
}

func (s *Server) mirrorDir(pull *store.Pull) string {
	return filepath.Join(s.settings.DataDir, "mirrors", fmt.Sprintf("%d/%d.git", pull.Installation, pull.ID))
}

// defaultCommit finds the tip of the default branch. A pull request's base will not do: its author chooses that.
func (s *Server) defaultCommit(ctx context.Context, pull *store.Pull, repo *git.Repo) (string, error) {
	const remoteHead = "refs/handoff/default"
	if commit, err := repo.Resolve(ctx, remoteHead); err == nil && commit == pull.BaseTip {
		return commit, nil
	}
	if _, err := s.mirror(ctx, pull, "HEAD"); err != nil {
		s.log.Warn("running without a cache", "repository", pull.Repo.String(), "error", err)
		return "", err
	}
	return repo.Resolve(ctx, remoteHead)
}
