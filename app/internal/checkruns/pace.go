package checkruns

import (
	"context"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
)

// pace holds back the check runs of an old pull request, but never the end of a pass.
// It reports true for a write that is left out, because the gate's conclusion will say all that is needed.
func (w *Writer) pace(ctx context.Context, last store.CheckRun, run github.CheckRun) (leftOut bool, err error) {
	isGate := run.Name == publish.GateName
	withdrawsPass := isGate && github.AllowsMerge(last.Conclusion) && !github.AllowsMerge(run.Conclusion)
	if !w.Pull.Old || withdrawsPass {
		return false, nil
	}
	isFinalGate := isGate && (run.Conclusion != github.InProgress || w.Pull.Draft)
	if isFinalGate || last.ID != 0 {
		return false, w.Queue.CountWrite(ctx, w.Pull.Installation, queue.BacklogPace)
	}
	err = w.Queue.CountWrite(ctx, w.Pull.Installation, queue.SparePace)
	if _, isPostponed := queue.PostponedUntil(err); isPostponed {
		return true, nil
	}
	return false, err
}
