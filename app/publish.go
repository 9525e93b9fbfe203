package app

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
)

// publish shows a verdict. The gate goes in progress first and concludes last,
// so that whoever sees it concluded finds the rest in place.
func (r *reconciliation) publish(ctx context.Context, verdict checks.Verdict) (err error) {
	gate := r.gateOf(verdict)
	r.record.Exempt, r.record.Suites = verdict.Exempt, verdict.Suites
	unenforced := !verdict.Group && r.unenforced(ctx)
	// The reruns have check runs of their own, so a gate that is already on hold is not worth a write.
	if held := r.record.Gate; len(verdict.Pending) > 0 && held != nil && held.Title == holding().Title {
		gate = *held
	}
	if unenforced && verdict.Outcome != checks.Running {
		gate.Summary = r.warnUnenforced(gate.Summary)
	}
	if verdict.Outcome == checks.Running {
		err = r.setGate(ctx, gate)
	} else {
		gate.Text, err = r.attest(ctx, verdict)
	}
	if err == nil {
		err = r.saveReport(ctx, verdict, unenforced)
	}
	if err != nil {
		return err
	}
	// A comment that cannot be written must not hold back the gate.
	details := errors.Join(r.publishChecks(ctx, verdict), r.tolerate(errors.Join(r.publishComment(ctx, verdict), r.answerRequests(ctx))))
	if err := r.setGate(ctx, gate); err != nil {
		return errors.Join(err, details)
	}
	return errors.Join(details, r.tolerate(r.notify(ctx, verdict)))
}

func (r *reconciliation) publishChecks(ctx context.Context, verdict checks.Verdict) error {
	var runs []github.CheckRun
	for _, check := range verdict.Checks {
		if check.Observed != "" && check.Result == nil || check.CI != "" {
			continue // it was not started, and the gate says why
		}
		page := report.CheckPage(check)
		run := github.CheckRun{
			Name: gateName + " / " + page.Name, Conclusion: checkConclusion(check, verdict),
			Title: page.Title, Summary: page.Summary, Text: page.Text,
		}
		for _, mark := range page.Marks {
			if run.Conclusion != "" && len(run.Annotations) < github.MaxAnnotations {
				run.Annotations = append(run.Annotations, github.Annotation(mark))
			}
		}
		runs = append(runs, run)
	}
	return r.setChecks(ctx, runs)
}

// checkConclusion waits for the whole verdict: a retry may yet turn a failure into a pass.
func checkConclusion(check checks.Check, verdict checks.Verdict) string {
	switch {
	case check.Observed == checks.ObservedPassed && check.Reason == "":
		return github.Success
	case verdict.Outcome == checks.Running:
		return ""
	case check.Observed == checks.ObservedFailed:
		return github.Failure
	case verdict.Outcome == checks.Pass:
		return github.Neutral
	}
	return github.ActionRequired
}

func (r *reconciliation) publishComment(ctx context.Context, verdict checks.Verdict) (err error) {
	body := report.Comment(verdict)
	switch {
	case r.report == nil && len(verdict.Pending) == 0 && !verdict.Exempt && r.record.Group == nil:
		err = r.client.PostComment(ctx, r.live.Number, body)
	case r.report != nil && strings.TrimSpace(r.report.Body) != strings.TrimSpace(body):
		err = r.client.EditComment(ctx, r.report.ID, body)
	}
	// GitHub may store a post only after we have looked for it and posted again.
	for _, comment := range r.own {
		if strings.HasPrefix(comment.Body, report.Marker) {
			err = errors.Join(err, r.client.DeleteComment(ctx, comment.ID))
		}
	}
	return err
}

// tolerate stops trying to write to a conversation that GitHub keeps refusing.
func (r *reconciliation) tolerate(err error) error {
	if status := github.Status(err); (status == http.StatusForbidden || status == http.StatusUnprocessableEntity) && r.record.Failures >= refusalsToGiveUp {
		r.log.Warn("GitHub refuses our comment; the conversation may be locked", "error", err)
		return nil
	}
	return err
}
