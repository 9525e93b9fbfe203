package app

import (
	"context"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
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
	results, err := s.runner.Run(ctx, repo, run)
	return store.Finished{Results: results, Toolchains: toolchains}, err
}
