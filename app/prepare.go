package app

import (
	"context"
	"time"

	"github.com/handoff-gate/handoff/internal/digest"
)

// prepare takes down a pass that may no longer be true, and drops the results that may not be reused.
func (r *reconciliation) prepare(ctx context.Context) error {
	record := r.record
	inputs := digest.Of(r.live.Head, r.live.BaseBranch, r.policy, r.facts.BrokenPolicy, r.facts.Pull.Untrusted, r.threadDigest(), r.facts.Edits)
	recheck := r.recheck()
	if record.Gate == nil || inputs != record.Inputs && r.mayShowPass(ctx) {
		if err := r.hold(ctx); err != nil {
			return err
		}
	}
	var err error
	latest := digest.Of(record.Head, r.threadDigest())
	switch {
	case recheck != 0:
		record.RecheckWake = recheck
		err = r.startOver(ctx)
	case latest != record.Latest:
		err = r.store.KeepOnlyPasses(ctx, record.Key, r.runner.Toolchains())
	}
	if err != nil {
		return err
	}
	record.Inputs, record.Latest = inputs, latest
	return r.store.Save(ctx, record)
}

// startOver serves a recheck, which reuses nothing.
func (r *reconciliation) startOver(ctx context.Context) error {
	// First, since hold saves the record, in which the recheck counts as served.
	if err := r.store.ForgetRuns(ctx, r.record.Key); err != nil {
		return err
	}
	r.record.Rechecked, r.record.HeadSeenAt = r.record.Head, time.Now().Unix()
	return r.hold(ctx)
}

// recheck returns the newest request to run everything again that has not been served, or 0.
func (r *reconciliation) recheck() (wake int64) {
	for _, note := range r.notes {
		if note.Recheck == r.record.Head && note.Wake > r.record.RecheckWake {
			wake = note.Wake
		}
	}
	return wake
}

// holdAfter keeps an old pass from standing while we cannot read what a webhook told us has changed.
func (r *reconciliation) holdAfter(ctx context.Context, cause error) error {
	if r.record.Head != "" && ctx.Err() == nil && !r.paused() && (r.record.Gate == nil || len(r.notes) > 0 && r.mayShowPass(ctx)) {
		if err := r.hold(ctx); err != nil {
			r.log.Warn("gate not put on hold", "error", err)
		}
	}
	return cause
}
