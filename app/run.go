package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/runner"
)

// run carries out one run. It writes nothing to GitHub: the store asks for a reconcile when it ends.
func (s *Server) run(ctx context.Context, pull *store.Pull, run checks.Run, log func(store.LogPiece)) (store.Finished, error) {
	if s.diskFull() {
		return store.Finished{}, errDiskFull
	}
	// This machine may not be the one that read the pull request. The head brings the merge base with it.
	repo, err := s.mirror(ctx, pull, cmp.Or(pull.Head, run.Commit))
	if err == nil {
		repo, err = s.mirror(ctx, pull, run.Commit, cmp.Or(run.Graft.From, run.Commit))
	}
	if err != nil {
		return store.Finished{}, err
	}
	// It may have been queued under another cap, before a restart.
	run.Sandbox.Timeout = min(run.Sandbox.Timeout, s.settings.MaxTimeout)
	toolchains := s.runner.Toolchains()
	modules := &submodules{Server: s, pull: pull, repo: repo, remotes: map[string]github.Remote{}}
	pull.Log(s.log).Debug("run taken up", "commit", run.Commit, "attempt", run.Attempt)
	started := time.Now()
	results, err := s.runner.Run(ctx, runner.Source{
		Submodules: modules.opener(pull.CloneURL),
		Repo:       repo, Cache: cacheName(pull.Repository),
		Live: func(i int, text string) {
			log(store.LogPiece{Step: i, Script: run.Steps[i].Script, Dir: run.Steps[i].Dir, Purpose: purposeOf(run, pull.Head), Text: text})
		},
		Trusted: func(ctx context.Context) (string, error) { return s.defaultCommit(ctx, pull, repo) },
	}, run)
	if err == nil && anyFailed(results) && s.diskFull() {
		err = errDiskFull // the failure may be ours, so the run is made again
	}
	s.metrics.countRun(started, results, err)
	return store.Finished{Results: results, Toolchains: toolchains}, err
}

func anyFailed(results []checks.Result) bool {
	return slices.ContainsFunc(results, func(r checks.Result) bool { return !r.Passed() })
}

// purposeOf says why a run is made, unless it is a first try at the head.
func purposeOf(run checks.Run, head string) string {
	switch {
	case len(run.Graft.Paths) > 0 && run.Commit == head:
		return "with the base's tests"
	case len(run.Graft.Paths) > 0:
		return "on the base, with the new tests"
	case run.Commit != head:
		return "on the base"
	case run.Attempt > 0:
		return "retry"
	}
	return ""
}

// defaultCommit finds the tip of the default branch. A pull request's base will not do: its author chooses that.
func (s *Server) defaultCommit(ctx context.Context, pull *store.Pull, repo *git.Repo) (string, error) {
	const remoteHead = "refs/handoff/default"
	if commit, err := repo.Resolve(ctx, remoteHead); err == nil && commit == pull.BaseTip {
		return commit, nil
	}
	if _, err := s.mirror(ctx, pull, "HEAD"); err != nil {
		pull.Log(s.log).Warn("running without a cache", "error", err)
		return "", err
	}
	return repo.Resolve(ctx, remoteHead)
}
