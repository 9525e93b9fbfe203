package checkruns

import (
	"context"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/github"
)

// SetReruns shows the reruns on the head, and cancels those that are no longer wanted.
func (w *Writer) SetReruns(ctx context.Context, runs []github.CheckRun) error {
	if w.Pull.KeepsCheckRuns {
		return nil
	}
	return w.withHead(ctx, func(others []store.Pull) error {
		isTaken := func(name string) bool {
			return slices.ContainsFunc(others, func(p store.Pull) bool { return slices.Contains(p.CheckNames, name) })
		}
		var names []string
		for _, run := range runs {
			if isTaken(run.Name) {
				run.Name += fmt.Sprintf(" (%s)", w.Pull.Subject)
			}
			if err := w.claimName(ctx, run.Name); err != nil {
				return err
			}
			if err := w.write(ctx, run, command.Scope{}); err != nil {
				return err
			}
			names = append(names, run.Name)
		}
		dropped := func(name string) bool {
			return slices.Contains(w.Pull.CheckNames, name) && !slices.Contains(names, name) && !isTaken(name)
		}
		if err := w.cancel(ctx, dropped, "A later handoff does not list this check."); err != nil {
			return err
		}
		w.Pull.CheckNames = names
		return w.DB.Pulls.Save(ctx, w.Pull)
	})
}

// claimName comes before the first write, which may land although it fails. The check run can then still be cancelled.
func (w *Writer) claimName(ctx context.Context, name string) error {
	if slices.Contains(w.Pull.CheckNames, name) {
		return nil
	}
	w.Pull.CheckNames = append(w.Pull.CheckNames, name)
	return w.DB.Pulls.Save(ctx, w.Pull)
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
