package web

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/app/internal/listing"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// approverLifetime is how long it is remembered whether someone may approve.
const approverLifetime = time.Minute

type approverKey struct {
	store.Repository
	login, approvers string
}

type approverAnswer struct {
	may     bool
	expires time.Time
}

// waiting returns a page of what the visitor can approve, oldest first, and counts it all.
func (h *homeVisit) waiting(ctx context.Context, page int) (_ []row, count int, err error) {
	waitLists, err := h.DB.Listings.WaitLists(ctx)
	if err != nil {
		return nil, 0, err
	}
	end := page * listing.PageSize
	oldest := make([][]row, len(waitLists))
	err = askAboutEach(waitLists, func(i int, waitList store.WaitList) error {
		repo, readable := h.readable(ctx, waitList.KnownRepository)
		if !readable || !h.mayApprove(ctx, repo, waitList) {
			return nil
		}
		listings, err := h.DB.Listings.Oldest(ctx, waitList, end)
		oldest[i] = rowsOf(repo.String(), listings)
		return err
	})
	all := []row{}
	for i, rows := range oldest {
		if len(rows) > 0 {
			all = append(all, rows...)
			count += waitLists[i].Count
		}
	}
	slices.SortStableFunc(all, func(a, b row) int { return a.WaitingSince.Compare(b.WaitingSince) })
	return all[min(end-listing.PageSize, len(all)):min(end, len(all))], count, err
}

// mayApprove asks as the gate does when someone approves.
func (h *homeVisit) mayApprove(ctx context.Context, repo github.Repo, waitList store.WaitList) bool {
	key := approverKey{waitList.Repository, h.visitor.Login, strings.Join(waitList.Approvers, " ")}
	if known, ok := h.approvers.Get(key); ok && time.Now().Before(known.expires) {
		return known.may
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	access := gather.NewAccess(h.GitHub.Repository(waitList.Installation, repo))
	may, err := access.MayApprove(ctx, config.Policy{Approvers: waitList.Approvers}, key.login)
	h.noteFailure(repo, err)
	if err == nil {
		h.approvers.Put(key, approverAnswer{may, time.Now().Add(approverLifetime)}, len(key.login)+len(key.approvers))
	}
	return may
}
