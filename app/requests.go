package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/github"
)

// maxRequests bounds what is remembered of one pull request's commands, which anyone can post.
const maxRequests = 1000

// A request is a comment's slash commands, or the press of a button.
type request struct {
	key      string
	by       github.Account
	commands []comments.Command
	// comment is nil for a button; covers is what the button's check run showed.
	comment *github.Comment
	covers  store.Covers
}

// readRequests finds the commands that stand in the conversation, and the buttons pressed.
func (r *reconciliation) readRequests(texts []github.Comment) {
	record := r.record
	for _, note := range r.notes {
		if id := note.EditedCommand; id != 0 && !slices.Contains(record.EditedCommands, id) {
			record.EditedCommands = append(record.EditedCommands, id)
		}
		if press := note.Press; press != nil && !slices.ContainsFunc(record.Presses, func(p store.Press) bool { return p.Wake == note.Wake }) {
			press.Wake = note.Wake
			record.Presses = append(record.Presses, *press)
		}
	}
	for _, text := range texts {
		if commands := comments.Commands(text.Body); len(commands) > 0 && text.ID != 0 {
			r.requests = append(r.requests, request{key: fmt.Sprint("comment-", text.ID), by: text.Author, commands: commands, comment: &text})
		}
	}
	for _, press := range record.Presses {
		r.requests = append(r.requests, request{
			key: fmt.Sprint("button-", press.Wake), by: press.By, commands: []comments.Command{{Name: press.Button}}, covers: press.Covers,
		})
	}
}

// edited matters because anyone with write access can edit anyone's comment.
func (r *reconciliation) edited(q request) bool {
	return q.comment != nil && (!q.comment.UpdatedAt.Equal(q.comment.CreatedAt) || slices.Contains(r.record.EditedCommands, q.comment.ID))
}

// applyRequests adds what the settled requests allow to the facts. A comment counts only while it stands unedited.
func (r *reconciliation) applyRequests() {
	r.facts.Approvals, r.facts.Permits = nil, nil
	for _, q := range r.requests {
		answer := r.record.Answers[q.key]
		if r.edited(q) {
			continue
		}
		r.facts.Permits = append(r.facts.Permits, answer.Permits...)
		// Asked again, since an approver may have posted a handoff since.
		if r.refuseSelf(q) == "" {
			r.facts.Approvals = append(r.facts.Approvals, answer.Approvals...)
		}
	}
}

// settleRequests decides, once and for all, each request that the verdict is far enough along for.
// It reports whether the verdict must be decided again.
func (r *reconciliation) settleRequests(ctx context.Context, verdict checks.Verdict) (changed bool, err error) {
	recheck := false
	for _, q := range r.requests {
		if _, settled := r.record.Answers[q.key]; settled || q.awaits(verdict) {
			continue
		}
		var answer store.Answer
		for _, command := range q.commands {
			refusal, err := r.obey(ctx, q, command, verdict, &answer)
			if err != nil {
				return false, err
			}
			answer.Counted = answer.Counted || refusal == ""
			if answer.Reply == "" {
				answer.Reply = refusal
			}
		}
		if !answer.Counted && len(r.record.Answers) >= maxRequests {
			continue
		}
		if r.record.Answers == nil {
			r.record.Answers = map[string]store.Answer{}
		}
		r.record.Answers[q.key] = answer
		changed, recheck = changed || answer.Counted, recheck || answer.Recheck
	}
	if recheck {
		if err := r.startOver(ctx); err != nil {
			return false, err
		}
	}
	return changed, r.store.Save(ctx, r.record)
}

// awaits reports whether a comment speaks of findings that the runs under way may yet produce.
func (q request) awaits(verdict checks.Verdict) bool {
	return q.comment != nil && verdict.Outcome == checks.Running && slices.ContainsFunc(q.commands, func(c comments.Command) bool {
		return c.Name == "override" || c.Name == "approve" && slices.ContainsFunc(idsIn(c), func(id string) bool { return findingOf(verdict, id) == nil })
	})
}
