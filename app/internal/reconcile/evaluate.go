package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/runner"
)

// An evaluation is the part of a job that follows the gathering.
type evaluation struct {
	*job
	live     github.Pull
	evidence *gather.Evidence
	requests []command.Request
}

func (j *job) newEvaluation(live github.Pull, evidence *gather.Evidence) *evaluation {
	for _, note := range j.notes {
		if note.EditedCommand != 0 {
			j.pull.AddEdit(note.EditedCommand)
		}
		if note.Press != nil {
			press := *note.Press
			press.Sequence = note.Sequence
			press.At = time.Now().Unix()
			j.pull.AddPress(press)
		}
	}
	return &evaluation{job: j, live: live, evidence: evidence, requests: j.pull.Requests(evidence.Comments)}
}

// finishAfterGit evaluates once git has been read, or has failed too often.
func (e *evaluation) finishAfterGit(ctx context.Context, gitErr error) error {
	switch {
	case gitErr == nil:
		e.pull.GitFailures = 0
	case e.mustWait(ctx), e.pull.KeepsCheckRuns:
		return gitErr
	case e.pull.GitFailures+1 < maxGitFailures:
		e.pull.GitFailures++
		return e.withdrawPass(ctx, errors.Join(gitErr, e.save(ctx)))
	default:
		// The gate says so, and does not stay in progress for ever. The error still makes the queue try again.
		e.evidence.Facts.Unreadable = gitErr.Error()
		e.evidence.Facts.Outage = true
	}
	return errors.Join(gitErr, e.evaluateAndPublish(ctx))
}

func (e *evaluation) evaluateAndPublish(ctx context.Context) error {
	verdict, err := e.evaluate(ctx, e.queueRuns)
	if err != nil {
		return err
	}
	// Commands are about findings, so they are answered between two evaluations.
	changed, err := e.answerRequests(ctx, verdict)
	if changed && err == nil {
		verdict, err = e.evaluate(ctx, e.queueRuns)
	}
	if err != nil {
		return err
	}
	if verdict.Outcome != checks.Running && command.ReviewsMatter(verdict) {
		if err := e.readReviews(ctx, verdict); err != nil {
			return e.withdrawPass(ctx, err) // the review behind it may have been dismissed
		}
		if verdict, err = e.evaluate(ctx, e.queueRuns); err != nil {
			return err
		}
	}
	return e.publish(ctx, verdict)
}

func (e *evaluation) readReviews(ctx context.Context, verdict checks.Verdict) error {
	reviews, err := e.client.Reviews(ctx, e.live.Number)
	if err != nil {
		return err
	}
	return e.pull.Reviews.Update(reviews, verdict, func(login string) (bool, error) {
		return e.access.MayApprove(ctx, e.evidence.Policy, login)
	})
}

func (e *evaluation) evaluate(ctx context.Context, execute runner.Executor) (_ checks.Verdict, err error) {
	facts := &e.evidence.Facts
	facts.Approvals, facts.Permits = e.pull.Granted(e.requests, e.evidence)
	toolchains, err := e.Toolchains(ctx)
	if err != nil {
		return checks.Verdict{}, err
	}
	if facts.Results, err = e.DB.Runs.Results(ctx, e.pull, e.live.Head, toolchains); err != nil {
		return checks.Verdict{}, err
	}
	return runner.Evaluate(ctx, e.evidence, execute)
}

// queueRuns is the App's runner.Executor. Each run asks for another reconcile when it ends.
func (e *evaluation) queueRuns(ctx context.Context, verdict checks.Verdict) (runner.Results, error) {
	wanted := slices.Concat(verdict.Pending, verdict.Background)
	if e.warmsUp(verdict) {
		wanted = append(wanted, checks.Run{Commit: e.live.Head, Sandbox: e.evidence.Policy.Sandbox})
	}
	return nil, e.Queue.SetRuns(ctx, e.pull.Key, e.live.Head, wanted)
}

// warmsUp reports whether the head gets a run with no steps. It does while there is no check yet, so that the
// checkout and the setup are ready when a handoff comes. No verdict waits for it, and the handoff does not cancel it.
func (e *evaluation) warmsUp(verdict checks.Verdict) bool {
	facts := e.evidence.Facts
	mayRun := !facts.Pull.Untrusted && facts.BrokenPolicy == nil && facts.Unreadable == ""
	if !mayRun || verdict.Exempt || verdict.Group || verdict.Merged {
		return false
	}
	if len(verdict.Checks) == 0 {
		e.pull.WarmedHead = e.live.Head
	}
	return e.pull.WarmedHead == e.live.Head
}

// answerRequests decides each request that is due, once and for all. It reports whether the verdict may have changed.
func (e *evaluation) answerRequests(ctx context.Context, verdict checks.Verdict) (changed bool, err error) {
	recheck := false
	for _, request := range e.pull.Due(e.requests, verdict) {
		sender, err := e.access.RightsOf(ctx, e.evidence, request.By, request.Has(command.Approve, command.Run))
		if err != nil {
			return false, err
		}
		answer := command.Decide(request, sender, e.evidence, verdict)
		e.pull.Record(request.Key, answer)
		changed = changed || answer.Accepted
		recheck = recheck || answer.Recheck
	}
	if recheck {
		if err := e.recheck(ctx); err != nil {
			return false, err
		}
	}
	return changed, e.save(ctx)
}
