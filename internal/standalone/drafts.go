package standalone

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

// firstDraftID puts the drafts after any real comment.
const firstDraftID = math.MaxInt64 - gather.MaxRevisions

func (e *evaluation) addDrafts(ctx context.Context) error {
	drafts := e.request.Drafts
	if len(drafts) == 0 {
		return nil
	}
	if len(drafts) > gather.MaxRevisions {
		return fmt.Errorf("at most %d handoffs are judged", gather.MaxRevisions)
	}
	sender, err := e.draftSender(ctx)
	now := time.Now()
	for i, draft := range drafts {
		e.source.Unposted = append(e.source.Unposted, github.Comment{
			ID: firstDraftID + int64(i), Author: sender, Body: draft.Body, CreatedAt: now, UpdatedAt: now,
		})
	}
	return err
}

// draftSender is the token's owner. The author stands in for one who could not post a handoff.
func (e *evaluation) draftSender(ctx context.Context) (github.Account, error) {
	author := e.request.Pull.Description.Author
	self, err := e.Client.Self(ctx)
	if github.Unavailable(err) || self.ID == author.ID {
		return author, nil
	}
	if err != nil {
		return author, err
	}
	if role, err := e.source.Access.Role(ctx, self.Login); role >= github.Writer || err != nil {
		return self, err
	}
	e.notef("A handoff by %s would not count here, so the files are judged as %s's.",
		words.Code(self.Login), words.Code(author.Login))
	return author, nil
}

// nameDrafts has the findings call each draft by its name.
func (e *evaluation) nameDrafts() {
	thread := e.evidence.Facts.Thread
	for i, draft := range e.request.Drafts {
		at := slices.IndexFunc(thread, func(r checks.Revision) bool { return r.Place == firstDraftID+int64(i) })
		if at >= 0 {
			thread[at].Source = draft.Name
		} else {
			e.notef("Posting %s would change nothing: as a comment, it holds no handoff.", words.Code(draft.Name))
		}
	}
}
