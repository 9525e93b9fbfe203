package app

import (
	"context"
	"errors"

	"github.com/handoff-gate/handoff/checks"
)

// lookAfterMerge reports on the pull request what came too late for the gate:
// who merged it, a deployment, a restriction whose webhook the merge beat.
func (r *reconciliation) lookAfterMerge(ctx context.Context) (err error) {
	if r.record.Expired {
		return nil // the report that stands was made with the results
	}
	if err := r.readGitHub(ctx); err != nil {
		return err
	}
	r.facts.Pull.Merged = true
	if err := r.readGit(ctx); err != nil {
		return err
	}
	if r.facts.Results, err = r.store.Results(ctx, r.record, r.live.Head, r.runner.Toolchains()); err != nil {
		return err
	}
	r.applyRequests()
	verdict := checks.Decide(r.policy, r.facts)
	if err := errors.Join(r.publishComment(ctx, verdict), r.saveReport(ctx, verdict, false)); err != nil {
		return err
	}
	return r.store.Save(ctx, r.record)
}
