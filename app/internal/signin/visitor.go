package signin

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/page"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var githubName = regexp.MustCompile(`^[\w.-]{1,100}$`)

// A Visitor is someone who has signed in, for the length of one request.
type Visitor struct {
	Login string

	auth *Auth
	// token is a function, so that printing a Visitor does not show it.
	token   func() string
	revoked atomic.Bool
}

type accessKey struct {
	token [sha256.Size]byte
	repo  string
}

type access struct {
	repo     github.Repo
	readable bool
	expires  time.Time
}

// Require serves people who are signed in, and sends the others to sign in. If GitHub refuses
// the visitor's token before next has written, the response is replaced with a new sign-in.
func (a *Auth) Require(next func(http.ResponseWriter, *http.Request, *Visitor)) http.Handler {
	return a.requireOAuthSettings(func(w http.ResponseWriter, r *http.Request) {
		var user session
		if !a.cookies.get(r, sessionCookie, &user, a.now()) {
			a.sendToSignIn(w, r, url.Values{})
			return
		}
		visitor := &Visitor{Login: user.Login, auth: a, token: func() string { return user.Token }}
		guarded := &guardedWriter{ResponseWriter: w, visitor: visitor}
		next(guarded, r, visitor)
		if guarded.started || !visitor.revoked.Load() {
			return
		}
		clear(w.Header())
		w.Header().Set("Cache-Control", "no-store")
		a.cookies.remove(w, sessionCookie)
		if a.now().Before(user.NoRetryUntil) {
			page.Problem(w, http.StatusUnauthorized, "GitHub refuses your sign-in",
				"It did not accept a new token either. Reload this page to try again.")
			return
		}
		a.sendToSignIn(w, r, url.Values{"again": {"1"}})
	})
}

func (a *Auth) sendToSignIn(w http.ResponseWriter, r *http.Request, query url.Values) {
	// A request from a script cannot follow a redirect to GitHub.
	if mode := r.Header.Get("Sec-Fetch-Mode"); mode != "" && mode != "navigate" {
		page.Problem(w, http.StatusUnauthorized, "You are signed out", "Reload the page to sign in.")
		return
	}
	query.Set("next", r.URL.RequestURI())
	// The cookie must be set at the address that GitHub will come back to.
	http.Redirect(w, r, a.publicURL+"/login?"+query.Encode(), http.StatusSeeOther)
}

// Repository asks GitHub, as the visitor, for a repository. It reports false
// if they cannot read it or there is none. An answer is kept for a minute.
func (v *Visitor) Repository(ctx context.Context, owner, name string) (github.Repo, bool, error) {
	for _, part := range []string{owner, name} {
		if !githubName.MatchString(part) || part == "." || part == ".." {
			return github.Repo{}, false, nil
		}
	}
	a := v.auth
	now := a.now()
	key := accessKey{sha256.Sum256([]byte(v.token())), strings.ToLower(owner + "/" + name)}
	if known, ok := a.accessCache.Get(key); ok && now.Before(known.expires) {
		return known.repo, known.readable, nil
	}
	client, err := github.NewUserClient(a.settings.APIURL(), v.token(), github.Repo{Owner: owner, Name: name})
	if err != nil {
		return github.Repo{}, false, err
	}
	repo, readable, err := client.Readable(ctx)
	if github.Status(err) == http.StatusUnauthorized {
		v.revoked.Store(true)
		return github.Repo{}, false, errors.New("GitHub no longer accepts this sign-in")
	} else if err != nil {
		return github.Repo{}, false, hideToken(v.token(), err)
	}
	a.accessCache.Put(key, access{repo, readable, now.Add(accessCacheTime)}, 2*len(key.repo))
	return repo, readable, nil
}

// A guardedWriter discards a response that begins after GitHub has refused the visitor's token.
type guardedWriter struct {
	http.ResponseWriter
	visitor *Visitor
	started bool
}

func (g *guardedWriter) open() bool {
	g.started = g.started || !g.visitor.revoked.Load()
	return g.started
}

func (g *guardedWriter) WriteHeader(status int) {
	if g.open() {
		g.ResponseWriter.WriteHeader(status)
	}
}

func (g *guardedWriter) Write(p []byte) (int, error) {
	if !g.open() {
		return len(p), nil
	}
	return g.ResponseWriter.Write(p)
}

func (g *guardedWriter) Flush() {
	if g.open() {
		_ = http.NewResponseController(g.ResponseWriter).Flush() // the next write reports a lost connection
	}
}

func (g *guardedWriter) Unwrap() http.ResponseWriter { return g.ResponseWriter }
