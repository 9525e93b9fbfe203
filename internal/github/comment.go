package github

import (
	"context"
	"fmt"

	gh "github.com/google/go-github/v66/github"
)

// A Comment is a comment on a pull request's conversation.
type Comment struct {
	ID     int64
	Author Account
	Body   string
	URL    string
}

func commentOf(c *gh.IssueComment) Comment {
	return Comment{ID: c.GetID(), Author: accountOf(c.GetUser()), Body: c.GetBody(), URL: c.GetHTMLURL()}
}

// Comments lists all of a pull request's comments, oldest first.
func (c *Client) Comments(ctx context.Context, number int) ([]Comment, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.repo.Owner, c.repo.Name, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, fmt.Errorf("list the comments: %w", err)
	}
	comments := make([]Comment, len(listed))
	for i, item := range listed {
		comments[i] = commentOf(item)
	}
	return comments, nil
}

// PostComment adds a comment to a pull request.
func (c *Client) PostComment(ctx context.Context, number int, body string) error {
	if _, _, err := c.api.Issues.CreateComment(ctx, c.repo.Owner, c.repo.Name, number, &gh.IssueComment{Body: &body}); err != nil {
		return fmt.Errorf("post a comment: %w", err)
	}
	return nil
}

// EditComment replaces a comment's text.
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	if _, _, err := c.api.Issues.EditComment(ctx, c.repo.Owner, c.repo.Name, id, &gh.IssueComment{Body: &body}); err != nil {
		return fmt.Errorf("edit comment %d: %w", id, err)
	}
	return nil
}
