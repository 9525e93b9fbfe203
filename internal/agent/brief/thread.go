package brief

import (
	"context"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// readPolicy reports false if the defaults only stand in for a policy that is invalid or hidden from the user.
func (s *state) readPolicy(ctx context.Context) (policy config.Policy, known bool, err error) {
	file, err := gather.FindPolicy(ctx, s.pull.Client.DefaultBranchFile, s.pull.Repo.Name)
	if github.Unavailable(err) {
		return config.DefaultPolicy(), file.Source == gather.OwnersPolicy, nil
	}
	policy, broken := file.Parse()
	return policy, broken == nil, err
}

// readThread returns the handoffs that the App would count, as they are now.
func (s *state) readThread(ctx context.Context) ([]checks.Revision, error) {
	access := gather.NewUserAccess(s.pull.Client)
	author := gather.Account(s.pull.Description.Author)
	reporting := reporters(s.conversation)
	mayHandOff := func(ctx context.Context, sender checks.Account) (bool, error) {
		if s.receiptLists(sender) {
			return true, nil
		}
		// The App's own comments can read as a handoff.
		if slug, isApp := strings.CutSuffix(sender.Login, "[bot]"); isApp && slices.Contains(reporting, slug) {
			return false, nil
		}
		return access.MayHandOff(ctx, s.policy, author, sender)
	}
	thread := gather.Thread{History: &gather.MemoryHistory{}, MayHandOff: mayHandOff}
	revisions, err := thread.Read(ctx, append([]github.Comment{s.pull.Description}, s.conversation...), nil)
	s.unchecked = access.Hidden
	return s.withoutUnpushed(revisions), err
}

// withoutUnpushed leaves out the replies of Codex that the App has not counted. Without a receipt, all stay.
func (s *state) withoutUnpushed(thread []checks.Revision) (counted []checks.Revision) {
	for _, revision := range thread {
		isThis := func(link receipt.Link) bool { return link.URL == revision.URL }
		if revision.Task == nil || s.receipt == nil || slices.ContainsFunc(s.receipt.Chain, isThis) {
			revision.Task = nil
			counted = append(counted, revision)
		}
	}
	return counted
}

// receiptLists reports whether the App has counted a handoff by this sender.
func (s *state) receiptLists(sender checks.Account) bool {
	isBySender := func(link receipt.Link) bool { return strings.EqualFold(link.Sender, sender.Login) }
	return s.receipt != nil && slices.ContainsFunc(s.receipt.Chain, isBySender)
}
