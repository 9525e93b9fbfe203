package app

import (
	"cmp"
	"context"
	"errors"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
)

// judgeAfter judges once git has been read, or has failed too often.
func (r *reconciliation) judgeAfter(ctx context.Context, gitErr error) error {
	switch {
	case gitErr == nil:
		r.record.GitFailures = 0
	case ctx.Err() != nil || r.paused():
		return gitErr
	case r.record.GitFailures+1 < fetchTries:
		r.record.GitFailures++
		return r.holdAfter(ctx, errors.Join(gitErr, r.store.Save(ctx, r.record)))
	default:
		// Say so, rather than stay in progress for ever; returning the error keeps us trying.
		r.facts.Unreadable, r.facts.Outage = gitErr.Error(), true
	}
	return errors.Join(gitErr, r.judge(ctx))
}

func (r *reconciliation) decide(ctx context.Context) (_ checks.Verdict, err error) {
	r.applyRequests()
	r.facts.Results, err = r.store.Results(ctx, r.record, r.record.Head, r.runner.Toolchains())
	return checks.Decide(r.policy, r.facts), err
}

func (r *reconciliation) judge(ctx context.Context) error {
	verdict, err := r.decide(ctx)
	if err != nil {
		return err
	}
	// Commands speak of findings, so they are settled between two decisions.
	changed, err := r.settleRequests(ctx, verdict)
	if changed && err == nil {
		verdict, err = r.decide(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.store.WantRuns(ctx, r.record.Key, r.record.Head, r.wantedRuns(verdict)); err != nil {
		return err
	}
	if verdict.Outcome != checks.Running {
		if current, err := r.stillCurrent(ctx, verdict); err != nil || !current {
			return cmp.Or(err, r.store.Wake(ctx, r.record.Key))
		}
	}
	return r.publish(ctx, verdict)
}

// stillCurrent reads the head again before a new conclusion, so that an old result never overwrites a newer one.
func (r *reconciliation) stillCurrent(ctx context.Context, verdict checks.Verdict) (bool, error) {
	if gate := r.record.Gate; r.record.Group != nil || gate != nil && gate.Conclusion != "" && r.record.Attested == digest.Of(r.receiptOf(verdict)) {
		return true, nil
	}
	now, err := r.client.Pull(ctx, r.record.Number)
	if err != nil {
		return false, err
	}
	outdated, err := r.store.Outdated(ctx, r.record)
	return now.Head == r.live.Head && now.BaseBranch == r.live.BaseBranch && !outdated, err
}
