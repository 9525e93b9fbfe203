package checkruns

import (
	"context"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
)

// LeaveHead cancels the pull request's check runs on its head, and marks it as closed.
// The pull requests that stay at that commit get the gate back.
func (w *Writer) LeaveHead(ctx context.Context) error {
	return w.withHead(ctx, func(others []store.Pull) error {
		if err := w.cancelOwn(ctx, others); err != nil {
			return err
		}
		if err := w.handOverGate(ctx, others); err != nil {
			return err
		}
		w.Pull.Close()
		return w.DB.Pulls.Save(ctx, w.Pull)
	})
}

// LeaveForMerge is LeaveHead for a pull request that was merged at a commit, and marks it as finishing.
// If that commit's gate is in progress, its check runs go on. If it has concluded, they stay as they were at the merge.
func (w *Writer) LeaveForMerge(ctx context.Context, merged string) error {
	pull := w.Pull
	isSameHead := pull.Head() == merged
	wasConcluded := isSameHead && pull.Gate.Concluded()
	goesOn := isSameHead && !wasConcluded
	return w.withHead(ctx, func(others []store.Pull) error {
		if !goesOn {
			if err := w.cancelOwn(ctx, others); err != nil {
				return err
			}
		}
		if err := w.handOverGate(ctx, others); err != nil {
			return err
		}
		if !goesOn {
			pull.Close()
		}
		pull.StartFinishing(merged)
		pull.KeepsCheckRuns = wasConcluded
		return w.DB.Pulls.Save(ctx, pull)
	})
}

func (w *Writer) cancelOwn(ctx context.Context, others []store.Pull) error {
	isOwn := func(name string) bool { return len(others) == 0 || slices.Contains(w.Pull.CheckNames, name) }
	return w.cancel(ctx, isOwn, "The pull request has moved on from this commit, or was closed.")
}

func (w *Writer) handOverGate(ctx context.Context, others []store.Pull) error {
	if len(others) == 0 {
		return nil
	}
	// The commit may show this pull request's pass, and those that stay may have no right to it.
	// An error only makes the gate stricter, and their reconciles follow.
	if gate, _ := w.sharedGate(ctx, others); !gate.Passes() {
		if err := w.write(ctx, gate.CheckRun, gate.Scope); err != nil {
			return err
		}
	}
	// Their reconciles wait for the commit's lock, so they will see that this pull request has left.
	for _, other := range others {
		if err := w.Queue.Reconcile(ctx, queue.Request{Key: other.Key}); err != nil {
			return err
		}
	}
	return nil
}
