package fakehub

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
)

// UserToken issues a personal token. It sees public repositories, and those
// in which its user has a role or has opened a pull request.
func (h *Hub) UserToken(u *User) string {
	defer h.change()()
	secret := "ghp_" + (rand.Text() + rand.Text())[:36]
	h.userTokens[secret] = u
	return secret
}

func (h *Hub) authorizeUser(u *User, fullName, permission string) (*Repo, int) {
	for _, in := range h.installations {
		repo := in.find(func(r *Repo) bool { return strings.EqualFold(r.FullName(), fullName) && r.visibleTo(u) })
		if repo != nil && permission == "checks=write" {
			return nil, http.StatusForbidden // only Apps write check runs
		}
		if repo != nil {
			return repo, http.StatusOK
		}
	}
	return nil, http.StatusNotFound
}

func (r *Repo) visibleTo(u *User) bool {
	return r.public || r.roles[u] != "" || slices.ContainsFunc(r.pulls, func(p *Pull) bool { return p.author == u })
}
