package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { id url } } }
      }
    }
  }
}`

type threadsPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []struct {
		IsResolved bool
		Comments   struct{ Nodes []struct{ ID, URL string } }
	}
}

// Resolutions say which review threads are resolved. The keys are the node id and the URL of a thread's first comment.
type Resolutions map[string]bool

// Of reports whether a thread is resolved, and whether GitHub said so either way.
func (r Resolutions) Of(thread ReviewThread) (resolved, known bool) {
	for _, key := range []string{thread.NodeID, thread.Comments[0].URL} {
		if resolved, known = r[key]; known && key != "" {
			return resolved, true
		}
	}
	return false, false
}

// ResolvedThreads asks the GraphQL API, since REST does not say what is resolved. It needs a token.
func (c *Client) ResolvedThreads(ctx context.Context, number int) (Resolutions, error) {
	resolutions := Resolutions{}
	variables := map[string]any{"owner": c.repo.Owner, "name": c.repo.Name, "number": number}
	for {
		page, err := c.queryThreads(ctx, variables)
		if err != nil {
			return nil, fmt.Errorf("ask which review threads are resolved: %w", err)
		}
		for _, thread := range page.Nodes {
			for _, first := range thread.Comments.Nodes {
				resolutions[first.ID] = thread.IsResolved
				resolutions[first.URL] = thread.IsResolved
			}
		}
		if !page.PageInfo.HasNextPage || page.PageInfo.EndCursor == variables["after"] {
			return resolutions, nil
		}
		variables["after"] = page.PageInfo.EndCursor
	}
}

func (c *Client) queryThreads(ctx context.Context, variables map[string]any) (threadsPage, error) {
	// Enterprise Server has /api/graphql beside /api/v3. The other hosts have /graphql.
	path := "graphql"
	if strings.HasSuffix(c.api.BaseURL.Path, "/api/v3/") {
		path = "../graphql"
	}
	request, err := c.api.NewRequest(http.MethodPost, path, map[string]any{"query": threadsQuery, "variables": variables})
	if err != nil {
		return threadsPage{}, err
	}
	var answer struct {
		Data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads threadsPage }
			}
		}
		Errors []struct{ Message string }
	}
	if _, err := c.api.Do(ctx, request, &answer); err != nil {
		return threadsPage{}, err
	}
	// A query that fails still has the status 200.
	if len(answer.Errors) > 0 {
		return threadsPage{}, errors.New(answer.Errors[0].Message)
	}
	return answer.Data.Repository.PullRequest.ReviewThreads, nil
}
