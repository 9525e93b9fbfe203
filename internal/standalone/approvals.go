package standalone

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

// aboutCode are the findings that a later handoff does not bring, so a review before that handoff has seen them.
var aboutCode = []string{"tests_weakened", "needs_approval"}

// withApprovals decides every command and review afresh. The App decides each once, when it arrives.
func (e *evaluation) withApprovals(ctx context.Context, verdict checks.Verdict) (checks.Verdict, error) {
	if !slices.ContainsFunc(verdict.Findings, checks.Finding.Blocks) {
		return verdict, nil
	}
	var log command.Log
	requests, err := e.answerCommands(ctx, &log, verdict)
	if err != nil {
		return verdict, err
	}
	if command.ReviewsMatter(verdict) {
		if err := e.readReviews(ctx, &log, verdict); err != nil {
			return verdict, err
		}
	}
	facts := &e.evidence.Facts
	facts.Approvals, _ = log.Granted(requests, e.evidence)
	if len(facts.Approvals) == 0 && len(requests)+len(log.Reviews.Standing) > 0 {
		e.noteHiddenRights()
	}
	if e.request.Receipt != nil {
		facts.Approvals = append(facts.Approvals, e.request.Receipt.Approvals...)
	}
	return e.evaluate(ctx)
}

// noteHiddenRights says why an approval may not have counted.
func (e *evaluation) noteHiddenRights() {
	if hidden := e.source.Access.Hidden; len(hidden) > 0 {
		e.notef("GitHub does not show this token the rights of %s, so no approval that rests on them counts.",
			words.Code(strings.Join(hidden, ", ")))
	}
	isTeam := func(approver string) bool { return strings.Contains(approver, "/") }
	if slices.ContainsFunc(e.evidence.Policy.Approvers, isTeam) {
		e.Note("A team under `approvers` has no members for a token that cannot read teams, as a job's cannot. " +
			"List their logins, or use another token.")
	}
}

// answerCommands returns the requests that could lift a finding.
func (e *evaluation) answerCommands(
	ctx context.Context, log *command.Log, verdict checks.Verdict,
) (requests []command.Request, err error) {
	for _, request := range log.Due(log.Requests(e.evidence.Comments), verdict) {
		request.Commands = slices.DeleteFunc(request.Commands, func(c comments.Command) bool {
			return c.Name != command.Approve && c.Name != command.Override
		})
		// A draft is no comment yet, and so gives no command.
		if len(request.Commands) == 0 || request.Comment.ID >= firstDraftID {
			continue
		}
		// An override covers only the findings that stood when it was given.
		if request.Has(command.Override) && e.hasHandoffAfter(request.Comment.CreatedAt, request.Comment.ID) {
			e.notef("The override by %s does not count, because a handoff came after it.", words.Code(request.By.Login))
			continue
		}
		sender, err := e.source.Access.RightsOf(ctx, e.evidence, request.By, true)
		if err != nil {
			return nil, err
		}
		answer := command.Decide(request, sender, e.evidence, verdict)
		if answer.Reply != "" && !answer.ToOutsider {
			e.Note(answer.Reply)
		}
		log.Record(request.Key, answer)
		requests = append(requests, request)
	}
	return requests, nil
}

// hasHandoffAfter goes by the time, and by the place in the conversation, since GitHub's times are in whole seconds.
func (e *evaluation) hasHandoffAfter(at time.Time, place int64) bool {
	return slices.ContainsFunc(e.evidence.Facts.Thread, func(r checks.Revision) bool {
		return r.At > at.Unix() || r.Place > place
	})
}

// readReviews takes a review to cover the findings of the content that it was given for.
func (e *evaluation) readReviews(ctx context.Context, log *command.Log, verdict checks.Verdict) error {
	reviews, err := e.Client.Reviews(ctx, e.request.Pull.Number)
	if err != nil {
		return err
	}
	isCurrent := map[string]bool{}
	for _, review := range reviews {
		if _, known := isCurrent[review.Commit]; !known && review.State == github.Approved {
			if isCurrent[review.Commit], err = e.source.HasSameContent(ctx, e.evidence, review.Commit); err != nil {
				return err
			}
		}
	}
	overtaken, err := e.overtakenInTheirSecond(ctx, reviews)
	if err != nil {
		return err
	}
	seenBy := func(review github.Review) (ids []string) {
		sawHandoffs := !e.hasHandoffAfter(review.At, firstDraftID-1) && !overtaken[review.ID]
		for _, f := range verdict.Findings {
			if f.ReviewLifts && isCurrent[review.Commit] && (sawHandoffs || slices.Contains(aboutCode, f.Code)) {
				ids = append(ids, f.ID)
			}
		}
		return ids
	}
	return log.Reviews.UpdateWith(reviews, seenBy, func(login string) (bool, error) {
		return e.source.Access.MayApprove(ctx, e.evidence.Policy, login)
	})
}

// overtakenInTheirSecond finds the reviews that a handoff followed within one second. Only the timeline shows that.
func (e *evaluation) overtakenInTheirSecond(ctx context.Context, reviews []github.Review) (map[int64]bool, error) {
	thread := e.evidence.Facts.Thread
	isTied := func(review github.Review) bool {
		return slices.ContainsFunc(thread, func(r checks.Revision) bool { return r.Place != 0 && r.At == review.At.Unix() })
	}
	if !slices.ContainsFunc(reviews, isTied) {
		return nil, nil
	}
	timeline, err := e.Client.Timeline(ctx, e.request.Pull.Number)
	if err != nil && github.Status(err) != http.StatusNotFound {
		return nil, err
	}
	overtaken := map[int64]bool{}
	handoffFollows := false
	for _, entry := range slices.Backward(timeline) {
		isThis := func(r checks.Revision) bool { return r.Place == entry.ID }
		switch entry.Event {
		case "commented":
			handoffFollows = handoffFollows || slices.ContainsFunc(thread, isThis)
		case "reviewed":
			overtaken[entry.ID] = handoffFollows
		}
	}
	return overtaken, nil
}
