package fakehub

import (
	"fmt"
	"net/http"
	"strings"
)

// Grants are what the App asks for, or what an installation has approved.
type Grants struct {
	Permissions map[string]string
	Events      []string
}

// DefaultGrants are those of a new hub's App.
func DefaultGrants() Grants {
	return Grants{appPermissions(), []string{"check_run", "check_suite", "deployment", "issue_comment", "merge_group", "pull_request", "push", "release"}}
}

// Ask changes what the App asks for. Installations made earlier keep what they approved.
// It bears on their tokens, and not on which webhooks are sent.
func (h *Hub) Ask(grants Grants) {
	defer h.change()()
	h.grants = grants
}

func (h *Hub) listInstallations(c *call) reply {
	return ok(each(page(c, h.installations), (*Installation).json))
}

func (h *Hub) getInstallation(c *call) reply {
	for _, in := range h.installations {
		if in.ID == c.number("installation_id") {
			return ok(in.json())
		}
	}
	return notFound()
}

func (h *Hub) getRepoInstallation(c *call) reply {
	name := c.PathValue("owner") + "/" + c.PathValue("repo")
	for _, in := range h.installations {
		if in.find(func(r *Repo) bool { return strings.EqualFold(r.FullName(), name) }) != nil {
			return ok(in.json())
		}
	}
	return notFound()
}

func (h *Hub) listTokenRepos(c *call) reply {
	_, secret, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	t := h.liveToken(secret)
	if t == nil {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	repos := t.repos
	if repos == nil {
		repos = t.installation.repos
	}
	return ok(object{"total_count": len(repos), "repositories": each(page(c, repos), (*Repo).json)})
}

func (in *Installation) json() object {
	h, account := in.hub, in.account.json()
	// GitHub's description asks for an enterprise's fields in every account.
	account["name"], account["slug"], account["created_at"], account["updated_at"] = in.account.Login, in.account.Login, nil, nil
	o := object{
		"id": in.ID, "app_id": AppID, "app_slug": appSlug, "account": account,
		"target_id": in.account.ID, "target_type": in.account.Type, "repository_selection": "selected", "single_file_name": nil,
		"permissions": in.grants.Permissions, "events": in.grants.Events,
		"access_tokens_url": fmt.Sprintf("%s/app/installations/%d/access_tokens", h.APIURL, in.ID),
		"repositories_url":  h.APIURL + "/installation/repositories",
		"html_url":          fmt.Sprintf("%s/organizations/%s/settings/installations/%d", h.URL, in.account.Login, in.ID),
		"created_at":        timestamp(h.started), "updated_at": timestamp(h.started), "suspended_at": nil, "suspended_by": nil,
	}
	if in.suspended {
		o["suspended_at"], o["suspended_by"] = timestamp(h.started), h.user("operator").json()
	}
	return o
}
