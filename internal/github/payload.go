package github

import (
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A payload holds the few fields of a webhook that we use. go-github's event
// types refuse a real delivery over a field that we never read, such as an odd timestamp.
type payload struct {
	Action       string
	Number       int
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
		User        struct{ ID int64 }
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment payloadText
	Review  struct{ State string }
	Changes struct {
		Body *struct{ From string }
		Base *struct{}
	}
	CheckRun        payloadCheck `json:"check_run"`
	CheckSuite      payloadCheck `json:"check_suite"`
	Ref, After      string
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
	Head      struct{ SHA string }
}

// text describes a comment or, with the id 0, a description.
func (p *payload) text(t payloadText, id int64) *TextChange {
	change := &TextChange{Comment: Comment{
		ID: id, Author: t.User, Body: t.Body, URL: t.URL, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
	}}
	if edit := p.Changes.Body; edit != nil {
		change.Before = &edit.From
	}
	return change
}

var queuedPull = regexp.MustCompile(`/pr-(\d{1,9})-[^/]*$`)

type payloadCheck struct {
	ID      int64
	HeadSHA string `json:"head_sha"`
	App     struct{ ID int64 }
}

func (p *payload) describe(e *Event) {
	e.Action = p.Action
	e.Installation = p.Installation.ID
	e.Sender = p.Sender
	e.Repo = Repo{ID: p.Repository.ID, Owner: p.Repository.Owner.Login, Name: p.Repository.Name}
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
		e.Number = p.PullRequest.Number
		e.Text = p.text(p.PullRequest, 0)
		e.Retargeted = p.Changes.Base != nil
		e.NewHead = p.After
	case "pull_request_review":
		if p.Action == "dismissed" || (p.Action == "submitted" && isOpinion(p.Review.State)) {
			e.Number = p.PullRequest.Number
		}
	case "issue_comment":
		if p.Issue.PullRequest != nil {
			e.Number = p.Issue.Number
			e.PullAuthor = p.Issue.User.ID
			e.Text = p.text(p.Comment, p.Comment.ID)
		}
	case "check_run":
		e.Commit = p.CheckRun.HeadSHA
		e.AppID = p.CheckRun.App.ID
		e.CheckRun = p.CheckRun.ID
		e.Button = p.RequestedAction.Identifier
	case "check_suite":
		e.Commit = p.CheckSuite.HeadSHA
		e.AppID = p.CheckSuite.App.ID
	case "merge_group":
		e.Group = p.mergeGroup()
	case "push":
		if branch, ok := strings.CutPrefix(p.Ref, "refs/heads/"); ok {
			e.Branch = branch
			e.DefaultBranch = branch == p.Repository.DefaultBranch
		}
	}
}

func (p *payload) mergeGroup() *MergeGroup {
	group := &MergeGroup{
		Head:       p.MergeGroup.HeadSHA,
		BaseBranch: strings.TrimPrefix(p.MergeGroup.BaseRef, "refs/heads/"),
		CloneURL:   p.Repository.CloneURL,
		Destroyed:  p.Action == "destroyed",
	}
	if m := queuedPull.FindStringSubmatch(p.MergeGroup.HeadRef); m != nil {
		group.Pull, _ = strconv.Atoi(m[1]) // the pattern allows only a number
	}
	return group
}
