package fakehub

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Installation is the App installed on one organization.
type Installation struct {
	ID int64

	hub     *Hub
	account *User
	repos   []*Repo
	teams   map[string][]*User

	grants    Grants
	suspended bool
	limit     RateLimit
	limitEnds time.Time
	spent     int
}

// Install installs the App on an organization. Each call makes a separate installation,
// even for the same name.
func (h *Hub) Install(organization string) *Installation {
	defer h.lockToWrite()()
	account := &User{ID: h.newID(), Login: organization, Type: "Organization", hub: h}
	in := &Installation{ID: h.newID(), hub: h, account: account, grants: h.grants, teams: map[string][]*User{}}
	h.installations = append(h.installations, in)
	return in
}

// Grants are what the App asks for, or what an installation has approved.
type Grants struct {
	Permissions map[string]string
	Events      []string
}

// DefaultGrants are those of a new hub's App.
func DefaultGrants() Grants {
	return Grants{
		Permissions: map[string]string{
			"checks": "write", "pull_requests": "write", "contents": "read", "issues": "read", "metadata": "read",
			"deployments": "read", "members": "read", "merge_queues": "read",
		},
		Events: strings.Fields("check_run check_suite deployment issue_comment merge_group " +
			"pull_request pull_request_review push release"),
	}
}

// Ask changes what the App asks for. Installations made earlier keep what they approved.
// It affects their tokens, but not which webhooks are sent.
func (h *Hub) Ask(grants Grants) {
	defer h.lockToWrite()()
	h.grants = grants
}

func (h *Hub) listInstallations(c *call) reply {
	return ok(each(page(c, h.installations), (*Installation).json))
}

// inInstallation admits the App's calls about an installation that exists.
func (h *Hub) inInstallation(e func(*Installation, *call) reply) endpoint {
	return h.asApp(func(c *call) reply {
		in := find(h.installations, func(in *Installation) bool { return in.ID == c.number("installation_id") })
		if in == nil {
			return notFound()
		}
		return e(in, c)
	})
}

func (in *Installation) get(*call) reply { return ok(in.json()) }

func (h *Hub) getRepoInstallation(c *call) reply {
	if repo := h.findRepo(c.repoName(), func(*Repo) bool { return true }); repo != nil {
		return ok(repo.Installation.json())
	}
	return notFound()
}

func listTokenRepos(c *call) reply {
	if c.token == nil {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	repos := filter(c.token.installation.repos, c.token.covers)
	return ok(object{"total_count": len(repos), "repositories": each(page(c, repos), (*Repo).json)})
}

func (in *Installation) json() object {
	h := in.hub
	account := in.account.json()
	// GitHub's description asks for an enterprise's fields in every account.
	fill(account, in.account.Login, "name slug")
	fill(account, nil, "created_at updated_at")
	o := object{
		"id": in.ID, "app_id": AppID, "app_slug": appSlug, "account": account,
		"target_id": in.account.ID, "target_type": in.account.Type, "repository_selection": "selected",
		"permissions": in.grants.Permissions, "events": in.grants.Events,
		"single_file_name": nil, "suspended_at": nil, "suspended_by": nil,
		"access_tokens_url": fmt.Sprintf("%s/app/installations/%d/access_tokens", h.APIURL, in.ID),
		"repositories_url":  h.APIURL + "/installation/repositories",
		"html_url":          fmt.Sprint(h.URL, "/organizations/", in.account.Login, "/settings/installations/", in.ID),
	}
	if in.suspended {
		o["suspended_at"] = timestamp(h.started)
		o["suspended_by"] = h.user("operator").json()
	}
	return fill(o, timestamp(h.started), "created_at updated_at")
}

// Uninstall removes the App from the organization. Its tokens stop working.
func (in *Installation) Uninstall(by *User) {
	h := in.hub
	defer h.lockToWrite()()
	h.installations = slices.DeleteFunc(h.installations, func(other *Installation) bool { return other == in })
	in.emit("installation", by, object{"action": "deleted"})
	in.revokeTokens()
}

// Suspend blocks or unblocks the App. While it is blocked, it gets no token and no webhook.
func (in *Installation) Suspend(by *User, suspended bool) {
	defer in.hub.lockToWrite()()
	in.suspended = suspended
	action := "unsuspend"
	if suspended {
		action = "suspend"
	}
	in.emit("installation", by, object{"action": action})
	in.revokeTokens()
}

// Deselect takes the repository out of its installation.
func (r *Repo) Deselect(by *User) {
	in := r.Installation
	defer in.hub.lockToWrite()()
	in.repos = slices.DeleteFunc(in.repos, func(other *Repo) bool { return other == r })
	in.emit("installation_repositories", by, object{
		"action": "removed", "repositories_added": []object{},
		"repositories_removed": []object{{"id": r.ID, "name": r.Name, "full_name": r.FullName()}},
	})
}

func (in *Installation) revokeTokens() {
	for _, t := range in.hub.tokens {
		if t.installation == in {
			t.expires = time.Time{}
		}
	}
}
