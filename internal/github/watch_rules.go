package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// planLifetime is how long a plan without rules is believed. Unlike an unchanged list, each refusal costs quota.
const planLifetime = time.Hour

// PinnedApps is like the Client's, but it does not take an expired token or a rate limit for the lack of a rule.
func (w *Watcher) PinnedApps(ctx context.Context, repo Repo, branch, check string) ([]int64, error) {
	if at, ok := w.withoutRules.Load(repo.ID); ok && time.Since(at.(time.Time)) < planLifetime {
		return nil, nil
	}
	for _, read := range []func(context.Context, Repo, string, string) ([]Requirement, error){w.rulesets, w.protection} {
		requirements, err := read(ctx, repo, branch, check)
		if Busy(err) || Status(err) == http.StatusUnauthorized {
			return nil, err
		}
		if apps, err := pinnedBy(requirements, err); err != nil || len(apps) > 0 {
			return apps, err
		}
	}
	return nil, nil
}

func (w *Watcher) rulesets(ctx context.Context, repo Repo, branch, check string) ([]Requirement, error) {
	path := fmt.Sprintf("repos/%s/rules/branches/%s?", repo, url.PathEscape(branch))
	rules, err := watchAll(ctx, w, path, func(rules []branchRule) []branchRule { return rules })
	requirements, err := requirementsIn(rules, err, branch, check)
	if errors.Is(err, ErrPlan) {
		w.withoutRules.Store(repo.ID, time.Now())
	}
	return requirements, err
}

func (w *Watcher) protection(ctx context.Context, repo Repo, branch, check string) ([]Requirement, error) {
	reply, err := w.branch(ctx, repo, branch)
	return reply.requirements(err, branch, check)
}

func (w *Watcher) branch(ctx context.Context, repo Repo, name string) (branchReply, error) {
	path := fmt.Sprintf("repos/%s/branches/%s", repo, url.PathEscape(name))
	replies, _, err := watch(ctx, w, path, func(reply branchReply) []branchReply { return []branchReply{reply} })
	if err != nil {
		return branchReply{}, err
	}
	return replies[0], nil
}
