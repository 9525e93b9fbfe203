package fakehub

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// NewPull describes a pull request into the default branch.
type NewPull struct {
	Author *User
	Fork   *Repo // holds Branch; nil means the repository itself
	Branch string
	Title  string
	Body   string
}

// Pull is a pull request.
type Pull struct {
	Number int

	id                       int64
	repo, from               *Repo
	author, mergedBy         *User
	title, body              string
	branch, head             string
	base, baseSHA            string // as on GitHub, baseSHA does not follow the base branch by itself
	mergeSHA                 string
	created, updated, closed time.Time
	comments                 []*Comment
	autoMergeBy              *User
	labels                   []string
	timeline                 []object
}

// OpenPull opens a pull request from a branch that was pushed before.
func (r *Repo) OpenPull(n NewPull) (*Pull, error) {
	defer r.hub.change()()
	p := &Pull{
		Number: len(r.pulls) + 1, id: r.hub.newID(), repo: r, from: cmp.Or(n.Fork, r), author: n.Author,
		title: cmp.Or(n.Title, n.Branch), body: n.Body, branch: n.Branch, base: DefaultBranch, created: r.hub.now(),
	}
	head := r.resolve(p.from.refPrefix + n.Branch)
	if head == "" {
		return nil, fmt.Errorf("open a pull request: %s has no branch %s", p.from.FullName(), n.Branch)
	}
	if err := p.moveHead(head); err != nil {
		return nil, err
	}
	r.pulls = append(r.pulls, p)
	p.emit("opened", n.Author, nil)
	return p, nil
}

// Head is the SHA of the pull request's last commit.
func (p *Pull) Head() string {
	defer p.repo.hub.read()()
	return p.head
}

// Describe replaces the description.
func (p *Pull) Describe(by *User, body string) {
	defer p.repo.hub.change()()
	changes := object{"body": object{"from": p.body}}
	p.body, p.updated = body, p.repo.hub.now()
	p.emit("edited", by, object{"changes": changes})
}

// Retarget changes the base branch.
func (p *Pull) Retarget(by *User, base string) error {
	defer p.repo.hub.change()()
	sha := p.repo.resolve(p.repo.refPrefix + base)
	if sha == "" {
		return fmt.Errorf("retarget: %s has no branch %s", p.repo.FullName(), base)
	}
	changes := object{"base": object{"ref": object{"from": p.base}, "sha": object{"from": p.baseSHA}}}
	p.base, p.baseSHA, p.updated = base, sha, p.repo.hub.now()
	p.record("base_ref_changed", by, "")
	p.emit("edited", by, object{"changes": changes})
	return nil
}

// Close closes the pull request without merging it.
func (p *Pull) Close(by *User) {
	defer p.repo.hub.change()()
	p.closed, p.updated = p.repo.hub.now(), p.repo.hub.now()
	p.emit("closed", by, nil)
}

// Reopen undoes Close.
func (p *Pull) Reopen(by *User) error {
	defer p.repo.hub.change()()
	if err := p.moveHead(p.repo.resolve(p.from.refPrefix + p.branch)); err != nil {
		return err
	}
	p.closed = time.Time{}
	p.emit("reopened", by, nil)
	return nil
}

func (p *Pull) moveHead(sha string) error {
	p.head, p.baseSHA, p.updated = sha, p.repo.resolve("refs/heads/"+p.base), p.repo.hub.now()
	_, err := p.repo.git("", "update-ref", fmt.Sprintf("refs/pull/%d/head", p.Number), sha)
	return err
}

func (p *Pull) emit(action string, by *User, extra object) {
	payload := object{"action": action, "number": p.Number, "pull_request": p.json()}
	maps.Copy(payload, extra)
	p.repo.emit("pull_request", by, payload)
}

// inPull finds the pull request whose number is in a wildcard.
func inPull(wildcard string, e func(*Pull, *call) reply) func(*Repo, *call) reply {
	return func(r *Repo, c *call) reply {
		n := c.number(wildcard)
		if n < 1 || n > int64(len(r.pulls)) {
			return notFound()
		}
		return e(r.pulls[n-1], c)
	}
}

func (p *Pull) get(*call) reply { return ok(p.json()) }

func (r *Repo) listPulls(c *call) reply {
	state, head, base := cmp.Or(c.query("state"), "open"), c.query("head"), c.query("base")
	pulls := slices.DeleteFunc(slices.Clone(r.pulls), func(p *Pull) bool {
		return state != "all" && state != p.state() ||
			head != "" && head != p.from.owner.Login+":"+p.branch ||
			base != "" && base != p.base
	})
	if c.query("direction") != "asc" {
		slices.Reverse(pulls)
	}
	return ok(each(page(c, pulls), (*Pull).summaryJSON))
}

func (p *Pull) state() string {
	if p.closed.IsZero() {
		return "open"
	}
	return "closed"
}

func (p *Pull) apiURL() string   { return fmt.Sprintf("%s/pulls/%d", p.repo.apiURL(), p.Number) }
func (p *Pull) issueURL() string { return fmt.Sprintf("%s/issues/%d", p.repo.apiURL(), p.Number) }
func (p *Pull) htmlURL() string  { return fmt.Sprintf("%s/pull/%d", p.repo.htmlURL(), p.Number) }

// summaryJSON is the form that lists have.
func (p *Pull) summaryJSON() object {
	side := func(r *Repo, branch, sha string) object {
		return object{"label": r.owner.Login + ":" + branch, "ref": branch, "sha": sha, "repo": r.json(), "user": r.owner.json()}
	}
	links := object{}
	for name := range strings.FieldsSeq("comments commits html issue review_comment review_comments self statuses") {
		links[name] = object{"href": p.apiURL() + "/" + name}
	}
	var mergedAt time.Time
	if p.mergedBy != nil {
		mergedAt = p.closed
	}
	var autoMerge any
	if p.autoMergeBy != nil {
		autoMerge = object{"enabled_by": p.autoMergeBy.json(), "merge_method": "merge", "commit_title": p.title, "commit_message": ""}
	}
	return withLinks(object{
		"id": p.id, "node_id": nodeID("PR", p.id), "number": p.Number, "state": p.state(),
		"title": p.title, "body": nullable(p.body), "user": p.author.json(), "author_association": "NONE",
		"head": side(p.from, p.branch, p.head), "base": side(p.repo, p.base, p.baseSHA),
		"created_at": timestamp(p.created), "updated_at": timestamp(p.updated),
		"closed_at": timestamp(p.closed), "merged_at": timestamp(mergedAt), "merge_commit_sha": nullable(p.mergeSHA),
		"url": p.apiURL(), "html_url": p.htmlURL(), "issue_url": p.issueURL(), "_links": links,
		"draft": false, "locked": false, "labels": each(p.labels, p.repo.labelJSON), "assignee": nil, "milestone": nil, "auto_merge": autoMerge,
	}, p.apiURL(), "comments commits diff patch review_comment review_comments statuses")
}

// json is the full form. It leaves the size of the diff at zero, and mergeability as still being computed.
func (p *Pull) json() object {
	commits, _ := p.repo.git("", "rev-list", p.baseSHA+".."+p.head) // both are known to exist
	o := p.summaryJSON()
	maps.Copy(o, object{
		"commits": strings.Count(commits, "\n"), "comments": len(p.comments), "review_comments": 0,
		"additions": 0, "deletions": 0, "changed_files": 0, "maintainer_can_modify": false,
		"mergeable": nil, "mergeable_state": "unknown", "merged": p.mergedBy != nil, "merged_by": nil,
	})
	if p.mergedBy != nil {
		o["merged_by"] = p.mergedBy.json()
	}
	return o
}
