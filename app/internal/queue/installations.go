package queue

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/handoff-gate/handoff/app/internal/store"
)

// SetStatus stops or resumes the work in a repository or an installation.
// A removal also has all its records and files deleted.
func (q *Queue) SetStatus(ctx context.Context, tx *store.Tx, scope store.Repository, status store.Status) error {
	if status == store.Active {
		return q.activate(ctx, tx, scope)
	}
	if err := tx.Installations.Deactivate(ctx, scope, status); err != nil {
		return err
	}
	jobs, err := tx.Runs.DeleteAwaited(ctx, scope)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if err := q.cancel(ctx, tx, job); err != nil {
			return err
		}
	}
	if err := q.cancelWarming(ctx, tx, scope); err != nil {
		return err
	}
	if status == store.Removed {
		return q.queueRemoval(ctx, tx, scope)
	}
	return nil
}

func (q *Queue) activate(ctx context.Context, tx *store.Tx, scope store.Repository) error {
	changed, err := tx.Installations.Activate(ctx, scope)
	if err != nil || !changed {
		return err
	}
	keys, err := tx.Pulls.OpenOrUnread(ctx, scope)
	if err != nil {
		return err
	}
	return q.rereadAll(ctx, tx, keys)
}

func (q *Queue) queueRemoval(ctx context.Context, tx *store.Tx, scope store.Repository) error {
	_, err := q.insert(ctx, tx, removeArgs{scope}, ReconcileQueue, 0)
	return err
}

type removeArgs struct{ store.Repository }

func (removeArgs) Kind() string { return "remove" }

type removeWorker struct {
	river.WorkerDefaults[removeArgs]
	*Queue
}

func (*removeWorker) Timeout(*river.Job[removeArgs]) time.Duration { return reconcileTimeout }

func (w *removeWorker) Work(ctx context.Context, job *river.Job[removeArgs]) error {
	scope := job.Args.Repository
	// A running job would write again what has just been deleted.
	busy, err := w.hasRunningJob(ctx, scope)
	if err == nil && busy {
		return river.JobSnooze(shortestBackoff)
	}
	if err == nil {
		err = w.remove(ctx, scope)
	}
	if err != nil {
		w.log.Warn("removal will be tried again", "installation", scope.Installation, "repository", scope.ID, "error", err)
		return river.JobSnooze(longestBackoff)
	}
	return nil
}

func (w *removeWorker) remove(ctx context.Context, scope store.Repository) error {
	if addedAgain, err := w.db.Installations.IsActive(ctx, scope); err != nil || addedAgain {
		return err
	}
	if err := w.handlers.RemoveFiles(scope); err != nil {
		return fmt.Errorf("delete the files: %w", err)
	}
	return w.db.DeleteRecords(ctx, scope)
}

func (w *removeWorker) hasRunningJob(ctx context.Context, scope store.Repository) (busy bool, err error) {
	running := river.NewJobListParams().
		States(rivertype.JobStateRunning).
		Kinds(reconcileArgs{}.Kind(), runArgs{}.Kind(), warmArgs{}.Kind())
	err = w.db.Transact(ctx, func(tx *store.Tx) error {
		jobs, err := w.jobsIn(ctx, tx, scope, running)
		busy = len(jobs) > 0
		return err
	})
	return busy, err
}
