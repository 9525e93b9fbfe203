package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
)

// setChecks shows the reruns on the head, and ends those that are no longer wanted.
func (r *reconciliation) setChecks(ctx context.Context, runs []github.CheckRun) error {
	head := r.record.Head
	unlock, err := r.store.LockCommit(ctx, head)
	if err != nil {
		return err
	}
	defer unlock()
	sharing, err := r.store.PullsAt(ctx, r.record.Repository, head)
	if err != nil {
		return err
	}
	var names []string
	for _, run := range runs {
		if slices.ContainsFunc(sharing, func(p store.Pull) bool { return p.Number != r.record.Number && slices.Contains(p.CheckNames, run.Name) }) {
			run.Name += fmt.Sprintf(" (pull request %d)", r.record.Number)
		}
		if err := r.write(ctx, head, run, store.Covers{}); err != nil {
			return err
		}
		names = append(names, run.Name)
	}
	if err := r.cancel(ctx, head, "A later handoff does not list this check.", func(name string) bool {
		return slices.Contains(r.record.CheckNames, name) && !slices.Contains(names, name)
	}); err != nil {
		return err
	}
	r.record.CheckNames = names
	return r.store.Save(ctx, r.record)
}

// leave ends our check runs on a commit that is no longer the head. Pull requests that stay there get the gate back.
func (r *reconciliation) leave(ctx context.Context, commit string) error {
	record := r.record
	unlock, err := r.store.LockCommit(ctx, commit)
	if err != nil {
		return err
	}
	defer unlock()
	sharing, err := r.store.PullsAt(ctx, record.Repository, commit)
	if err != nil {
		return err
	}
	sharing = slices.DeleteFunc(sharing, func(p store.Pull) bool { return p.Number == record.Number })
	if err := r.cancel(ctx, commit, "The pull request has moved on from this commit, or was closed.", func(name string) bool {
		return len(sharing) == 0 || slices.Contains(record.CheckNames, name)
	}); err != nil {
		return err
	}
	// They wait for the commit's lock, so they will see this pull request gone.
	for _, pull := range sharing {
		if err := r.store.Wake(ctx, pull.Key); err != nil {
			return err
		}
	}
	record.Head, record.Gate, record.CheckNames = "", nil, nil
	return r.store.Save(ctx, record)
}

func (r *reconciliation) cancel(ctx context.Context, commit, why string, unwanted func(name string) bool) error {
	shown, err := r.shown(ctx, commit)
	if err != nil {
		return err
	}
	for name, run := range shown {
		if run.ID != 0 && run.Conclusion == "" && unwanted(name) {
			if err := r.write(ctx, commit, github.CheckRun{Name: name, Conclusion: github.Cancelled, Title: "Cancelled", Summary: why}, store.Covers{}); err != nil {
				return err
			}
		}
	}
	return nil
}
