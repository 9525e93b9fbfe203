package checkruns

import (
	"context"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/github"
)

// SetReruns shows the reruns on the head, and cancels those that are no longer wanted.
func (w *Writer) SetReruns(ctx context.Context, runs []github.CheckRun) error {
	return w.withHead(ctx, func(others []store.Pull) error {
		var names []string
		for _, run := range runs {
			if slices.ContainsFunc(others, func(p store.Pull) bool { return slices.Contains(p.CheckNames, run.Name) }) {
				run.Name += fmt.Sprintf(" (%s)", w.Pull.Subject)
			}
			if err := w.write(ctx, run, command.Scope{}); err != nil {
				return err
			}
			names = append(names, run.Name)
		}
		dropped := func(name string) bool {
			return slices.Contains(w.Pull.CheckNames, name) && !slices.Contains(names, name)
		}
		if err := w.cancel(ctx, dropped, "A later handoff does not list this check."); err != nil {
			return err
		}
		w.Pull.CheckNames = names
		return w.DB.Pulls.Save(ctx, w.Pull)
	})
}

// LeaveHead cancels the pull request's check runs on its head, and marks it as closed.
// The pull requests that stay at that commit get the gate back.
func (w *Writer) LeaveHead(ctx context.Context) error {
	return w.withHead(ctx, func(others []store.Pull) error {
		unwanted := func(name string) bool { return len(others) == 0 || slices.Contains(w.Pull.CheckNames, name) }
		if err := w.cancel(ctx, unwanted, "The pull request has moved on from this commit, or was closed."); err != nil {
			return err
		}
		if len(others) > 0 {
			// The commit may show this pull request's pass, and those that stay may have no right to it.
			// An error only makes the gate stricter, and their reconciles follow.
			if gate, _ := w.sharedGate(ctx, others); !gate.Passes() {
				if err := w.write(ctx, gate.CheckRun, gate.Scope); err != nil {
					return err
				}
			}
		}
		// Their reconciles wait for the commit's lock, so they will see that this pull request has left.
		for _, other := range others {
			if err := w.Queue.Reconcile(ctx, queue.Request{Key: other.Key}); err != nil {
				return err
			}
		}
		w.Pull.Close()
		return w.DB.Pulls.Save(ctx, w.Pull)
	})
}

func (w *Writer) cancel(ctx context.Context, unwanted func(name string) bool, why string) error {
	existing, err := w.existing(ctx)
	if err != nil {
		return err
	}
	for name, run := range existing {
		if !isInProgress(run) || !unwanted(name) {
			continue
		}
		cancelled := github.CheckRun{Name: name, Conclusion: github.Cancelled, Title: "Cancelled", Summary: why}
		if err := w.write(ctx, cancelled, command.Scope{}); err != nil {
			return err
		}
	}
	return nil
}
