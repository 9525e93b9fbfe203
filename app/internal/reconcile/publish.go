package reconcile

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
)

// errOutdated ends a reconcile whose evidence is no longer the newest. Another reconcile follows.
var errOutdated = errors.New("the pull request changed while it was evaluated")

// publish shows a verdict, unless a newer event has made it doubtful.
func (e *evaluation) publish(ctx context.Context, verdict checks.Verdict) error {
	err := e.writeVerdict(ctx, verdict)
	if errors.Is(err, errOutdated) {
		return e.Queue.Reconcile(ctx, queue.Request{Key: e.pull.Key})
	}
	return err
}

func (e *evaluation) writeVerdict(ctx context.Context, verdict checks.Verdict) (err error) {
	pull := e.pull
	unenforced := !verdict.Group && !verdict.Merged && e.isUnenforced(ctx)
	writes := e.plan(verdict, unenforced)
	described := e.receiptOf(verdict)
	// The receipt is stored before the gate is written, so it alone does not show what the gate says.
	sameConclusion := pull.Gate != nil && pull.Gate.Conclusion == writes.Gate.Conclusion
	alreadyShown := sameConclusion && pull.ReceiptHash == digest.Of(described)
	isNewConclusion := writes.Gate.Concluded() && !alreadyShown && !verdict.Group
	if isNewConclusion {
		if err := e.requireCurrent(ctx); err != nil {
			return err
		}
	}
	pull.NoteVerdict(verdict)
	pull.Exempt = verdict.Exempt
	pull.Unenforced = unenforced
	pull.Suites = verdict.Suites
	pull.Permitted = verdict.PermittedBy != ""
	if writes.Gate.Concluded() {
		writes.Gate.Text, err = e.storeReceipt(ctx, verdict, described)
	} else {
		err = e.checkRuns.SetGate(ctx, writes.Gate) // an old conclusion goes before anything else changes
	}
	if err != nil {
		return err
	}
	if err := e.storeReport(ctx, e.reportOf(verdict, unenforced)); err != nil {
		return err
	}
	publisher := e.publisher()
	publisher.SetGate = func(ctx context.Context, gate publish.Gate) error {
		// A restriction may have arrived during the writes before this one.
		if isNewConclusion && gate.Passes() {
			if err := e.requireNoNews(ctx); err != nil {
				return err
			}
		}
		err := e.checkRuns.SetGate(ctx, gate)
		if err == nil && (gate.Concluded() || gate.Waiting) {
			pull.Reviews.NoteGate(verdict, gate.Scope)
		}
		return err
	}
	applied, err := publisher.Apply(ctx, writes)
	for _, key := range applied.Answered {
		pull.MarkSent(key)
	}
	if applied.Notified {
		pull.Notified = append(pull.Notified, writes.Notification.Key)
	}
	err = errors.Join(err, e.unlessLocked(applied.ConversationErr))
	if err == nil {
		pull.AwaitedRuns = awaitedTogether(verdict)
	}
	err = errors.Join(err, e.save(ctx))
	if err == nil && pull.IsFinishing() && writes.Gate.Concluded() {
		return e.endFinishing(ctx)
	}
	return err
}

func (e *evaluation) plan(verdict checks.Verdict, unenforced bool) publish.Writes {
	return publish.Plan(publish.Input{
		Verdict:    verdict,
		Evidence:   e.evidence,
		Pull:       e.live,
		PageURL:    e.checkRuns.DetailsURL(),
		Unenforced: unenforced,
		Silent:     e.pull.Old,
		LastGate:   e.pull.Gate,
		Requests:   e.requests,
		Answers:    e.pull.Answers,
		Notified:   e.pull.Notified,
		Rounds:     e.pull.Rounds,
	})
}

func (e *evaluation) publisher() publish.Publisher {
	return publish.Publisher{
		Client: e.client, Number: e.live.Number, SetReruns: e.checkRuns.SetReruns, SaveRounds: e.saveRounds,
		Pace: e.countContent,
	}
}

func (e *evaluation) saveRounds(ctx context.Context, rounds publish.Rounds) error {
	e.pull.Rounds = rounds
	return e.save(ctx)
}

// requireCurrent reads the pull request again, so that an old result never replaces a newer one.
// A job without news fetches nothing, so its first read is still fresh.
func (e *evaluation) requireCurrent(ctx context.Context) error {
	if e.news == gather.NoNews {
		return e.requireNoNews(ctx)
	}
	now, err := e.client.Pull(ctx, e.live.Number)
	if err != nil {
		return err
	}
	if now.Head != e.live.Head || now.BaseBranch != e.live.BaseBranch || now.Merged != e.live.Merged {
		return errOutdated
	}
	return e.requireNoNews(ctx)
}

// requireNoNews fails if a webhook that may change the verdict has been acknowledged since this job began.
func (e *evaluation) requireNoNews(ctx context.Context) error {
	if _, err := e.FlushWebhooks(ctx); err != nil {
		return err
	}
	newer, err := e.DB.Notes.After(ctx, e.pull.Key, e.pull.Schedule.Requests)
	if err != nil {
		return err
	}
	// One is enough, and a flood may have left many.
	for note := range slices.Chunk(newer, 1) {
		read, err := e.readUnread(ctx, e.evidence, note)
		if err != nil {
			return err
		}
		if len(read) > 0 {
			return errOutdated
		}
	}
	return nil
}

// unlessLocked drops the error of a conversation that GitHub keeps refusing to write to.
func (e *evaluation) unlessLocked(err error) error {
	status := github.Status(err)
	refused := status == http.StatusForbidden || status == http.StatusUnprocessableEntity
	if refused && e.pull.Schedule.Failures >= maxRefusals {
		e.log.Warn("GitHub refuses our comment; the conversation may be locked", "error", err)
		return nil
	}
	return err
}
