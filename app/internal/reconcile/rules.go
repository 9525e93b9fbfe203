package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/memo"
	"github.com/handoff-gate/handoff/internal/publish"
)

// ruleLifetime is how long a branch's rules are cached. GitHub sends us no event when they change.
const ruleLifetime = 5 * time.Minute

// BranchRules caches whether each branch requires the gate.
type BranchRules struct {
	cache *memo.Memo[branch, branchRule]
}

// NewBranchRules returns an empty cache.
func NewBranchRules() BranchRules { return BranchRules{memo.New[branch, branchRule](4 << 20)} }

type branch struct {
	store.Repository
	name string
}

type branchRule struct {
	requiresGate bool
	expires      time.Time
}

// isUnenforced reports whether the base branch lets the pull request merge without this App's gate.
func (j *job) isUnenforced(ctx context.Context) bool {
	key := branch{j.pull.Repository, j.pull.BaseBranch}
	for _, note := range slices.Backward(j.notes) {
		if note.Rule != nil && note.Rule.Branch == key.name {
			j.BranchRules.remember(key, note.Rule.RequiresGate)
			return !note.Rule.RequiresGate
		}
	}
	rule, cached := j.BranchRules.cache.Get(key)
	// Whoever has just added the rule expects the next push or handoff to show it.
	askAgain := slices.ContainsFunc(j.notes, func(n store.Note) bool {
		return !rule.requiresGate || n.Recheck != "" || n.Press != nil
	})
	if cached && time.Now().Before(rule.expires) && !askAgain {
		return !rule.requiresGate
	}
	apps, err := j.client.PinnedApps(ctx, key.name, publish.GateName)
	if err != nil {
		// The answer is only used for advice, so it must not hold back a verdict.
		j.log.Warn("could not read the base branch's rules", "error", err)
		return cached && !rule.requiresGate
	}
	requiresGate := slices.Contains(apps, j.GitHub.ID)
	j.BranchRules.remember(key, requiresGate)
	return !requiresGate
}

func (r BranchRules) remember(key branch, requiresGate bool) {
	r.cache.Put(key, branchRule{requiresGate: requiresGate, expires: time.Now().Add(ruleLifetime)}, len(key.name))
}
