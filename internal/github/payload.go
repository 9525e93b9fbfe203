package github

import "strings"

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
		DefaultBranch string `json:"default_branch"`
	}
	PullRequest payloadText `json:"pull_request"`
	Issue       struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment    payloadText
	Changes    struct{ Body struct{ From string } }
	CheckRun   payloadCheck `json:"check_run"`
	CheckSuite payloadCheck `json:"check_suite"`
	Ref        string
}

// payloadText is a pull request or a comment.
type payloadText struct {
	ID     int64
	Number int
	User   Account
	Body   string
	URL    string `json:"html_url"`
}

type payloadCheck struct {
	HeadSHA string `json:"head_sha"`
	App     struct{ ID int64 }
}

func (p *payload) describe(e *Event) {
	e.Action, e.Installation, e.Sender = p.Action, p.Installation.ID, p.Sender
	e.Repo = Repo{ID: p.Repository.ID, Owner: p.Repository.Owner.Login, Name: p.Repository.Name}
	switch e.Name {
	case "pull_request":
		pull := p.PullRequest
		e.Number, e.Comment, e.Before = pull.Number, &Comment{Author: pull.User, Body: pull.Body, URL: pull.URL}, p.Changes.Body.From
	case "pull_request_review":
		e.Number = p.PullRequest.Number
	case "issue_comment":
		if c := p.Comment; p.Issue.PullRequest != nil {
			e.Number, e.Comment, e.Before = p.Issue.Number, &Comment{ID: c.ID, Author: c.User, Body: c.Body, URL: c.URL}, p.Changes.Body.From
		}
	case "check_run":
		e.Commit, e.AppID = p.CheckRun.HeadSHA, p.CheckRun.App.ID
	case "check_suite":
		e.Commit, e.AppID = p.CheckSuite.HeadSHA, p.CheckSuite.App.ID
	case "push":
		if branch, ok := strings.CutPrefix(p.Ref, "refs/heads/"); ok {
			e.Branch, e.DefaultBranch = branch, branch == p.Repository.DefaultBranch
		}
	}
}
