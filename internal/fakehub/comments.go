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

	created, updated time.Time
}

// Comments returns the conversation, oldest first.
func (p *Pull) Comments() []Comment {
	defer p.repo.hub.read()()
	comments := make([]Comment, len(p.comments))
	for i, c := range p.comments {
		comments[i] = *c
	}
	return comments
}

// AddComment posts a comment and returns its id.
func (p *Pull) AddComment(by *User, body string) int64 {
	defer p.repo.hub.change()()
	return p.addComment(by, body).ID
}

// EditComment replaces a comment's text. As on GitHub, the editor need not be its author.
func (p *Pull) EditComment(by *User, id int64, body string) error {
	defer p.repo.hub.change()()
	c := p.findComment(id)
	if c == nil {
		return fmt.Errorf("edit comment %d: not found", id)
	}
	p.editComment(by, c, body)
	return nil
}

// DeleteComment removes a comment.
func (p *Pull) DeleteComment(by *User, id int64) error {
	defer p.repo.hub.change()()
	c := p.findComment(id)
	if c == nil {
		return fmt.Errorf("delete comment %d: not found", id)
	}
	p.removeComment(by, c)
	return nil
}

func (p *Pull) removeComment(by *User, c *Comment) {
	p.comments = slices.DeleteFunc(p.comments, func(other *Comment) bool { return other == c })
	p.emitComment(by, c, object{"action": "deleted"})
}

func (r *Repo) deleteComment(c *call) reply {
	for _, p := range r.pulls {
		if comment := p.findComment(c.number("comment_id")); comment != nil {
			p.removeComment(cmp.Or(c.user, r.hub.bot), comment)
			return reply{status: http.StatusNoContent}
		}
	}
	return notFound()
}

func (p *Pull) findComment(id int64) *Comment {
	if i := slices.IndexFunc(p.comments, func(c *Comment) bool { return c.ID == id }); i >= 0 {
		return p.comments[i]
	}
	return nil
}

func (p *Pull) addComment(by *User, body string) *Comment {
	now := p.repo.hub.now()
	c := &Comment{ID: p.repo.hub.newID(), Author: by, Body: body, ByApp: by == p.repo.hub.bot, created: now, updated: now}
	p.comments, p.updated = append(p.comments, c), now
	p.emitComment(by, c, object{"action": "created"})
	return c
}

func (p *Pull) editComment(by *User, c *Comment, body string) {
	changes := object{"body": object{"from": c.Body}}
	c.Body, c.updated = body, p.repo.hub.now()
	if earliest := c.created.Add(time.Second); c.updated.Before(earliest) {
		c.updated = earliest // timestamps have whole seconds, and an edit must show in them
	}
	c.Edits++
	p.emitComment(by, c, object{"action": "edited", "changes": changes})
}

func (p *Pull) emitComment(by *User, c *Comment, payload object) {
	payload["comment"] = p.commentJSON(c)
	payload["issue"] = object{
		"id": p.id, "number": p.Number, "state": p.state(), "title": p.title, "body": nullable(p.body),
		"user": p.author.json(), "url": p.issueURL(), "html_url": p.htmlURL(),
		"pull_request": object{"url": p.apiURL(), "html_url": p.htmlURL()},
	}
	p.repo.emit("issue_comment", by, payload)
}

func (p *Pull) listComments(c *call) reply { return ok(each(page(c, p.comments), p.commentJSON)) }

func (p *Pull) createComment(c *call) reply {
	body, err := commentBody(c)
	if err != nil {
		return invalid(err)
	}
	return created(p.commentJSON(p.addComment(cmp.Or(c.user, p.repo.hub.bot), body)))
}

func (r *Repo) updateComment(c *call) reply {
	body, err := commentBody(c)
	if err != nil {
		return invalid(err)
	}
	for _, p := range r.pulls {
		if comment := p.findComment(c.number("comment_id")); comment != nil {
			p.editComment(cmp.Or(c.user, r.hub.bot), comment, body)
			return ok(p.commentJSON(comment))
		}
	}
	return notFound()
}

func (r *Repo) createReaction(c *call) reply {
	var request struct{ Content string }
	if err := json.Unmarshal(c.body, &request); err != nil {
		return invalid(err)
	}
	if !slices.Contains(strings.Fields("+1 -1 laugh confused heart hooray rocket eyes"), request.Content) {
		return invalid(fmt.Errorf("unknown reaction %q", request.Content))
	}
	for _, p := range r.pulls {
		comment := p.findComment(c.number("comment_id"))
		if comment == nil {
			continue
		}
		id := r.hub.newID()
		reaction := object{"id": id, "node_id": nodeID("REA", id), "user": r.hub.bot.json(), "content": request.Content, "created_at": timestamp(time.Now())}
		if slices.Contains(comment.Reactions, request.Content) {
			return ok(reaction)
		}
		comment.Reactions = append(comment.Reactions, request.Content)
		return created(reaction)
	}
	return notFound()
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

func (p *Pull) commentJSON(c *Comment) object {
	o := object{
		"id": c.ID, "node_id": nodeID("IC", c.ID), "body": c.Body, "user": c.Author.json(), "author_association": "NONE",
		"created_at": timestamp(c.created), "updated_at": timestamp(c.updated), "performed_via_github_app": nil,
		"url":      fmt.Sprintf("%s/issues/comments/%d", p.repo.apiURL(), c.ID),
		"html_url": fmt.Sprintf("%s#issuecomment-%d", p.htmlURL(), c.ID), "issue_url": p.issueURL(),
	}
	if c.ByApp {
		o["performed_via_github_app"] = p.repo.hub.appJSON(AppID)
	}
	return o
}
