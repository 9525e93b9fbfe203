package fakehub

// This file has the endpoints through which a person's token changes branches and pull requests.

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// withBody reads the request's body into a T.
func withBody[T any](e func(*Repo, *call, T) reply) func(*Repo, *call) reply {
	return func(r *Repo, c *call) reply {
		var body T
		if err := json.Unmarshal(c.body, &body); err != nil && len(c.body) > 0 {
			return invalid(err)
		}
		return e(r, c, body)
	}
}

// asRole admits a person with one of these roles.
func asRole(roles string, e func(*Repo, *call) reply) func(*Repo, *call) reply {
	return func(r *Repo, c *call) reply {
		if !slices.Contains(strings.Fields(roles), r.roles[c.user]) {
			return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
		}
		return e(r, c)
	}
}

func asWriter[T any](e func(*Repo, *call, T) reply) func(*Repo, *call) reply {
	return asRole("write maintain admin", withBody(e))
}

func asAdmin(e func(*Repo, *call) reply) func(*Repo, *call) reply {
	return asRole("admin", e)
}

// Branches lists the repository's.
func (r *Repo) Branches() ([]string, error) {
	defer r.hub.lockToRead()()
	names, err := r.git("", "for-each-ref", "--format=%(refname:lstrip=2)", r.refPrefix)
	return strings.Fields(names), err
}

// Pulls returns the pull requests, oldest first.
func (r *Repo) Pulls() []*Pull {
	defer r.hub.lockToRead()()
	return slices.Clone(r.pulls)
}

// State is "open", "closed" or "merged".
func (p *Pull) State() string {
	defer p.repo.hub.lockToRead()()
	if p.mergedBy != nil {
		return "merged"
	}
	return p.state()
}

func (r *Repo) createRef(c *call, ask struct{ Ref, SHA string }) reply {
	branch, isBranch := strings.CutPrefix(ask.Ref, r.refPrefix)
	if !isBranch || r.resolve(ask.Ref) != "" {
		return invalid(errors.New("the reference is not a new branch"))
	}
	if err := r.moveBranch(branch, "", ask.SHA, c.user, false); err != nil {
		return invalid(err)
	}
	return created(object{
		"ref": ask.Ref, "node_id": nodeID("REF", branch), "url": r.apiURL() + "/git/" + ask.Ref,
		"object": object{"type": "commit", "sha": ask.SHA, "url": r.apiURL() + "/git/commits/" + ask.SHA},
	})
}

func (r *Repo) deleteRef(c *call, _ struct{}) reply {
	ref := "refs/" + c.PathValue("ref")
	if r.resolve(ref) == "" {
		return refuse(http.StatusUnprocessableEntity, "Reference does not exist")
	}
	if _, err := r.git("", "update-ref", "-d", ref); err != nil {
		return broken(err)
	}
	return reply{status: http.StatusNoContent}
}

type fileWrite struct {
	Message, Branch string
	Content         []byte
}

func (r *Repo) putContent(c *call, ask fileWrite) reply {
	branch := cmp.Or(ask.Branch, DefaultBranch)
	switch {
	case r.resolve(r.refPrefix+branch) == "":
		return notFound()
	case !r.allows(branch, "a new commit, which has no checks", c.user):
		return refuse(http.StatusConflict, "Repository rule violations found")
	}
	files := map[string]string{c.PathValue("path"): string(ask.Content)}
	sha, err := r.push(Commit{Branch: branch, Author: c.user, Message: ask.Message, Write: files})
	if err != nil {
		return broken(err)
	}
	if r.runsWorkflows && strings.HasPrefix(c.PathValue("path"), ".github/workflows/") {
		r.finishJob(sha)
	}
	return created(object{"content": nil, "commit": object{"sha": sha}})
}

func (r *Repo) createPull(c *call, ask struct{ Title, Body, Head, Base string }) reply {
	if ask.Base != DefaultBranch {
		return refuse(http.StatusNotImplemented, "The stand-in opens pull requests only into the default branch")
	}
	p, err := r.openPull(NewPull{Author: c.user, Branch: ask.Head, Title: ask.Title, Body: ask.Body})
	if err != nil {
		return invalid(err)
	}
	return created(p.json())
}

func (r *Repo) updatePull(c *call, ask struct{ State string }) reply {
	return inPull(func(p *Pull, _ *call) reply {
		if ask.State != "closed" {
			return refuse(http.StatusNotImplemented, "The stand-in only closes pull requests")
		}
		if p.closed.IsZero() {
			p.close(c.user)
		}
		return ok(p.json())
	})(r, c)
}

func (r *Repo) createReview(c *call, ask struct{ Event, Body string }) reply {
	return inPull(func(p *Pull, _ *call) reply {
		states := map[string]string{
			"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED",
		}
		if states[ask.Event] == "" || (ask.Event != "COMMENT" && c.user == p.author) {
			return invalid(errors.New("a review needs an event, and that of the author can only comment"))
		}
		return ok(p.review(cmp.Or(c.user, r.hub.bot), states[ask.Event], ask.Body))
	})(r, c)
}

func (r *Repo) mergePull(c *call, _ struct{}) reply {
	return inPull(func(p *Pull, _ *call) reply {
		if !p.canMerge(c.user) {
			return refuse(http.StatusMethodNotAllowed, "Repository rule violations found")
		}
		if err := p.merge(c.user); err != nil {
			return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
		}
		return ok(object{"sha": p.mergeSHA, "merged": true, "message": "Pull Request successfully merged"})
	})(r, c)
}
