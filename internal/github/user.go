package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v66/github"
)

// NewUserClient returns a client that acts as the token's owner or, with no token, as nobody.
// FetchToken, ForgetTokens and ForeignRuns are the App's alone.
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
