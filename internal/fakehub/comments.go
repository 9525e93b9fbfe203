package fakehub

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Comment is a comment on a pull request's conversation.
type Comment struct {
	ID        int64
	Author    *User
	Body      string
	ByApp     bool
	Edits     int
	Reactions []string // the App's

	pull             *Pull
	created, updated time.Time
}

// Comments returns the conversation, oldest first.
func (p *Pull) Comments() []Comment {
	defer p.repo.hub.lockToRead()()
	comments := make([]Comment, len(p.comments))
	for i, c := range p.comments {
		comments[i] = *c
	}
	return comments
}

// AddComment posts a comment and returns its id.
func (p *Pull) AddComment(by *User, body string) int64 {
	defer p.repo.hub.lockToWrite()()
	return p.addComment(by, body).ID
}

// EditComment replaces a comment's text. As on GitHub, the editor need not be its author.
func (p *Pull) EditComment(by *User, id int64, body string) error {
	defer p.repo.hub.lockToWrite()()
	c := p.repo.comments[id]
	if c == nil {
		return fmt.Errorf("edit comment %d: not found", id)
	}
	c.edit(by, body)
	return nil
}

// DeleteComment removes a comment.
func (p *Pull) DeleteComment(by *User, id int64) error {
	defer p.repo.hub.lockToWrite()()
	c := p.repo.comments[id]
	if c == nil {
		return fmt.Errorf("delete comment %d: not found", id)
	}
	c.remove(by)
	return nil
}

func (p *Pull) addComment(by *User, body string) *Comment {
	h := p.repo.hub
	now := h.now()
	c := &Comment{ID: h.newID(), Author: by, Body: body, ByApp: by == h.bot, pull: p, created: now, updated: now}
	p.repo.comments[c.ID] = c
	p.comments = append(p.comments, c)
	p.updated = now
	entry := c.json()
	entry["event"] = "commented"
	entry["actor"] = by.json()
	p.timeline = append(p.timeline, entry)
	c.emit(by, object{"action": "created"})
	return c
}

func (c *Comment) edit(by *User, body string) {
	changes := object{"body": object{"from": c.Body}}
	c.Body = body
	c.updated = c.pull.repo.hub.now()
	if earliest := c.created.Add(time.Second); c.updated.Before(earliest) {
		c.updated = earliest // timestamps have whole seconds, and an edit must show in them
	}
	c.Edits++
	c.emit(by, object{"action": "edited", "changes": changes})
}

func (c *Comment) remove(by *User) {
	delete(c.pull.repo.comments, c.ID)
	c.pull.comments = slices.DeleteFunc(c.pull.comments, func(other *Comment) bool { return other == c })
	c.emit(by, object{"action": "deleted"})
}

func (c *Comment) emit(by *User, payload object) {
	p := c.pull
	payload["comment"] = c.json()
	payload["issue"] = object{
		"id": p.id, "number": p.Number, "state": p.state(), "title": p.title, "body": nullable(p.body),
		"user": p.author.json(), "url": p.issueURL(), "html_url": p.htmlURL(),
		"pull_request": object{"url": p.apiURL(), "html_url": p.htmlURL()},
	}
	p.repo.emit("issue_comment", by, payload)
}

func (p *Pull) listComments(c *call) reply {
	since, _ := time.Parse(time.RFC3339, c.query("since")) // without one it is before every comment
	listed := slices.DeleteFunc(slices.Clone(p.comments), func(c *Comment) bool { return c.updated.Before(since) })
	return ok(each(page(c, listed), (*Comment).json))
}

func (p *Pull) createComment(c *call) reply {
	body, err := commentBody(c)
	if err != nil {
		return invalid(err)
	}
	return created(p.addComment(cmp.Or(c.user, p.repo.hub.bot), body).json())
}

// inComment finds the comment that the path names, and the account that acts on it.
func inComment(e func(*Comment, *User, *call) reply) func(*Repo, *call) reply {
	return func(r *Repo, c *call) reply {
		if comment := r.comments[c.number("comment_id")]; comment != nil {
			return e(comment, cmp.Or(c.user, r.hub.bot), c)
		}
		return notFound()
	}
}

func (c *Comment) update(by *User, request *call) reply {
	body, err := commentBody(request)
	if err != nil {
		return invalid(err)
	}
	c.edit(by, body)
	return ok(c.json())
}

func (c *Comment) delete(by *User, _ *call) reply {
	c.remove(by)
	return reply{status: http.StatusNoContent}
}

func (c *Comment) react(by *User, request *call) reply {
	var asked struct{ Content string }
	if err := json.Unmarshal(request.body, &asked); err != nil {
		return invalid(err)
	}
	if !slices.Contains(strings.Fields("+1 -1 laugh confused heart hooray rocket eyes"), asked.Content) {
		return invalid(fmt.Errorf("unknown reaction %q", asked.Content))
	}
	id := by.hub.newID()
	reaction := object{
		"id": id, "node_id": nodeID("REA", id), "user": by.json(), "content": asked.Content,
		"created_at": timestamp(by.hub.now()),
	}
	if slices.Contains(c.Reactions, asked.Content) {
		return ok(reaction)
	}
	c.Reactions = append(c.Reactions, asked.Content)
	return created(reaction)
}

func commentBody(c *call) (string, error) {
	const limit = 262144 // bytes, whatever the message says
	var request struct{ Body string }
	switch err := json.Unmarshal(c.body, &request); {
	case err != nil:
		return "", err
	case strings.TrimSpace(request.Body) == "":
		return "", errors.New("body cannot be blank")
	case len(request.Body) > limit:
		return "", errors.New("body is too long (maximum is 65536 characters)")
	}
	return request.Body, nil
}

func (c *Comment) json() object {
	p := c.pull
	o := object{
		"id": c.ID, "node_id": nodeID("IC", c.ID), "body": c.Body, "user": c.Author.json(),
		"created_at": timestamp(c.created), "updated_at": timestamp(c.updated),
		"author_association": "NONE", "performed_via_github_app": nil,
		"url":      fmt.Sprintf("%s/issues/comments/%d", p.repo.apiURL(), c.ID),
		"html_url": fmt.Sprintf("%s#issuecomment-%d", p.htmlURL(), c.ID), "issue_url": p.issueURL(),
	}
	if c.ByApp {
		o["performed_via_github_app"] = p.repo.hub.appJSON(AppID)
	}
	return o
}
