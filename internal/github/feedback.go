package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v66/github"
)

// A WrittenReview is a review with its text. Its State may be any, such as COMMENTED.
type WrittenReview struct {
	Comment
	State string
	// Commit is the head that the reviewer was looking at.
	Commit string
}

// WrittenReviews lists a pull request's submitted reviews, oldest first.
func (c *Client) WrittenReviews(ctx context.Context, number int) ([]WrittenReview, error) {
	listed, err := c.listReviews(ctx, number)
	listed = slices.DeleteFunc(listed, func(r *gh.PullRequestReview) bool { return r.GetState() == "PENDING" })
	return each(writtenReviewOf)(listed), err
}

func writtenReviewOf(r *gh.PullRequestReview) WrittenReview {
	text := Comment{
		ID:          r.GetID(),
		Author:      accountOf(r.GetUser()),
		Association: r.GetAuthorAssociation(),
		Body:        r.GetBody(),
		URL:         r.GetHTMLURL(),
	}
	return WrittenReview{Comment: text, State: r.GetState(), Commit: r.GetCommitID()}
}

// A ReviewThread is a comment on a pull request's diff, and the replies to it.
type ReviewThread struct {
	// Comments come oldest first. There is at least one.
	Comments []Comment
	// NodeID names the first comment in the GraphQL API.
	NodeID string
	Path   string
	// StartLine and Line are the first and the last line. Both are 0 for a comment on the whole file.
	StartLine, Line int
	// OnOldSide is set if the lines are counted in the file as it was before the pull request.
	OnOldSide bool
	// Outdated is set once the lines have changed. They are then counted in Commit, which the reviewer saw.
	Outdated bool
	Commit   string
	// Hunk is the diff that the reviewer saw. It ends at Line.
	Hunk string
}

// ReviewThreads lists a pull request's, oldest first. ResolvedThreads says which are resolved.
func (c *Client) ReviewThreads(ctx context.Context, number int) ([]ReviewThread, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequestComment, *gh.Response, error) {
		return c.api.PullRequests.ListComments(ctx, c.repo.Owner, c.repo.Name, number,
			&gh.PullRequestListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, fmt.Errorf("list the review comments: %w", err)
	}
	var threads []ReviewThread
	threadOf := map[int64]int{}
	for _, item := range listed {
		first := cmp.Or(item.GetInReplyTo(), item.GetID())
		i, isReply := threadOf[first]
		if !isReply {
			i = len(threads)
			threadOf[first] = i
			threads = append(threads, threadStartedBy(item))
		}
		threads[i].Comments = append(threads[i].Comments, Comment{
			ID:          item.GetID(),
			Author:      accountOf(item.GetUser()),
			Association: item.GetAuthorAssociation(),
			Body:        item.GetBody(),
			URL:         item.GetHTMLURL(),
		})
	}
	return threads, nil
}

func threadStartedBy(c *gh.PullRequestComment) ReviewThread {
	thread := ReviewThread{NodeID: c.GetNodeID(), Path: c.GetPath(), Commit: c.GetOriginalCommitID()}
	if c.GetSubjectType() == "file" {
		return thread
	}
	thread.Hunk = c.GetDiffHunk()
	thread.OnOldSide = c.GetSide() == "LEFT"
	thread.StartLine = c.GetStartLine()
	thread.Line = c.GetLine()
	// GitHub takes the line away from a comment whose code has changed.
	if thread.Line == 0 && c.GetOriginalLine() != 0 {
		thread.Outdated = true
		thread.StartLine = c.GetOriginalStartLine()
		thread.Line = c.GetOriginalLine()
	}
	thread.StartLine = cmp.Or(thread.StartLine, thread.Line)
	return thread
}
