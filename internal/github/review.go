package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// The states of a review that gives or takes back an opinion. A dismissed review no longer shows which it gave.
const (
	Approved         = "APPROVED"
	ChangesRequested = "CHANGES_REQUESTED"
	Dismissed        = "DISMISSED"
)

// A Review is an ordinary review of a pull request.
type Review struct {
	ID    int64
	By    Account
	State string
	// Commit is the head that the reviewer was looking at.
	Commit string
	// At is left out of the hash by which the sweep compares reviews.
	At time.Time `json:"-"`
}

// isOpinion takes a state in either case: webhooks write it in lower case.
func isOpinion(state string) bool {
	return slices.Contains([]string{Approved, ChangesRequested, Dismissed}, strings.ToUpper(state))
}

func reviewOf(r *gh.PullRequestReview) Review {
	return Review{
		ID: r.GetID(), By: accountOf(r.GetUser()), State: r.GetState(), Commit: r.GetCommitID(), At: r.GetSubmittedAt().Time,
	}
}

func onlyOpinions(reviews []Review) []Review {
	return slices.DeleteFunc(reviews, func(r Review) bool { return !isOpinion(r.State) })
}

// Reviews lists a pull request's, oldest first, without those that only comment.
func (c *Client) Reviews(ctx context.Context, number int) ([]Review, error) {
	listed, err := c.listReviews(ctx, number)
	if err != nil {
		return nil, err
	}
	return onlyOpinions(each(reviewOf)(listed)), nil
}

func (c *Client) listReviews(ctx context.Context, number int) ([]*gh.PullRequestReview, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return c.api.PullRequests.ListReviews(ctx, c.repo.Owner, c.repo.Name, number, &page)
	})
	if err != nil {
		return nil, fmt.Errorf("list the reviews: %w", err)
	}
	return listed, nil
}

// Reviews is like the Client's.
func (w *Watcher) Reviews(ctx context.Context, repo Repo, number int) ([]Review, error) {
	listed, err := watchAll(ctx, w, fmt.Sprintf("repos/%s/pulls/%d/reviews?", repo, number), each(reviewOf))
	return onlyOpinions(listed), err
}
