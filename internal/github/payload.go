package github

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A payload holds the few fields of a webhook that we use. go-github's event
// types refuse a real delivery over a field that we never read, such as an odd timestamp.
type payload struct {
	Action       string
	Installation struct{ ID int64 }
	Sender       Account
	Repository   struct {
		ID            int64
		Name          string
		Owner         Account
		CloneURL      string `json:"clone_url"`
		DefaultBranch string `json:"default_branch"`
	}
	Added       []struct{ ID int64 } `json:"repositories_added"`
	Removed     []struct{ ID int64 } `json:"repositories_removed"`
	PullRequest payloadText          `json:"pull_request"`
	Issue       struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment payloadText
	Changes struct {
		Body *struct{ From string }
		Base *struct{}
	}
	CheckRun        payloadCheck `json:"check_run"`
	CheckSuite      payloadCheck `json:"check_suite"`
	Ref             string
	RequestedAction struct{ Identifier string } `json:"requested_action"`
	MergeGroup      struct {
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
}

// payloadText is a pull request or a comment.
type payloadText struct {
	ID        int64
	Number    int
	User      Account
	Body      string
	URL       string    `json:"html_url"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

func (t payloadText) comment(id int64) *Comment {
	return &Comment{ID: id, Author: t.User, Body: t.Body, URL: t.URL, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt}
}

var queuedPull = regexp.MustCompile(`/pr-(\d{1,9})-[^/]*$`)

type payloadCheck struct {
	ID      int64
	HeadSHA string `json:"head_sha"`
	App     struct{ ID int64 }
}

func (p *payload) describe(e *Event) {
	e.Action, e.Installation, e.Sender = p.Action, p.Installation.ID, p.Sender
	e.Repo = Repo{ID: p.Repository.ID, Owner: p.Repository.Owner.Login, Name: p.Repository.Name}
	if body := p.Changes.Body; body != nil {
		e.Edited, e.Before = true, body.From
	}
	switch e.Name {
	case "installation_repositories":
		listed := p.Added
		if p.Action == "removed" {
			listed = p.Removed
		}
		for _, repo := range listed {
			e.Repositories = append(e.Repositories, repo.ID)
		}
	case "pull_request":
		pull := p.PullRequest
		e.Number, e.Comment = pull.Number, pull.comment(0)
		e.Retargeted = p.Changes.Base != nil
	case "pull_request_review":
		e.Number = p.PullRequest.Number
	case "issue_comment":
		if c := p.Comment; p.Issue.PullRequest != nil {
			e.Number, e.Comment = p.Issue.Number, c.comment(c.ID)
		}
	case "check_run":
		e.Commit, e.AppID = p.CheckRun.HeadSHA, p.CheckRun.App.ID
		e.CheckRun, e.Button = p.CheckRun.ID, p.RequestedAction.Identifier
	case "deployment", "release":
		e.Shipped = true
	case "merge_group":
		g := p.MergeGroup
		e.Group = &MergeGroup{Head: g.HeadSHA, BaseBranch: strings.TrimPrefix(g.BaseRef, "refs/heads/"), CloneURL: p.Repository.CloneURL, Destroyed: p.Action == "destroyed"}
		if m := queuedPull.FindStringSubmatch(g.HeadRef); m != nil {
			e.Group.Pull, _ = strconv.Atoi(m[1]) // the pattern admits only a number
		}
	case "check_suite":
		e.Commit, e.AppID = p.CheckSuite.HeadSHA, p.CheckSuite.App.ID
	case "push":
		if branch, ok := strings.CutPrefix(p.Ref, "refs/heads/"); ok {
			e.Branch, e.DefaultBranch = branch, branch == p.Repository.DefaultBranch
		}
	}
}
