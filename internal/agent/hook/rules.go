package hook

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// rules are what binds an agent in a checkout, as far as that is known without the network.
type rules struct {
	// base is the default branch. It is zero if the checkout has none.
	base   git.Ref
	policy config.Policy
	broken *checks.BrokenPolicy
	// all has the policy's rules, and those that the branch's pull request had when it was last read.
	all []receipt.Rule
}

func readRules(ctx context.Context, repo *git.Repo) (r rules, err error) {
	branches, err := repo.DefaultBranches(ctx)
	if err != nil {
		return r, err
	}
	if len(branches) > 0 {
		r.base = branches[0]
	}
	if r.policy, r.broken, err = readPolicy(ctx, repo, branches); err != nil {
		return r, err
	}
	for _, text := range r.policy.Forbidden {
		r.all = append(r.all, receipt.Rule{Kind: "forbidden", Action: text, Source: "the policy"})
	}
	for _, text := range r.policy.NeedsApproval {
		r.all = append(r.all, receipt.Rule{Kind: "needs approval", Action: text, Source: "the policy"})
	}
	if s := storeOf(repo); s.has(threadsFolder) {
		for _, rule := range load[[]receipt.Rule](s, threadFile(repo.Branch(ctx))) {
			if !slices.Contains(r.all, rule) {
				r.all = append(r.all, rule)
			}
		}
	}
	return r, nil
}

// readPolicy takes the default branch's, which the agent's work cannot loosen.
// A first policy counts as soon as it is written, since it can only add rules.
func readPolicy(ctx context.Context, repo *git.Repo, branches []git.Ref) (config.Policy, *checks.BrokenPolicy, error) {
	for _, branch := range branches {
		if file, err := gather.PolicyAt(ctx, repo, branch.Commit); file.File != nil || err != nil {
			policy, broken := file.Parse()
			return policy, broken, err
		}
	}
	for _, path := range config.PolicyPaths() {
		if text, err := os.ReadFile(filepath.Join(repo.Root(), path)); err == nil {
			policy, broken := gather.ReadPolicy(text)
			return policy, broken, nil
		}
	}
	return config.DefaultPolicy(), nil, nil
}

// KeepRules has the hooks enforce a pull request's rules on its branch. It does nothing where no hook has run.
func KeepRules(ctx context.Context, dir, branch string, inForce []receipt.Rule) {
	if repo, err := git.Open(ctx, dir); err == nil && storeOf(repo).has(".") {
		_ = storeOf(repo).save(threadFile(branch), inForce) // an agent's sandbox may forbid it
	}
}
