package app

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
)

// maxOwnComments ends an exchange with a stranger or a bot that answers every reply.
const maxOwnComments = 50

// answerRequests gives each settled request a reaction, or one line on why it did not count.
func (r *reconciliation) answerRequests(ctx context.Context) error {
	for _, q := range r.requests {
		answer, settled := r.record.Answers[q.key]
		if !settled || answer.Given {
			continue
		}
		if answer.Counted && q.comment != nil {
			if err := r.client.Acknowledge(ctx, q.comment.ID); err != nil && github.Status(err) != http.StatusNotFound {
				return err
			}
		}
		if answer.Reply != "" && len(r.own) < maxOwnComments {
			if err := r.postOnce(ctx, "reply "+q.key, report.Line(answer.Reply)); err != nil {
				return err
			}
		}
		answer.Given = true
		r.record.Answers[q.key] = answer
		if err := r.store.Save(ctx, r.record); err != nil {
			return err
		}
	}
	return nil
}

// notify wakes the receiver of a handoff that has been judged, once. It is the only place where we mention anyone.
func (r *reconciliation) notify(ctx context.Context, verdict checks.Verdict) (err error) {
	current := verdict.Current
	if current == nil || current.Handoff.To == "" || verdict.Outcome == checks.Running || verdict.AwaitsPermit {
		return nil
	}
	signal := ""
	for receiver, text := range r.policy.Notify {
		if strings.EqualFold(receiver, strings.TrimPrefix(current.Handoff.To, "@")) {
			signal = max(signal, text)
		}
	}
	key := digest.Of(current.Place, strings.ToLower(current.Handoff.To), current.Handoff.Commit)[:16]
	if signal == "" || slices.Contains(r.record.Notified, key) {
		return nil
	}
	if label, isLabel := strings.CutPrefix(signal, "label:"); isLabel || !strings.ContainsAny(signal[:1], "@/") {
		err = r.client.AddLabel(ctx, r.live.Number, strings.TrimSpace(label))
	} else {
		err = r.postOnce(ctx, "notify "+key, signal+"\n\n"+report.Summons(verdict))
	}
	if err != nil {
		return err
	}
	r.record.Notified = append(r.record.Notified, key)
	return r.store.Save(ctx, r.record)
}

// postOnce marks a comment, so that it is not doubled if GitHub's answer was lost.
func (r *reconciliation) postOnce(ctx context.Context, key, text string) error {
	marker := "<!-- handoff:" + key + " -->"
	if slices.ContainsFunc(r.own, func(c github.Comment) bool { return strings.HasSuffix(strings.TrimSpace(c.Body), marker) }) {
		return nil
	}
	r.own = append(r.own, github.Comment{Body: marker})
	return r.client.PostComment(ctx, r.live.Number, text+" "+marker)
}
