package fakehub

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const appSlug = "handoff"

type token struct {
	installation *Installation
	repos        []*Repo // nil means all of the installation's
	permissions  map[string]string
	expires      time.Time
}

// UserToken issues a personal token. It sees public repositories, and those
// in which its user has a role or has opened a pull request.
func (h *Hub) UserToken(u *User) string {
	defer h.lockToWrite()()
	secret := "ghp_" + randomText(36)
	h.userTokens[secret] = u
	return secret
}

// RevokeUserTokens ends every token of this user.
func (h *Hub) RevokeUserTokens(u *User) {
	defer h.lockToWrite()()
	maps.DeleteFunc(h.userTokens, func(_ string, owner *User) bool { return owner == u })
}

func randomText(length int) (text string) {
	for len(text) < length {
		text += rand.Text()
	}
	return text[:length]
}

// Tokens returns every installation token issued so far, so that a test can look for leaks.
func (h *Hub) Tokens() []string {
	defer h.lockToRead()()
	return slices.Collect(maps.Keys(h.tokens))
}

// ExpireTokens ends the life of every token issued so far.
func (h *Hub) ExpireTokens() {
	defer h.lockToWrite()()
	for _, t := range h.tokens {
		t.expires = time.Time{}
	}
}

// asApp admits calls that carry the App's JWT.
func (h *Hub) asApp(e endpoint) endpoint {
	return func(c *call) reply {
		if err := h.checkJWT(c.Header.Get("Authorization")); err != nil {
			return refuse(http.StatusUnauthorized, "Bad JSON web token: "+err.Error())
		}
		return e(c)
	}
}

func (h *Hub) checkJWT(authorization string) error {
	scheme, raw, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return errors.New("the scheme must be Bearer")
	}
	claims := jwt.MapClaims{}
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}))
	if _, err := parser.ParseWithClaims(raw, claims, func(*jwt.Token) (any, error) { return h.key, nil }); err != nil {
		return err
	}
	now := time.Now()
	expiresTooLate := claims.VerifyExpiresAt(now.Add(10*time.Minute).Unix()+1, true)
	switch {
	case fmt.Sprint(claims["iss"]) != fmt.Sprint(AppID):
		return errors.New("iss is not this App")
	case !claims.VerifyIssuedAt(now.Unix(), true):
		return errors.New("iat must be in the past")
	case !claims.VerifyExpiresAt(now.Unix(), true) || expiresTooLate:
		return errors.New("exp must be within the next 10 minutes")
	}
	return nil
}

// inRepo admits calls whose token sees the repository and has the permission, written "name=level".
func (h *Hub) inRepo(permission string, e func(*Repo, *call) reply) endpoint {
	return func(c *call) reply {
		_, secret, _ := strings.Cut(c.Header.Get("Authorization"), " ")
		repo, status := h.authorize(secret, c.repoName(), permission)
		c.header.Set("X-Accepted-GitHub-Permissions", permission)
		if repo == nil {
			return refuse(status, http.StatusText(status))
		}
		return e(repo, c)
	}
}

// authorize returns the repository, or else the status to refuse with.
func (h *Hub) authorize(secret, fullName, permission string) (*Repo, int) {
	name, level, _ := strings.Cut(permission, "=")
	if user := h.userTokens[secret]; user != nil {
		repo := h.findRepo(fullName, user.canSee)
		switch {
		case repo == nil:
			return nil, http.StatusNotFound
		case permission == "checks=write":
			return nil, http.StatusForbidden // only Apps write check runs
		}
		return repo, http.StatusOK
	}
	t := h.liveToken(secret)
	anonymous := secret == ""
	readsCode := t != nil && (name == "contents" || name == "metadata")
	public := h.findRepo(fullName, func(r *Repo) bool { return r.public })
	repo := h.findRepo(fullName, func(r *Repo) bool { return t != nil && t.covers(r) })
	switch {
	case public != nil && level == "read" && (anonymous || readsCode):
		return public, http.StatusOK
	case t == nil:
		return nil, http.StatusUnauthorized
	case repo == nil:
		return nil, http.StatusNotFound
	case !permits(t.permissions, name, level):
		return nil, http.StatusForbidden
	}
	return repo, http.StatusOK
}

func (t *token) covers(r *Repo) bool {
	return r.Installation == t.installation && (t.repos == nil || slices.Contains(t.repos, r))
}

func (u *User) canSee(r *Repo) bool {
	return r.public || r.roles[u] != "" || slices.ContainsFunc(r.pulls, func(p *Pull) bool { return p.author == u })
}

// findRepo returns the first repository of that name that is wanted. Several installations can have one.
func (h *Hub) findRepo(fullName string, wanted func(*Repo) bool) *Repo {
	for _, in := range h.installations {
		repo := find(in.repos, func(r *Repo) bool { return strings.EqualFold(r.FullName(), fullName) && wanted(r) })
		if repo != nil {
			return repo
		}
	}
	return nil
}

func (h *Hub) liveToken(secret string) *token {
	if t := h.tokens[secret]; t != nil && time.Now().Before(t.expires) {
		return t
	}
	return nil
}

func permits(permissions map[string]string, name, level string) bool {
	return permissions[name] == level || (permissions[name] == "write" && level == "read")
}

func (h *Hub) getApp(*call) reply { return ok(h.appJSON(AppID)) }

func (in *Installation) createToken(c *call) reply {
	if in.suspended {
		return refuse(http.StatusForbidden, "This installation has been suspended")
	}
	var ask tokenRequest
	if len(c.body) > 0 {
		if err := json.Unmarshal(c.body, &ask); err != nil {
			return invalid(err)
		}
	}
	t, err := ask.newToken(in)
	if err != nil {
		return invalid(err)
	}
	// GitHub's newer tokens hold a JSON web token.
	secret := fmt.Sprintf("ghs_%d_eyJ%s.eyJ%s.%s", AppID, randomText(26), randomText(364), randomText(78))
	in.hub.tokens[secret] = t
	return created(object{"token": secret, "expires_at": timestamp(t.expires), "permissions": t.permissions})
}

type tokenRequest struct {
	Repositories  []string          `json:"repositories"`
	RepositoryIDs []int64           `json:"repository_ids"`
	Permissions   map[string]string `json:"permissions"`
}

func (ask tokenRequest) newToken(in *Installation) (*token, error) {
	t := &token{installation: in, permissions: in.grants.Permissions, expires: time.Now().Add(time.Hour)}
	for _, id := range ask.RepositoryIDs {
		t.repos = append(t.repos, find(in.repos, func(r *Repo) bool { return r.ID == id }))
	}
	for _, name := range ask.Repositories {
		t.repos = append(t.repos, find(in.repos, func(r *Repo) bool { return strings.EqualFold(r.Name, name) }))
	}
	if slices.Contains(t.repos, nil) {
		return nil, errors.New("a repository does not exist or is not accessible to the installation")
	}
	for name, level := range ask.Permissions {
		if !permits(t.permissions, name, level) {
			return nil, fmt.Errorf("%s=%s is not granted to this installation", name, level)
		}
	}
	if len(ask.Permissions) > 0 {
		t.permissions = ask.Permissions
		t.permissions["metadata"] = "read"
	}
	return t, nil
}

// ActionsAppID is GitHub Actions' App.
const ActionsAppID int64 = 15368

func (h *Hub) appJSON(id int64) object {
	slug := appSlug
	if id == ActionsAppID {
		slug = "github-actions"
	} else if id != AppID {
		slug = fmt.Sprintf("app-%d", id)
	}
	return object{
		"id": id, "node_id": nodeID("A", id), "slug": slug, "name": slug, "description": nil,
		"owner":        h.user("operator").json(),
		"external_url": h.URL, "html_url": h.URL + "/apps/" + slug,
		"created_at": timestamp(h.started), "updated_at": timestamp(h.started),
		"permissions": h.grants.Permissions,
		"events":      h.grants.Events,
	}
}
