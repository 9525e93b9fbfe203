package sweep

import (
	"context"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
)

// baseRules asks once for each base branch of a repository whether it requires the gate.
// GitHub sends us no event when that changes.
type baseRules struct {
	comparer
	repo github.Repo
	// known holds nil for a branch whose rules could not be read.
	known map[string]*store.BranchRule
}

// news returns the rule of a pull request's base, if its page or its gate says otherwise.
func (b baseRules) news(ctx context.Context, record store.ActivePull) *store.BranchRule {
	rule, asked := b.known[record.BaseBranch]
	if !asked {
		rule = b.read(ctx, record.BaseBranch)
		b.known[record.BaseBranch] = rule
	}
	// The first release kept it only in the gate's text.
	warns := record.Unenforced || record.Gate.WarnsUnenforced()
	if rule == nil || rule.RequiresGate != warns {
		return nil
	}
	return rule
}

func (b baseRules) read(ctx context.Context, branch string) *store.BranchRule {
	apps, err := b.watcher.PinnedApps(ctx, b.repo, branch, publish.GateName)
	if err != nil {
		b.log.Warn("could not read the base branch's rules", "repository", b.repo.String(), "error", err)
		return nil
	}
	return &store.BranchRule{Branch: branch, RequiresGate: slices.Contains(apps, b.github.ID)}
}
