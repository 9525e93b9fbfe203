package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// A Comment is a comment on a pull request's conversation.
type Comment struct {
	ID        int64     `json:"id"`
	Author    Account   `json:"author"`
	Body      string    `json:"body"`
	URL       string    `json:"url"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// Association is how GitHub relates the author to the repository, such as OWNER. It is no permission.
	Association string `json:"-"`

	// markOfDropped is set once the body has been dropped.
	markOfDropped Mark
}

// WithoutBody drops the body, and keeps the Mark that it gave.
func (c Comment) WithoutBody() Comment {
	c.markOfDropped = c.Mark()
	c.Body = ""
	return c
}

// LacksBody reports whether it comes from WithoutBody.
func (c Comment) LacksBody() bool { return c.markOfDropped != Mark{} }

// IsDescription reports whether the text is the pull request's own description.
func (c Comment) IsDescription() bool { return c.ID == 0 }

func commentOf(c *gh.IssueComment) Comment {
	return Comment{ID: c.GetID(), Author: accountOf(c.GetUser()), Body: c.GetBody(), URL: c.GetHTMLURL(),
		CreatedAt: c.GetCreatedAt().Time, UpdatedAt: c.GetUpdatedAt().Time, Association: c.GetAuthorAssociation()}
}

// Comments lists all of a pull request's comments, oldest first.
func (c *Client) Comments(ctx context.Context, number int) ([]Comment, error) {
	comments, _, err := c.CommentsSince(ctx, number, time.Time{})
	return comments, err
}

// CommentsSince lists those that were written or edited since a time, or all for the zero time.
// It also returns when the list began by GitHub's clock, which is zero if GitHub does not say.
func (c *Client) CommentsSince(
	ctx context.Context, number int, since time.Time,
) (comments []Comment, listedAt time.Time, err error) {
	var options gh.IssueListCommentsOptions
	if !since.IsZero() {
		options.Since = new(since.UTC())
	}
	comments, err = allPages(func(page gh.ListOptions) ([]Comment, *gh.Response, error) {
		options.ListOptions = page
		listed, response, err := c.api.Issues.ListComments(ctx, c.repo.Owner, c.repo.Name, number, &options)
		if err == nil && listedAt.IsZero() {
			listedAt, _ = http.ParseTime(response.Header.Get("Date"))
		}
		return each(commentOf)(listed), response, err
	})
	if err != nil {
		return nil, listedAt, fmt.Errorf("list the comments: %w", err)
	}
	return comments, listedAt, nil
}

// CreateComment adds a comment to a pull request.
func (c *Client) CreateComment(ctx context.Context, number int, body string) (Comment, error) {
	created, _, err := c.api.Issues.CreateComment(ctx, c.repo.Owner, c.repo.Name, number, &gh.IssueComment{Body: &body})
	if err != nil {
		return Comment{}, fmt.Errorf("post a comment: %w", err)
	}
	return commentOf(created), nil
}

// EditComment replaces a comment's text.
func (c *Client) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := c.api.Issues.EditComment(ctx, c.repo.Owner, c.repo.Name, id, &gh.IssueComment{Body: &body})
	if err != nil {
		return fmt.Errorf("edit comment %d: %w", id, err)
	}
	return nil
}

// DeleteComment removes a comment, if it is still there.
func (c *Client) DeleteComment(ctx context.Context, id int64) error {
	_, err := c.api.Issues.DeleteComment(ctx, c.repo.Owner, c.repo.Name, id)
	if err != nil && Status(err) != http.StatusNotFound {
		return fmt.Errorf("delete comment %d: %w", id, err)
	}
	return nil
}

// AddThumbsUp reacts to a comment. Doing so twice leaves one.
func (c *Client) AddThumbsUp(ctx context.Context, id int64) error {
	if _, _, err := c.api.Reactions.CreateIssueCommentReaction(ctx, c.repo.Owner, c.repo.Name, id, "+1"); err != nil {
		return fmt.Errorf("react to comment %d: %w", id, err)
	}
	return nil
}

// AddLabel labels a pull request.
func (c *Client) AddLabel(ctx context.Context, number int, label string) error {
	// go-github sends a bare list, which GitHub's schema no longer describes.
	path := fmt.Sprintf("repos/%s/issues/%d/labels", c.repo, number)
	request, err := c.api.NewRequest(http.MethodPost, path, map[string][]string{"labels": {label}})
	if err == nil {
		_, err = c.api.Do(ctx, request, nil)
	}
	if err != nil {
		return fmt.Errorf("add the label %q: %w", label, err)
	}
	return nil
}

// RemoveLabel takes a label off a pull request, if it is still there.
func (c *Client) RemoveLabel(ctx context.Context, number int, label string) error {
	// go-github puts the name into the path as it is.
	_, err := c.api.Issues.RemoveLabelForIssue(ctx, c.repo.Owner, c.repo.Name, number, url.PathEscape(label))
	if err != nil && Status(err) != http.StatusNotFound {
		return fmt.Errorf("remove the label %q: %w", label, err)
	}
	return nil
}
