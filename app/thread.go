package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
)

const longComment = 16 << 10

// readThread stores the revisions that are new, and lists all that were ever seen.
func (r *reconciliation) readThread(ctx context.Context) error {
	texts, err := r.readConversation(ctx)
	if err != nil {
		return err
	}
	r.readRequests(texts)
	live := r.revisionsIn(texts...)
	var seen []store.Revision
	for _, note := range r.notes {
		seen = append(seen, note.Revisions...)
		if note.Edit != nil && !slices.Contains(r.record.Edits, *note.Edit) {
			r.record.Edits = append(r.record.Edits, *note.Edit)
		}
	}
	r.facts.Edits = r.record.Edits
	all, err := r.remember(ctx, append(seen, live...))
	if err != nil {
		return err
	}
	r.record.ThreadReadAt = r.live.Head
	shown := map[int64]string{}
	for _, revision := range live {
		shown[revision.Place] = revision.Digest
	}
	slices.SortStableFunc(all, func(a, b store.Revision) int { return cmp.Or(cmp.Compare(a.Place, b.Place), cmp.Compare(a.At, b.At)) })
	for _, stored := range all {
		stored.Withdrawn = shown[stored.Place] != stored.Digest
		r.facts.Thread = append(r.facts.Thread, stored.Revision)
	}
	return nil
}

// readConversation returns the description and everyone else's comments, and finds our own.
func (r *reconciliation) readConversation(ctx context.Context) ([]github.Comment, error) {
	self, err := r.github.Login(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := r.client.Comments(ctx, r.live.Number)
	if err != nil {
		return nil, err
	}
	texts := []github.Comment{r.live.Description}
	var marks []github.Mark
	for _, comment := range listed {
		if comment.Author.Login != self {
			marks = append(marks, comment.Mark())
		}
		switch {
		case comment.Author.Login != self:
			// A long text is slow to read, so first ask whether it would count.
			if len(comment.Body) > longComment {
				if permitted, err := r.mayHandOff(ctx, accountOf(comment.Author)); err != nil {
					return nil, err
				} else if !permitted {
					continue
				}
			}
			texts = append(texts, comment)
		case r.report == nil && strings.HasPrefix(comment.Body, report.Marker):
			r.report = &comment
		default:
			r.own = append(r.own, comment)
		}
	}
	r.record.SawComments = digest.Of(marks)
	return texts, nil
}

// remember stores the revisions that are new and from permitted senders, and returns all that are stored.
func (r *reconciliation) remember(ctx context.Context, seen []store.Revision) ([]store.Revision, error) {
	all, err := r.store.Revisions(ctx, r.record.Key)
	if err != nil {
		return nil, err
	}
	stored := len(all)
	for _, revision := range seen {
		known := slices.ContainsFunc(all, func(s store.Revision) bool { return s.Place == revision.Place && s.Digest == revision.Digest })
		if known || len(all) > gather.MaxRevisions {
			continue
		}
		permitted, err := r.mayHandOff(ctx, revision.Sender)
		if err != nil {
			return nil, err
		}
		if permitted {
			revision.Head, revision.Follows = r.live.Head, r.record.ThreadReadAt
			all = append(all, revision)
		}
	}
	return all, r.store.AddRevisions(ctx, r.record.Key, all[stored:])
}

func (r *reconciliation) mayHandOff(ctx context.Context, sender checks.Account) (bool, error) {
	if sender.ID == r.live.Description.Author.ID || checks.IsAgentAccount(r.policy, sender) {
		return true, nil
	}
	role, err := r.role(ctx, sender.Login)
	return role >= github.Writer, err
}

// threadDigest changes when a handoff is posted, edited or deleted.
func (r *reconciliation) threadDigest() string {
	withdrawn := make([]bool, len(r.facts.Thread))
	for i, revision := range r.facts.Thread {
		withdrawn[i] = revision.Withdrawn
	}
	return digest.Of(withdrawn)
}

// revisionsIn reads the handoffs in a description and comments, whoever wrote them.
func (s *Server) revisionsIn(texts ...github.Comment) []store.Revision {
	var revisions []store.Revision
	for _, text := range texts {
		read := s.readText(text.Body)
		// In conversation, "the tests pass" is a remark: a comment must report a check to replace the handoff.
		if read == nil || text.ID != 0 && read.Form == comments.FormReport && read.Handoff != nil && len(read.Handoff.Verification) == 0 {
			continue
		}
		revision := *read
		revision.Sender, revision.URL, revision.Source = accountOf(text.Author), text.URL, "the description"
		revision.Place, revision.At = text.ID, text.UpdatedAt.Unix()
		if text.ID != 0 {
			revision.Source = fmt.Sprintf("a comment by `%s`", text.Author.Login)
		}
		revisions = append(revisions, revision)
	}
	return revisions
}

// readText returns the handoff in a text, or nil. Every look reads the whole conversation, so it remembers.
func (s *Server) readText(text string) *store.Revision {
	key := sha256.Sum256([]byte(text))
	read, known := s.handoffs.Get(key)
	if !known {
		size := 0
		if revision, found := gather.ReadRevision(text); found {
			read, size = &store.Revision{Digest: digest.Of(revision), Revision: revision}, 2*len(text)+1024
		}
		s.handoffs.Put(key, read, size)
	}
	return read
}
