package reconcile

import (
	"context"
	"time"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
)

// invalidate withdraws a pass that may no longer be true, and deletes the results that may not be reused.
func (j *job) invalidate(ctx context.Context, evidence *gather.Evidence) error {
	pull := j.pull
	facts := evidence.Facts
	thread := threadHash(evidence)
	inputs := digest.Of(pull.Head(), pull.BaseBranch, evidence.Policy, facts.BrokenPolicy, facts.Pull.Untrusted,
		thread, facts.Edits)
	if pull.Gate == nil || (inputs != pull.InputsHash && j.checkRuns.MayShowPass(ctx)) {
		if err := j.checkRuns.SetInProgress(ctx); err != nil {
			return err
		}
	}
	threadAtHead := digest.Of(pull.Head(), thread)
	if note := j.newRecheck(); note != 0 {
		if err := j.recheck(ctx); err != nil {
			return err
		}
		pull.RecheckNote = note
	} else if threadAtHead != pull.ThreadHash {
		toolchains, err := j.Toolchains(ctx)
		if err != nil {
			return err
		}
		if err := j.DB.Runs.KeepOnlyPasses(ctx, pull.Key, toolchains); err != nil {
			return err
		}
	}
	pull.InputsHash = inputs
	pull.ThreadHash = threadAtHead
	return j.save(ctx)
}

// threadHash changes when a handoff is posted, edited or deleted.
func threadHash(evidence *gather.Evidence) string {
	withdrawn := make([]bool, len(evidence.Facts.Thread))
	for i, revision := range evidence.Facts.Thread {
		withdrawn[i] = revision.Withdrawn
	}
	return digest.Of(withdrawn)
}

// newRecheck returns the sequence number of the newest press of Re-run that has not been served, or 0.
func (j *job) newRecheck() (sequence int64) {
	for _, note := range j.notes {
		if note.Recheck == j.pull.Head() && note.Sequence > j.pull.RecheckNote {
			sequence = note.Sequence
		}
	}
	return sequence
}

// recheck makes every check run again, with no result reused.
func (j *job) recheck(ctx context.Context) error {
	// This comes first, because SetInProgress saves the record, in which the recheck then counts as served.
	if err := j.Queue.ForgetRuns(ctx, j.pull.Key); err != nil {
		return err
	}
	j.pull.RecheckedHead = j.pull.Head()
	j.pull.HeadSeenAt = time.Now().Unix()
	return j.checkRuns.SetInProgress(ctx)
}

// withdrawPass keeps an old pass from standing while we cannot read what a webhook said has changed.
// It returns the cause.
func (j *job) withdrawPass(ctx context.Context, cause error) error {
	if !j.pull.IsOpen() || j.mustWait(ctx) {
		return cause
	}
	if j.pull.Gate == nil || (len(j.notes) > 0 && j.checkRuns.MayShowPass(ctx)) {
		if err := j.checkRuns.SetInProgress(ctx); err != nil {
			j.log.Warn("could not put the gate in progress", "error", err)
		}
	}
	return cause
}

// mustWait reports whether a shutdown or a rate limit stops the job. Neither says anything about the pull request.
func (j *job) mustWait(ctx context.Context) bool {
	return ctx.Err() != nil || time.Now().Before(j.GitHub.PausedUntil(j.pull.Installation))
}
