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
	Draft  bool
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
	mergeSHA, computedHead   string
	created, updated, closed time.Time
	comments                 []*Comment
	autoMergeBy              *User
	draft                    bool
	labels                   []string
	timeline, reviews        []object
	reviewComments           []*ReviewComment
}

// OpenPull opens a pull request from a branch that was pushed before.
func (r *Repo) OpenPull(n NewPull) (*Pull, error) {
	defer r.hub.lockToWrite()()
	return r.openPull(n)
}

func (r *Repo) openPull(n NewPull) (*Pull, error) {
	p := &Pull{
		Number: len(r.pulls) + 1, id: r.hub.newID(), repo: r, from: cmp.Or(n.Fork, r), author: n.Author,
		title: cmp.Or(n.Title, n.Branch), body: n.Body, branch: n.Branch, base: DefaultBranch, created: r.hub.now(),
		draft: n.Draft,
	}
	head := r.resolve(p.from.refPrefix + n.Branch)
	if head == "" {
		return nil, fmt.Errorf("open a pull request: %s has no branch %s", p.from.FullName(), n.Branch)
	}
	if err := p.moveHead(head); err != nil {
		return nil, err
	}
	r.pulls = append(r.pulls, p)
	p.emitUpdate("opened", n.Author, nil)
	return p, nil
}

// Head is the SHA of the pull request's last commit.
func (p *Pull) Head() string {
	defer p.repo.hub.lockToRead()()
	return p.head
}

// Describe replaces the description.
func (p *Pull) Describe(by *User, body string) {
	defer p.repo.hub.lockToWrite()()
	changes := object{"body": object{"from": p.body}}
	p.body = body
	p.emitUpdate("edited", by, object{"changes": changes})
}

// SetDraft makes the pull request a draft, or marks it as ready for review.
func (p *Pull) SetDraft(by *User, draft bool) {
	defer p.repo.hub.lockToWrite()()
	p.draft = draft
	action := "ready_for_review"
	if draft {
		action = "converted_to_draft"
	}
	p.emitUpdate(action, by, nil)
}

// Retarget changes the base branch.
func (p *Pull) Retarget(by *User, base string) error {
	defer p.repo.hub.lockToWrite()()
	sha := p.repo.resolve(p.repo.refPrefix + base)
	if sha == "" {
		return fmt.Errorf("retarget: %s has no branch %s", p.repo.FullName(), base)
	}
	changes := object{"base": object{"ref": object{"from": p.base}, "sha": object{"from": p.baseSHA}}}
	p.base = base
	p.baseSHA = sha
	p.record("base_ref_changed", by, "")
	p.emitUpdate("edited", by, object{"changes": changes})
	return nil
}

// Close closes the pull request without merging it.
func (p *Pull) Close(by *User) {
	defer p.repo.hub.lockToWrite()()
	p.close(by)
}

func (p *Pull) close(by *User) {
	p.closed = p.repo.hub.now()
	p.emitUpdate("closed", by, nil)
}

// Reopen undoes Close.
func (p *Pull) Reopen(by *User) error {
	defer p.repo.hub.lockToWrite()()
	if err := p.moveHead(p.repo.resolve(p.from.refPrefix + p.branch)); err != nil {
		return err
	}
	p.closed = time.Time{}
	p.emitUpdate("reopened", by, nil)
	return nil
}

func (p *Pull) moveHead(sha string) error {
	p.head = sha
	p.baseSHA = p.repo.resolve("refs/heads/" + p.base)
	_, err := p.repo.git("", "update-ref", fmt.Sprintf("refs/pull/%d/head", p.Number), sha)
	return err
}

// emitUpdate is emit for a change that GitHub counts as an update of the pull request.
func (p *Pull) emitUpdate(action string, by *User, extra object) {
	p.updated = p.repo.hub.now()
	p.emit(action, by, extra)
}

func (p *Pull) emit(action string, by *User, extra object) {
	payload := object{"action": action, "number": p.Number, "pull_request": p.json()}
	maps.Copy(payload, extra)
	p.repo.emit("pull_request", by, payload)
}

// inPull finds the pull request that the path names.
func inPull(e func(*Pull, *call) reply) func(*Repo, *call) reply {
	return func(r *Repo, c *call) reply {
		n := cmp.Or(c.number("pull_number"), c.number("issue_number"))
		if n < 1 || n > int64(len(r.pulls)) {
			return notFound()
		}
		return e(r.pulls[n-1], c)
	}
}

// get leaves the mergeability unknown at the first call for a head, which on GitHub only starts to compute it.
func (p *Pull) get(c *call) reply {
	o := p.json()
	if p.closed.IsZero() && p.computedHead == p.head {
		o["mergeable"] = true // it is about conflicts, which are found only at a merge
		o["mergeable_state"] = p.mergeableState(c.user)
	}
	p.computedHead = p.head
	return ok(o)
}

func (r *Repo) listPulls(c *call) reply {
	state := cmp.Or(c.query("state"), "open")
	pulls := filter(r.pulls, func(p *Pull) bool {
		inState := state == "all" || state == p.state()
		return inState && c.matches("head", p.from.owner.Login+":"+p.branch) && c.matches("base", p.base)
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
		label := r.owner.Login + ":" + branch
		return object{"label": label, "ref": branch, "sha": sha, "repo": r.json(), "user": r.owner.json()}
	}
	const linked = "comments commits html issue review_comment review_comments self statuses"
	links := fill(object{}, object{"href": p.apiURL()}, linked)
	var mergedAt time.Time
	if p.mergedBy != nil {
		mergedAt = p.closed
	}
	var autoMerge any
	if p.autoMergeBy != nil {
		autoMerge = object{
			"enabled_by": p.autoMergeBy.json(), "merge_method": "merge", "commit_title": p.title, "commit_message": "",
		}
	}
	return withLinks(object{
		"id": p.id, "node_id": nodeID("PR", p.id), "number": p.Number, "state": p.state(),
		"title": p.title, "body": nullable(p.body), "user": p.author.json(), "author_association": "NONE",
		"head": side(p.from, p.branch, p.head), "base": side(p.repo, p.base, p.baseSHA),
		"created_at": timestamp(p.created), "updated_at": timestamp(p.updated),
		"closed_at": timestamp(p.closed), "merged_at": timestamp(mergedAt), "merge_commit_sha": nullable(p.mergeSHA),
		"url": p.apiURL(), "html_url": p.htmlURL(), "issue_url": p.issueURL(), "_links": links,
		"labels": each(p.labels, p.repo.labelJSON), "auto_merge": autoMerge,
		"draft": p.draft, "locked": false, "assignee": nil, "milestone": nil,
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

// record adds an event to the timeline, which leaves out comments and commits.
func (p *Pull) record(event string, by *User, commit string) {
	r := p.repo
	id := r.hub.newID()
	o := object{
		"id": id, "node_id": nodeID("E", id), "url": fmt.Sprintf("%s/issues/events/%d", r.apiURL(), id),
		"event": event, "actor": by.json(), "created_at": timestamp(r.hub.now()),
		"commit_id": nullable(commit), "commit_url": nil, "performed_via_github_app": nil,
	}
	if commit != "" {
		o["commit_url"] = r.apiURL() + "/commits/" + commit
	}
	p.timeline = append(p.timeline, o)
}

func (p *Pull) listTimeline(c *call) reply { return ok(page(c, p.timeline)) }
