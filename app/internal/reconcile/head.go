package reconcile

import (
	"context"

	"github.com/handoff-gate/handoff/internal/github"
)

// trackHead moves our record to the pull request's present head, and ends the work on the head that it left.
func (j *job) trackHead(ctx context.Context, live github.Pull) error {
	pull := j.pull
	if err := j.leaveHead(ctx, live); err != nil {
		return err
	}
	switch {
	case live.Open:
		pull.Open(live.Head)
	case !live.Merged:
		pull.WatchUntil = 0
	}
	pull.Track(live)
	if pull.BaseBranch != "" && pull.BaseBranch != live.BaseBranch {
		pull.Retargeted = live.Description.UpdatedAt.Unix()
		// A check may have compared the work with the old base.
		if err := j.Queue.ForgetRuns(ctx, pull.Key); err != nil {
			return err
		}
	}
	for _, note := range j.notes {
		pull.Retargeted = max(pull.Retargeted, note.Retargeted)
	}
	pull.BaseBranch = live.BaseBranch
	pull.CloneURL = live.CloneURL
	pull.Merged = live.Merged
	return j.save(ctx)
}

func (j *job) leaveHead(ctx context.Context, live github.Pull) error {
	staysAtHead := live.Open && live.Head == j.pull.Head()
	switch {
	case j.mustFinish(live):
		return j.startFinishing(ctx, live)
	case !j.pull.IsOpen() || staysAtHead:
		return nil
	}
	if err := j.cancelWork(ctx); err != nil {
		return err
	}
	return j.checkRuns.LeaveHead(ctx)
}
