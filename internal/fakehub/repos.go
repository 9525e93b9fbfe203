package fakehub

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"strings"
)

// DefaultBranch is every repository's default branch.
const DefaultBranch = "main"

// Repo is a repository, private until published, or a fork of one.
type Repo struct {
	ID           int64
	Name         string
	Installation *Installation // nil for a fork

	hub                   *Hub
	owner                 *User
	parent                *Repo  // of a fork
	gitDir                string // shared with its forks, as on GitHub
	refPrefix             string
	public                bool
	protection            *Protection // nil for a ruleset that requires the gate from the App
	alsoProtected         []string
	rulesets              []*ruleset
	quirks                Quirks
	runsWorkflows         bool
	roles                 map[*User]string
	forks                 map[*User]*Repo
	pulls                 []*Pull
	comments              map[int64]*Comment
	checkRuns             []*CheckRun
	queue                 []*MergeGroup
	deployments, releases []object // oldest first
	issues                map[int64]object
	statuses              map[string][]object // by commit
}

// AddRepo creates an empty repository. Push its default branch first.
func (in *Installation) AddRepo(name string) (*Repo, error) {
	h := in.hub
	defer h.lockToWrite()()
	id := h.newID()
	r := &Repo{
		ID: id, Name: name, Installation: in, hub: h, owner: in.account,
		gitDir: filepath.Join(h.dir, fmt.Sprintf("%d.git", id)), refPrefix: "refs/heads/",
		roles: map[*User]string{}, forks: map[*User]*Repo{}, comments: map[int64]*Comment{},
		issues: map[int64]object{}, statuses: map[string][]object{},
	}
	if _, err := r.git("", "init", "--bare", "--template=", "--initial-branch="+DefaultBranch, r.gitDir); err != nil {
		return nil, err
	}
	in.repos = append(in.repos, r)
	return r, nil
}

// Fork returns owner's fork, creating it at first use. The App is not installed on it,
// so it reaches the fork's commits only through the parent.
func (r *Repo) Fork(owner *User) *Repo {
	defer r.hub.lockToWrite()()
	if r.forks[owner] == nil {
		id := r.hub.newID()
		r.forks[owner] = &Repo{
			ID: id, Name: r.Name, hub: r.hub, owner: owner, parent: r,
			gitDir: r.gitDir, refPrefix: fmt.Sprintf("refs/forks/%d/", id),
		}
	}
	return r.forks[owner]
}

// Publish lets anybody fetch the repository, and any installation look it up.
func (r *Repo) Publish() {
	defer r.hub.lockToWrite()()
	r.public = true
}

// Unpublish makes the repository private again.
func (r *Repo) Unpublish() {
	defer r.hub.lockToWrite()()
	r.public = false
}

// FullName is "owner/name".
func (r *Repo) FullName() string { return r.owner.Login + "/" + r.Name }

func (r *Repo) apiURL() string  { return r.hub.APIURL + "/repos/" + r.FullName() }
func (r *Repo) htmlURL() string { return r.hub.URL + "/" + r.FullName() }

func (r *Repo) get(*call) reply { return ok(r.json()) }

func (r *Repo) getContent(c *call) reply {
	const inlineLimit = 1 << 20
	name := c.PathValue("path")
	entry, err := r.git("", "ls-tree", "--end-of-options", cmp.Or(c.query("ref"), DefaultBranch), name)
	if err != nil || entry == "" {
		return notFound()
	}
	fields := strings.Fields(entry) // mode, type, object, path
	if !strings.HasPrefix(fields[0], "100") {
		return refuse(http.StatusNotImplemented, "The stand-in serves only regular files")
	}
	content, err := r.git("", "cat-file", "blob", fields[2])
	if err != nil {
		return broken(err)
	}
	url := r.apiURL() + "/contents/" + name
	file := object{
		"type": "file", "name": path.Base(name), "path": name, "sha": fields[2], "size": len(content),
		"encoding": "base64", "content": base64.StdEncoding.EncodeToString([]byte(content)),
		"url": url, "git_url": nil, "html_url": nil, "download_url": nil,
		"_links": object{"self": url, "git": nil, "html": nil},
	}
	if len(content) > inlineLimit {
		file["encoding"] = "none"
		file["content"] = ""
	}
	return ok(file)
}

func (r *Repo) json() object {
	o := object{
		"id": r.ID, "node_id": nodeID("R", r.ID), "name": r.Name, "full_name": r.FullName(), "owner": r.owner.json(),
		"fork": r.parent != nil, "private": !r.public, "default_branch": DefaultBranch,
		"url": r.apiURL(), "html_url": r.htmlURL(), "clone_url": r.htmlURL() + ".git",
	}
	fill(o, timestamp(r.hub.started), "created_at updated_at pushed_at")
	fill(o, nil, "description homepage language license mirror_url")
	fill(o, false, "archived disabled has_issues has_projects has_wiki has_pages has_discussions has_downloads")
	fill(o, 0, `forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count
		watchers watchers_count`)
	return withLinks(o, r.apiURL(), `archive assignees blobs branches collaborators comments commits compare contents
		contributors deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment
		issue_events issues keys labels languages merges milestones notifications pulls releases ssh stargazers
		statuses subscribers subscription svn tags teams trees`)
}
