package fakehub

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// User is an account: a person, a bot or an organization.
type User struct {
	ID    int64
	Login string
	Type  string // User, Bot or Organization

	hub *Hub
}

// User returns the account with this login, creating it at first use. A login that ends in
// "[bot]" is a bot. So are the well-known agents, which have the ids that they have on github.com.
func (h *Hub) User(login string) *User {
	defer h.lockToWrite()()
	return h.user(login)
}

func (h *Hub) user(login string) *User {
	if u := h.users[strings.ToLower(login)]; u != nil {
		return u
	}
	u := &User{Login: login, Type: "User", hub: h}
	u.ID = map[string]int64{
		"Copilot":                      198982749,
		"claude[bot]":                  209825114,
		"chatgpt-codex-connector[bot]": 199175422,
		"devin-ai-integration[bot]":    158243242,
		"cursor[bot]":                  206951365,
		"google-labs-jules[bot]":       161369871,
		"Claude":                       242468646,
		"Codex":                        242516109,
	}[login]
	if u.ID != 0 || strings.HasSuffix(login, "[bot]") {
		u.Type = "Bot"
	}
	if u.ID == 0 {
		u.ID = h.newID()
	}
	h.users[strings.ToLower(login)] = u
	return u
}

func (u *User) json() object {
	api := u.hub.APIURL + "/users/" + url.PathEscape(u.Login)
	return withLinks(object{
		"id": u.ID, "node_id": nodeID("U", u.ID), "login": u.Login, "type": u.Type,
		"url": api, "html_url": u.hub.URL + "/" + url.PathEscape(u.Login), "gravatar_id": "", "site_admin": false,
	}, api, "avatar events followers following gists organizations received_events repos starred subscriptions")
}

// SetRole gives a person a role in the repository: admin, maintain, write, triage or read.
func (r *Repo) SetRole(u *User, role string) {
	defer r.hub.lockToWrite()()
	r.roles[u] = role
}

// AddToTeam makes a person a member of one of the organization's teams.
func (in *Installation) AddToTeam(slug string, u *User) {
	defer in.hub.lockToWrite()()
	in.teams[slug] = append(in.teams[slug], u)
}

func (h *Hub) getTeamMembership(c *call) reply {
	t := c.token
	u := h.users[strings.ToLower(c.PathValue("username"))]
	switch {
	case t == nil:
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case !permits(t.permissions, "members", "read"):
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	case !strings.EqualFold(t.installation.account.Login, c.PathValue("org")),
		!slices.Contains(t.installation.teams[strings.ToLower(c.PathValue("team_slug"))], u):
		return notFound()
	}
	return ok(object{"role": "member", "state": "active", "url": h.URL + c.URL.EscapedPath()})
}

func (r *Repo) getPermission(c *call) reply {
	switch {
	case c.Header.Get("Authorization") == "":
		return refuse(http.StatusUnauthorized, "Requires authentication")
	case c.user != nil && !slices.Contains([]string{"admin", "maintain", "write"}, r.roles[c.user]):
		return refuse(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	u := r.hub.users[strings.ToLower(c.PathValue("username"))]
	if u == nil || u.Login == "Copilot" {
		return notFound()
	}
	role := r.roles[u]
	permission := "read" // repositories here are public, so strangers may read
	switch {
	case u.Type == "Bot":
		role = ""
		permission = "none"
	case role == "admin":
		permission = "admin"
	case role == "maintain", role == "write":
		permission = "write"
	case role == "":
		role = "read"
	}
	user := u.json()
	user["role_name"] = role
	return ok(object{"permission": permission, "role_name": role, "user": user})
}
