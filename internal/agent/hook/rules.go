package hook

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// maxPolicyRead is more than the parser takes, so that its error is the one shown.
const maxPolicyRead = 1 << 20

// rules are what binds an agent in a checkout, as far as that is known without the network.
type rules struct {
	policy config.Policy
	broken *checks.BrokenPolicy
	// all has the policy's rules, and those that the branch's pull request had when it was last read.
	all []receipt.Rule
}

func readRules(ctx context.Context, repo *git.Repo) (r rules, err error) {
	if r.policy, r.broken, err = readPolicy(ctx, repo); err != nil {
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
func readPolicy(ctx context.Context, repo *git.Repo) (config.Policy, *checks.BrokenPolicy, error) {
	text, err := repo.ReadFromDefaultBranch(ctx, config.PolicyPaths(), maxPolicyRead)
	if !errors.Is(err, git.ErrNotFound) {
		policy, broken := gather.ReadPolicy(text)
		return policy, broken, err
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
func KeepRules(ctx context.Context, dir string, pull github.Pull, inForce []receipt.Rule) {
	repo, err := git.Open(ctx, dir)
	if err != nil || !storeOf(repo).has(".") {
		return
	}
	// Another repository's pull request, or a fork's main, may have the name of a branch here.
	has := func(commit string) bool {
		_, err := repo.Resolve(ctx, commit)
		return err == nil
	}
	if has(pull.Head) || (has(pull.Base) && pull.Fork == nil) {
		_ = storeOf(repo).save(threadFile(pull.Branch), inForce) // an agent's sandbox may forbid it
	}
}
