package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v66/github"
)

// NewUserClient returns a client that acts as the token's owner or, with no token, as nobody.
// FetchToken and ForgetTokens are the App's alone.
func NewUserClient(apiURL, token string, repo Repo) (*Client, error) {
	root, err := url.Parse(apiURL + "/")
	if err != nil {
		return nil, err
	}
	api := gh.NewClient(&http.Client{Transport: userTransport{root, token}, Timeout: requestTimeout})
	api.BaseURL = root
	return &Client{repo: repo, api: api}, nil
}

// userTransport stays on one host. go-github's own would carry the token along any redirect.
type userTransport struct {
	root  *url.URL
	token string
}

func (t userTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != t.root.Scheme || r.URL.Host != t.root.Host {
		return nil, fmt.Errorf("%s redirected to another address, which is not followed", t.root.Host)
	}
	if t.token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+t.token)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Unavailable reports whether GitHub said that this caller, plan or version does not have what was asked for.
func Unavailable(err error) bool {
	return slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
		http.StatusNotImplemented}, Status(err))
}

// Busy reports whether GitHub failed, or refused for a rate limit. The same request may work later.
func Busy(err error) bool {
	_, isPrimary := errors.AsType[*gh.RateLimitError](err)
	_, isSecondary := errors.AsType[*gh.AbuseRateLimitError](err)
	status := Status(err)
	failed := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	return isPrimary || isSecondary || failed || status == http.StatusTooManyRequests
}

// Unreachable reports whether no whole answer came.
func Unreachable(err error) bool {
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || errors.Is(err, io.ErrUnexpectedEOF)
}

// FullSHA expands the start of a commit's name, which git cannot fetch by.
func (c *Client) FullSHA(ctx context.Context, short string) (string, error) {
	commit, _, err := c.api.Repositories.GetCommit(ctx, c.repo.Owner, c.repo.Name, short, &gh.ListOptions{PerPage: 1})
	if err != nil {
		return "", fmt.Errorf("read the commit %s: %w", short, err)
	}
	return commit.GetSHA(), nil
}

// RecentlyMerged lists the merged ones among the closed pull requests that were last updated, up to some pages.
func (c *Client) RecentlyMerged(ctx context.Context, pages int) ([]Pull, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		pulls, response, err := c.api.PullRequests.List(ctx, c.repo.Owner, c.repo.Name,
			&gh.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc", ListOptions: page})
		if err == nil && response.NextPage > pages {
			response.NextPage = 0
		}
		return pulls, response, err
	})
	if err != nil {
		return nil, fmt.Errorf("list the pull requests: %w", err)
	}
	return slices.DeleteFunc(each(pullOf)(listed), func(p Pull) bool { return p.MergedAt.IsZero() }), nil
}

// OpenPullsFrom lists the numbers of the open pull requests from an owner's branch.
func (c *Client) OpenPullsFrom(ctx context.Context, owner, branch string) ([]int, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.List(ctx, c.repo.Owner, c.repo.Name, &gh.PullRequestListOptions{
			State:       "open",
			Head:        owner + ":" + branch,
			ListOptions: page,
		})
	})
	if err != nil {
		return nil, fmt.Errorf("list the pull requests: %w", err)
	}
	var numbers []int
	for _, p := range listed {
		// GitHub ignores a filter that it cannot use.
		if p.GetHead().GetRef() == branch {
			numbers = append(numbers, p.GetNumber())
		}
	}
	return numbers, nil
}
