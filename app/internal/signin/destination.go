package signin

import (
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/handoff-gate/handoff/internal/page"
)

// maxPath keeps a pendingLogin within what a browser stores in one cookie.
const maxPath = 1500

// destination is the page to come back to: the one that the request names, or else our page that it came from.
func (a *Auth) destination(r *http.Request) string {
	if next := r.URL.Query().Get("next"); next != "" {
		return localPath(next)
	}
	from, err := url.Parse(r.Referer())
	if err != nil {
		return "/"
	}
	base := a.settings.PublicPath()
	isOurs := from.Host == r.Host || strings.EqualFold(from.Scheme+"://"+from.Host+base, a.publicURL)
	if !isOurs {
		return "/"
	}
	return localPath(page.TrimBase(from.RequestURI(), base))
}

// localPath returns next if no browser could take it for another site's address, and else the home page.
func localPath(next string) string {
	// Browsers drop control characters, and read a backslash as a slash.
	isAmbiguous := strings.Contains(next, `\`) || strings.ContainsFunc(next, unicode.IsControl)
	isLocal := strings.HasPrefix(next, "/") && !strings.HasPrefix(next, "//")
	address, _, _ := strings.Cut(next, "?")
	isSignIn := slices.Contains([]string{"/login", "/login/callback", "/logout"}, path.Clean(address))
	if !isLocal || isAmbiguous || isSignIn || len(next) > maxPath {
		return "/"
	}
	return next
}

func (a *Auth) signInURL(next string) string {
	// The cookie must be set at the address that GitHub will come back to.
	return a.publicURL + "/login?next=" + url.QueryEscape(next)
}

// newState makes the OAuth state. It carries the destination, which must outlast the sign-in's cookie.
func newState(next string) string {
	return rand.Text() + "." + base64.RawURLEncoding.EncodeToString([]byte(next))
}

// destinationIn reads a state that nothing vouches for, as anybody may name a destination at /login too.
func destinationIn(state string) string {
	_, encoded, _ := strings.Cut(state, ".")
	next, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return "/"
	}
	return localPath(string(next))
}
