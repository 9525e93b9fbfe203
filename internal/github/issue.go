package github

import (
	"context"
	"fmt"
)

// An Issue is an issue as GitHub has it now.
type Issue struct {
	Title, Body, URL string
	Closed           bool
}

// Issue reads an issue of any repository on the client's GitHub.
func (c *Client) Issue(ctx context.Context, repo Repo, number int) (Issue, error) {
	i, _, err := c.api.Issues.Get(ctx, repo.Owner, repo.Name, number)
	if err != nil {
		return Issue{}, fmt.Errorf("read the issue: %w", err)
	}
	return Issue{Title: i.GetTitle(), Body: i.GetBody(), URL: i.GetHTMLURL(), Closed: i.GetState() == "closed"}, nil
}
