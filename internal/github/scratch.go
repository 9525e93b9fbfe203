package github

// This file has the calls that only `handoff doctor --live` makes, in a scratch repository.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// BranchTip returns a branch's last commit.
func (c *Client) BranchTip(ctx context.Context, branch string) (string, error) {
	var reply branchReply
	if _, err := c.get(ctx, "branches/"+url.PathEscape(branch), &reply); err != nil {
		return "", fmt.Errorf("read the branch %s: %w", branch, err)
	}
	return reply.Commit.SHA, nil
}

// CreateBranch starts a branch at a commit.
func (c *Client) CreateBranch(ctx context.Context, branch, commit string) error {
	ref := &gh.Reference{Ref: gh.String("refs/heads/" + branch), Object: &gh.GitObject{SHA: &commit}}
	if _, _, err := c.api.Git.CreateRef(ctx, c.repo.Owner, c.repo.Name, ref); err != nil {
		return fmt.Errorf("create the branch %s: %w", branch, err)
	}
	return nil
}

// DeleteBranch also succeeds if there is no such branch.
func (c *Client) DeleteBranch(ctx context.Context, branch string) error {
	_, err := c.api.Git.DeleteRef(ctx, c.repo.Owner, c.repo.Name, "heads/"+branch)
	// A rule that forbids the deletion has the same status as a branch that is missing.
	isMissing := Status(err) == http.StatusUnprocessableEntity && strings.Contains(err.Error(), "does not exist")
	if err != nil && !isMissing {
		return fmt.Errorf("delete the branch %s: %w", branch, err)
	}
	return nil
}

// AddFile commits a new file to a branch, and returns the commit.
func (c *Client) AddFile(ctx context.Context, branch, path, content string) (string, error) {
	file := &gh.RepositoryContentFileOptions{
		Message: gh.String("Add " + path),
		Content: []byte(content),
		Branch:  &branch,
	}
	added, _, err := c.api.Repositories.CreateFile(ctx, c.repo.Owner, c.repo.Name, path, file)
	if err != nil {
		return "", fmt.Errorf("commit %s: %w", path, err)
	}
	return added.GetSHA(), nil
}

// OpenPull opens a pull request from one of the repository's own branches.
func (c *Client) OpenPull(ctx context.Context, branch, base, title, body string) (Pull, error) {
	opened, _, err := c.api.PullRequests.Create(ctx, c.repo.Owner, c.repo.Name,
		&gh.NewPullRequest{Head: &branch, Base: &base, Title: &title, Body: &body})
	if err != nil {
		return Pull{}, fmt.Errorf("open a pull request from %s: %w", branch, err)
	}
	return pullOf(opened), nil
}

// ClosePull closes a pull request without merging it.
func (c *Client) ClosePull(ctx context.Context, number int) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.repo.Owner, c.repo.Name, number,
		&gh.PullRequest{State: gh.String("closed")})
	if err != nil {
		return fmt.Errorf("close #%d: %w", number, err)
	}
	return nil
}

// A MergeState is a pull request's mergeable_state.
type MergeState string

// Allows reports whether the pull request can merge. "unstable" means that only an optional check has not passed.
func (s MergeState) Allows() bool { return s == "clean" || s == "unstable" || s == "has_hooks" }

// Blocks reports whether a rule stops the merge. A conflict or a draft says nothing about the rules.
func (s MergeState) Blocks() bool { return s == "blocked" }

// IsKnown is false while GitHub is still working the state out.
func (s MergeState) IsKnown() bool { return s != "" && s != "unknown" }

// MergeState asks whether a pull request can merge, without trying to.
func (c *Client) MergeState(ctx context.Context, number int) (MergeState, error) {
	p, _, err := c.api.PullRequests.Get(ctx, c.repo.Owner, c.repo.Name, number)
	if err != nil {
		return "", fmt.Errorf("read #%d: %w", number, err)
	}
	return MergeState(p.GetMergeableState()), nil
}

// CreateRuleset takes a ruleset as JSON, and returns its id.
func (c *Client) CreateRuleset(ctx context.Context, ruleset string) (int64, error) {
	var created struct{ ID int64 }
	path := fmt.Sprintf("repos/%s/rulesets", c.repo)
	request, err := c.api.NewRequest(http.MethodPost, path, json.RawMessage(ruleset))
	if err == nil {
		_, err = c.api.Do(ctx, request, &created)
	}
	if err != nil {
		return 0, fmt.Errorf("create a ruleset: %w", err)
	}
	return created.ID, nil
}

// RulesetNamed returns a ruleset's id, or 0 if there is none of that name.
func (c *Client) RulesetNamed(ctx context.Context, name string) (int64, error) {
	type ruleset struct {
		ID   int64
		Name string
	}
	all, err := allPages(func(page gh.ListOptions) (listed []ruleset, response *gh.Response, err error) {
		response, err = c.get(ctx, "rulesets"+pageQuery(page), &listed)
		return listed, response, err
	})
	if err != nil {
		return 0, fmt.Errorf("list the rulesets: %w", err)
	}
	for _, listed := range all {
		if listed.Name == name {
			return listed.ID, nil
		}
	}
	return 0, nil
}

// DeleteRuleset deletes one of the repository's own.
func (c *Client) DeleteRuleset(ctx context.Context, id int64) error {
	if _, err := c.api.Repositories.DeleteRuleset(ctx, c.repo.Owner, c.repo.Name, id); err != nil {
		return fmt.Errorf("delete the ruleset %d: %w", id, err)
	}
	return nil
}

// A ReviewKind is what a new review does. None approves.
type ReviewKind string

// The kinds of review.
const (
	OnlyComment    ReviewKind = "COMMENT"
	RequestChanges ReviewKind = "REQUEST_CHANGES"
)

// SubmitReview reviews a pull request's head.
func (c *Client) SubmitReview(ctx context.Context, number int, kind ReviewKind, body string) (Review, error) {
	review, _, err := c.api.PullRequests.CreateReview(ctx, c.repo.Owner, c.repo.Name, number,
		&gh.PullRequestReviewRequest{Event: gh.String(string(kind)), Body: &body})
	if err != nil {
		return Review{}, fmt.Errorf("review #%d: %w", number, err)
	}
	return reviewOf(review), nil
}

// AllReviews is Reviews with those that only comment.
func (c *Client) AllReviews(ctx context.Context, number int) ([]Review, error) {
	listed, err := c.listReviews(ctx, number)
	return each(reviewOf)(listed), err
}

// PressRerun has GitHub send the event of the Re-run button, for one of the App's own check runs.
func (c *Client) PressRerun(ctx context.Context, checkRun int64) error {
	if _, err := c.api.Checks.ReRequestCheckRun(ctx, c.repo.Owner, c.repo.Name, checkRun); err != nil {
		return fmt.Errorf("ask for a re-run: %w", err)
	}
	return nil
}

// ErrNoPayload means that GitHub lists a delivery, but does not show what it sent.
var ErrNoPayload = errors.New("GitHub does not show the delivery's payload")

// DeliveredEvent reads a delivery's payload as the server does.
func (a *App) DeliveredEvent(ctx context.Context, delivery Delivery) (Event, error) {
	var reply struct{ Request struct{ Payload payload } }
	if _, err := a.read(ctx, fmt.Sprint("app/hook/deliveries/", delivery.ID), &reply); err != nil {
		return Event{}, fmt.Errorf("read a delivery: %w", err)
	}
	if reply.Request.Payload.Action == "" && delivery.Action != "" {
		return Event{}, ErrNoPayload
	}
	event := Event{Delivery: delivery.GUID, Name: delivery.Event}
	reply.Request.Payload.describe(&event)
	return event, nil
}
