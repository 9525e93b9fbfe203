package fakehub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// ReviewComment is a comment on the diff. One that replies to none starts a thread.
type ReviewComment struct {
	Author *User
	// Association is the author's, such as MEMBER. The default is NONE.
	Association string
	Body        string
	ReplyTo     int64

	Path string
	// Line is 0 for a comment on the whole file, and StartLine for one on a single line.
	StartLine, Line    int
	Hunk               string
	Outdated, Resolved bool

	id     int64
	commit string
}

// AddReviewComment comments on the head's diff, and returns the comment's id. It sends no webhook.
func (p *Pull) AddReviewComment(c ReviewComment) int64 {
	defer p.repo.hub.lockToWrite()()
	c.id = p.repo.hub.newID()
	c.commit = p.head
	p.reviewComments = append(p.reviewComments, &c)
	return c.id
}

func (p *Pull) listReviewComments(c *call) reply {
	return ok(each(page(c, p.reviewComments), p.reviewCommentJSON))
}

func (p *Pull) reviewCommentJSON(c *ReviewComment) object {
	url := fmt.Sprintf("%s/pulls/comments/%d", p.repo.apiURL(), c.id)
	o := object{
		"id": c.id, "node_id": nodeID("PRRC", c.id), "pull_request_review_id": nil, "body": c.Body,
		"user": c.Author.json(), "author_association": cmp.Or(c.Association, "NONE"),
		"path": c.Path, "diff_hunk": c.Hunk, "commit_id": p.head, "original_commit_id": c.commit,
		"side": "RIGHT", "subject_type": "line",
		"url": url, "html_url": p.reviewCommentURL(c), "pull_request_url": p.apiURL(),
		"_links": fill(object{}, object{"href": url}, "self html pull_request"),
	}
	for name, line := range map[string]int{"line": c.Line, "start_line": c.StartLine} {
		if line != 0 {
			o["original_"+name] = line
		}
		if line != 0 && !c.Outdated {
			o[name] = line
		}
	}
	if c.ReplyTo != 0 {
		o["in_reply_to_id"] = c.ReplyTo
	} else if c.Line == 0 {
		o["subject_type"] = "file"
	}
	return fill(o, timestamp(p.updated), "created_at updated_at")
}

func (p *Pull) reviewCommentURL(c *ReviewComment) string {
	return fmt.Sprintf("%s#discussion_r%d", p.htmlURL(), c.id)
}

// queryReviewThreads is the only GraphQL query that the stand-in answers.
func (h *Hub) queryReviewThreads(c *call) reply {
	var ask struct {
		Query     string
		Variables struct {
			Owner, Name, After string
			Number             int
		}
	}
	if err := json.Unmarshal(c.body, &ask); err != nil || !strings.Contains(ask.Query, "reviewThreads") {
		return refuse(http.StatusNotImplemented, "The stand-in does not have this query")
	}
	if c.user == nil && c.token == nil {
		return refuse(http.StatusUnauthorized, "Requires authentication")
	}
	_, secret, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	asked := ask.Variables
	repo, _ := h.authorize(secret, asked.Owner+"/"+asked.Name, "pull_requests=read")
	if repo == nil || asked.Number < 1 || asked.Number > len(repo.pulls) {
		return ok(object{"data": nil, "errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve it"}}})
	}
	from, _ := strconv.Atoi(asked.After) // the first page has no cursor
	pull := object{"reviewThreads": repo.pulls[asked.Number-1].threadsFrom(from)}
	return ok(object{"data": object{"repository": object{"pullRequest": pull}}})
}

func (p *Pull) threadsFrom(from int) object {
	const pageSize = 100
	threads := filter(p.reviewComments, func(c *ReviewComment) bool { return c.ReplyTo == 0 })
	end := min(from+pageSize, len(threads))
	nodes := each(threads[min(from, end):end], func(c *ReviewComment) object {
		first := object{"id": nodeID("PRRC", c.id), "url": p.reviewCommentURL(c)}
		return object{"isResolved": c.Resolved, "comments": object{"nodes": []object{first}}}
	})
	return object{"nodes": nodes, "pageInfo": object{"hasNextPage": end < len(threads), "endCursor": strconv.Itoa(end)}}
}
