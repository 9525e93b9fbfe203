package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
)

// fewRuns is how many runs may each bring a reconcile as they end. More are waited for together.
const fewRuns = 2

// trackAge marks a pull request as old when the first sweep finds it, and unmarks it when a webhook says it changed.
func (j *job) trackAge() {
	pull := j.pull
	isNewToUs := pull.Policy == nil && pull.Delivery == ""
	if isNewToUs && slices.ContainsFunc(j.notes, func(note store.Note) bool { return note.Old }) {
		pull.Old = true
	}
	wasNamedByWebhook := pull.Policy == nil && pull.Delivery != ""
	if wasNamedByWebhook || slices.ContainsFunc(j.notes, store.Note.ChangesPull) {
		pull.Old = false
	}
}

// hasChanged compares two readings, for the changes that bring no note or whose webhook was lost.
func hasChanged(before, now gather.ThreadMemory) bool {
	isSame := before.PullHash == now.PullHash && before.CommentsHash == now.CommentsHash && before.Draft == now.Draft
	return before.PullHash != "" && !isSame
}

// requireRoom postpones, before it reads anything, a job that has only paced writes to make.
func (j *job) requireRoom(ctx context.Context) error {
	pull := j.pull
	hasNoNews := pull.PostponedAt == pull.Schedule.Requests
	isBacklog := pull.Old && (hasNoNews || !j.checkRuns.MayShowPass(ctx))
	// Any webhook but a push to its base may be about the change that ends its being old.
	isBasePush := func(note store.Note) bool { return note.Pushed && note.Sequence == pull.Schedule.Requests }
	hasUnreadWebhook := pull.Delivery != pull.LastReadDelivery && !slices.ContainsFunc(j.notes, isBasePush)
	switch {
	case isBacklog && !hasUnreadWebhook:
		return j.Queue.RequireRoom(ctx, pull.Installation, queue.BacklogPace)
	case hasNoNews:
		return j.Queue.RequireRoom(ctx, pull.Installation, queue.FullPace)
	}
	return nil
}

// notePostponement remembers whether the job has done all but its paced writes. It returns the job's error.
func (j *job) notePostponement(ctx context.Context, err error) error {
	var requests int64
	if _, isPostponed := queue.PostponedUntil(err); isPostponed {
		requests = j.pull.Schedule.Requests
	}
	if requests == j.pull.PostponedAt {
		return err
	}
	j.pull.PostponedAt = requests
	return errors.Join(err, j.save(ctx))
}

func (j *job) countContent(ctx context.Context) error {
	return j.Queue.CountWrite(ctx, j.pull.Installation, queue.FullPace)
}

// awaitedTogether returns the keys of a verdict's runs if they are many, as after a long thread of handoffs.
func awaitedTogether(verdict checks.Verdict) (keys []string) {
	if len(verdict.Pending) <= fewRuns {
		return nil
	}
	for _, run := range verdict.Pending {
		keys = append(keys, run.Key())
	}
	return keys
}

// awaitsMoreRuns reports whether the job can be left out, because the last of many runs will bring another.
func (j *job) awaitsMoreRuns(ctx context.Context) (bool, error) {
	awaited := j.pull.AwaitedRuns
	if len(awaited) == 0 || j.news != gather.NoNews || j.pull.Schedule.Failures > 0 {
		return false, nil
	}
	runs, err := j.DB.Runs.List(ctx, j.pull.Key)
	return slices.ContainsFunc(runs, func(run store.RunStatus) bool {
		return !run.Finished && slices.Contains(awaited, run.RunKey)
	}), err
}
