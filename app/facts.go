package app

import (
	"context"
	"fmt"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// readGitHub gathers the policy and the facts that need no git. For a person's pull request they are enough.
func (r *reconciliation) readGitHub(ctx context.Context) error {
	live := r.live
	r.facts = checks.Facts{KnownAgent: r.record.Agent, Heads: r.record.Heads, Pull: checks.Pull{
		RepositoryID: live.Repo.ID, Repositories: []string{live.Repo.String()}, Number: live.Number,
		Author: accountOf(live.Description.Author), Branch: live.Branch, BaseBranch: live.BaseBranch, Head: live.Head,
	}}
	r.record.SawPull = digest.Of(live.Mark())
	if err := r.readPolicy(ctx); err != nil {
		return err
	}
	if err := r.readThread(ctx); err != nil {
		return err
	}
	if !checks.IsAgent(r.policy, r.facts) {
		if err := r.readCommits(ctx); err != nil {
			return err
		}
	}
	r.record.Agent = checks.IsAgent(r.policy, r.facts)
	if live.Fork != nil && checks.Applies(r.policy, r.facts) {
		return r.readFork(ctx)
	}
	return nil
}

// readPolicy reads the default branch, so that no pull request loosens its own rules.
func (r *reconciliation) readPolicy(ctx context.Context) error {
	if r.live.Merged && r.record.Policy != nil {
		r.policy = *r.record.Policy
		return nil
	}
	file, err := r.client.DefaultBranchFile(ctx, r.live.Repo.Name, config.PolicyPath)
	// Most owners have none, and asking is never free. News of any kind, the sweep's too, asks again.
	from, ownerHasNone := store.OwnPolicy, r.record.PolicyFrom == store.DefaultPolicy && len(r.notes) == 0
	if err == nil && file == nil && r.live.Repo.Name != config.OwnerRepository && !ownerHasNone {
		from = store.OwnersPolicy
		file, err = r.client.DefaultBranchFile(ctx, config.OwnerRepository, config.PolicyPath)
	}
	if err != nil {
		return err
	}
	r.policy, r.record.SawPolicy = config.DefaultPolicy(), file.SHA256()
	switch {
	case file == nil:
		from = store.DefaultPolicy
	case !file.Regular:
		r.facts.BrokenPolicy = &checks.BrokenPolicy{Problem: checks.Problem{Cause: "it is not a file"}}
	case file.Content == "" && file.Size > 0:
		r.facts.BrokenPolicy = &checks.BrokenPolicy{Problem: checks.Problem{Cause: fmt.Sprintf("it is %d bytes long, over the limit of 64 KiB", file.Size)}}
	default:
		r.policy, r.facts.BrokenPolicy = gather.ReadPolicy([]byte(file.Content))
	}
	r.policy.Sandbox.Timeout = min(r.policy.Sandbox.Timeout, r.settings.MaxTimeout)
	r.record.Policy, r.record.PolicyFrom = &r.policy, from
	return nil
}

// readCommits asks GitHub where it can, which spares a person's pull request the fetch.
func (r *reconciliation) readCommits(ctx context.Context) error {
	listed, err := r.client.Commits(ctx, r.live.Number)
	if err != nil {
		return err
	}
	if len(listed) >= github.MaxListedCommits {
		return r.readGit(ctx)
	}
	for _, commit := range listed {
		r.facts.Commits = append(r.facts.Commits, checks.Commit(commit))
	}
	return nil
}

// readFork trusts a fork only if its author has write access, and its owner too, who can push to it.
func (r *reconciliation) readFork(ctx context.Context) error {
	fork, logins := r.live.Fork, []string{r.live.Description.Author.Login}
	if fork.ID != 0 {
		r.facts.Pull.Repositories = append(r.facts.Pull.Repositories, fork.String())
	}
	if r.live.ForkOfUser {
		logins = append(logins, fork.Owner)
	}
	for _, login := range logins {
		role, err := r.role(ctx, login)
		if err != nil {
			return err
		}
		r.facts.Pull.Untrusted = r.facts.Pull.Untrusted || role < github.Writer
	}
	return nil
}

func (r *reconciliation) role(ctx context.Context, login string) (github.Role, error) {
	if role, known := r.roles[login]; known {
		return role, nil
	}
	role, err := r.client.Role(ctx, login)
	if err == nil {
		r.roles[login] = role
	}
	return role, err
}
