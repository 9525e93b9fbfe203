package brief

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// readPolicy looks where the App does. It reports false if the defaults only stand in for the real one.
func (s *state) readPolicy(ctx context.Context) (config.Policy, bool, error) {
	for _, repo := range []string{s.pull.Repo.Name, config.OwnerRepository} {
		file, err := s.pull.Client.DefaultBranchFile(ctx, repo, config.PolicyPath)
		if github.Unavailable(err) {
			return config.DefaultPolicy(), repo == config.OwnerRepository, nil
		}
		if err != nil {
			return config.Policy{}, false, err
		}
		if file != nil {
			policy, broken := gather.ReadPolicy([]byte(file.Content))
			return policy, broken == nil && file.Regular && len(file.Content) == file.Size, nil
		}
	}
	return config.DefaultPolicy(), true, nil
}

// readThread returns the handoffs that the App would count, as they stand now.
func (s *state) readThread(ctx context.Context, policy config.Policy, conversation []github.Comment) ([]checks.Revision, error) {
	var thread []checks.Revision
	permitted := map[int64]bool{s.pull.Description.Author.ID: true}
	for _, text := range append([]github.Comment{s.pull.Description}, conversation...) {
		revision, found := gather.ReadRevision(text.Body)
		// In conversation, "the tests pass" is a remark: a comment must report a check to replace the handoff.
		if !found || text.ID != 0 && revision.Form == comments.FormReport && revision.Handoff != nil && len(revision.Handoff.Verification) == 0 {
			continue
		}
		revision.Sender = checks.Account{ID: text.Author.ID, Login: text.Author.Login}
		if _, asked := permitted[text.Author.ID]; !asked {
			may, err := s.mayHandOff(ctx, policy, text.Author)
			if err != nil {
				return nil, err
			}
			permitted[text.Author.ID] = may
		}
		if !permitted[text.Author.ID] {
			continue
		}
		revision.Place, revision.At, revision.URL, revision.Source = text.ID, text.UpdatedAt.Unix(), text.URL, "the description"
		if text.ID != 0 {
			revision.Source = fmt.Sprintf("a comment by `%s`", text.Author.Login)
		}
		thread = append(thread, revision)
	}
	return thread, nil
}

func (s *state) mayHandOff(ctx context.Context, policy config.Policy, sender github.Account) (bool, error) {
	if checks.IsAgentAccount(policy, checks.Account{ID: sender.ID, Login: sender.Login}) ||
		s.receipt != nil && slices.ContainsFunc(s.receipt.Chain, func(l receipt.Link) bool { return strings.EqualFold(l.Sender, sender.Login) }) {
		return true, nil
	}
	if sender.IsBot() {
		return false, nil
	}
	role, err := s.pull.Client.Role(ctx, sender.Login)
	if github.Unavailable(err) { // GitHub tells only those who can push
		s.unchecked = append(s.unchecked, sender.Login)
		return false, nil
	}
	return role >= github.Writer, err
}
