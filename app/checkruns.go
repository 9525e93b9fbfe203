package app

import (
	"context"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
)

// gateName is the check run that a ruleset requires.
const gateName = "handoff"

func passes(gate github.CheckRun) bool {
	return gate.Conclusion == github.Success || gate.Conclusion == github.Neutral
}

// hold puts the gate in progress until there is a verdict.
func (r *reconciliation) hold(ctx context.Context) error {
	if gate := r.record.Gate; gate != nil && gate.Conclusion == "" {
		return r.setGate(ctx, *gate)
	}
	return r.setGate(ctx, github.CheckRun{Name: gateName, Title: "Checking this pull request", Summary: "Reading the handoffs, the policy and the changes."})
}

// setGate records this pull request's own gate, and shows it on its head.
func (r *reconciliation) setGate(ctx context.Context, gate github.CheckRun) error {
	defer r.store.LockCommit(r.record.Head)()
	if err := r.write(ctx, r.record.Head, gate); err != nil {
		return err
	}
	r.record.Gate = &gate
	return r.store.Save(ctx, r.record)
}

// setChecks shows the reruns on the head, and ends those that are no longer wanted.
func (r *reconciliation) setChecks(ctx context.Context, runs []github.CheckRun) error {
	head := r.record.Head
	defer r.store.LockCommit(head)()
	for _, run := range runs {
		if err := r.write(ctx, head, run); err != nil {
			return err
		}
	}
	return r.cancel(ctx, head, "A later handoff does not list this check.", func(name string) bool {
		return name != gateName && !slices.ContainsFunc(runs, func(run github.CheckRun) bool { return run.Name == name })
	})
}

// leave ends the check runs that are in progress on a commit that is no longer the head.
func (r *reconciliation) leave(ctx context.Context, commit string) error {
	defer r.store.LockCommit(commit)()
	return r.cancel(ctx, commit, "The pull request has moved on from this commit, or was closed.", func(string) bool { return true })
}

func (r *reconciliation) cancel(ctx context.Context, commit, why string, unwanted func(name string) bool) error {
	shown, err := r.store.CheckRuns(ctx, r.record.Repository, commit)
	if err != nil {
		return err
	}
	for name, run := range shown {
		if run.Conclusion == "" && unwanted(name) {
			if err := r.write(ctx, commit, github.CheckRun{Name: name, Conclusion: github.Cancelled, Title: "Cancelled", Summary: why}); err != nil {
				return err
			}
		}
	}
	return nil
}

// write makes the newest check run of that name show run, unless it already does.
// A completed run cannot be reopened, so it is succeeded by a new one.
func (r *reconciliation) write(ctx context.Context, commit string, run github.CheckRun) error {
	shown, err := r.store.CheckRuns(ctx, r.record.Repository, commit)
	if err != nil {
		return err
	}
	last, exists := shown[run.Name]
	next := store.CheckRun{Name: run.Name, ID: last.ID, Conclusion: run.Conclusion, Digest: digest(run)}
	switch {
	case last.Digest == next.Digest:
		return nil
	case exists && last.Conclusion == "":
		err = r.client.UpdateCheckRun(ctx, last.ID, run)
	default:
		next.ID, err = r.client.CreateCheckRun(ctx, commit, run)
	}
	if err != nil {
		return err
	}
	// GitHub has it now, so record it even if the server is stopping.
	return r.store.SaveCheckRun(context.WithoutCancel(ctx), r.record.Repository, commit, next)
}
