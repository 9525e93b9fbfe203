package signin

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/handoff-gate/handoff/internal/page"
)

const (
	// sessionPoll is how soon a quiet stream ends after its session.
	sessionPoll = 500 * time.Millisecond
	// maxAnonymous bounds the requests of strangers that are open at once, as each stream polls the database.
	maxAnonymous = 256
)

var errTokenRefused = errors.New("GitHub no longer accepts this sign-in")

// A Handler serves a page to a visitor.
type Handler func(http.ResponseWriter, *http.Request, *Visitor)

// Require serves people who are signed in, and sends the others to sign in.
func (a *Auth) Require(next Handler) http.Handler { return a.guard(next, a.sendToSignIn) }

// Admit is Require, except that with public pages it also serves those who are not
// signed in. Such a Visitor has no Login, and can read only public repositories.
func (a *Auth) Admit(next Handler) http.Handler {
	if !a.settings.HasPublicPages() {
		return a.Require(next)
	}
	return a.guard(next, func(w http.ResponseWriter, r *http.Request) {
		defer a.anonymous.Add(-1)
		if a.anonymous.Add(1) > maxAnonymous {
			page.Problem(w, http.StatusServiceUnavailable, "Too many visitors",
				"Too many people are reading without signing in. Try again in a moment.")
			return
		}
		visitor := &Visitor{auth: a}
		if a.isSetUp() {
			visitor.SignInURL = a.signInURL(r.URL.RequestURI())
		}
		next(w, r, visitor)
	})
}

// Refuse answers a visitor who asked for a repository that they cannot read, or that does not exist.
func (a *Auth) Refuse(w http.ResponseWriter, r *http.Request, visitor *Visitor) {
	switch {
	case visitor.Login != "":
		page.NotFound(w)
	case a.isSetUp():
		a.sendToSignIn(w, r)
	default:
		page.Problem(w, http.StatusNotFound, "Not found",
			"There is no such page, or its repository is not public. Sign-in is not set up on this server.")
	}
}

func (a *Auth) guard(next Handler, signedOut http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		switch user, err := a.sessionOf(r); {
		case errors.Is(err, errSignedOut):
			signedOut(w, r)
		case err != nil:
			a.unavailable(w, err)
		default:
			a.serveSession(w, r, user, next)
		}
	})
}

// serveSession cancels the request once the session ends or GitHub refuses its token.
// If next has not written by then, its response is replaced.
func (a *Auth) serveSession(w http.ResponseWriter, r *http.Request, user session, next Handler) {
	ctx, stop := context.WithCancelCause(r.Context())
	defer stop(nil)
	check := func() {
		if err := a.checkSession(ctx, user.ID); err != nil {
			stop(err)
		}
	}
	go poll(ctx, check)
	guarded := &guardedWriter{ResponseWriter: w, ctx: ctx, check: check}
	visitor := &Visitor{Login: user.Login, auth: a, token: func() string { return user.Token }, stop: stop}
	next(guarded, r.WithContext(ctx), visitor)

	cause := context.Cause(ctx)
	if cause == nil || guarded.started || r.Context().Err() != nil {
		return
	}
	clear(w.Header())
	w.Header().Set("Cache-Control", "no-store")
	switch {
	case errors.Is(cause, errTokenRefused):
		a.signInAgain(w, r, user)
	case errors.Is(cause, errSignedOut):
		a.signedOutNotice(http.StatusUnauthorized, r.URL.RequestURI()).Write(w)
	default:
		a.unavailable(w, cause)
	}
}

func poll(ctx context.Context, check func()) {
	for ticks := time.Tick(sessionPoll); ; check() {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// signInAgain replaces a session whose token GitHub refuses.
func (a *Auth) signInAgain(w http.ResponseWriter, r *http.Request, user session) {
	if err := a.db.EndSession(r.Context(), user.ID); err != nil {
		a.unavailable(w, err)
		return
	}
	a.cookies.remove(w, sessionCookie)
	next := r.URL.RequestURI()
	switch {
	case a.now().Before(user.NoRetryUntil):
		a.failSignIn(w, r, next, http.StatusUnauthorized, "GitHub refuses your sign-in",
			"It did not accept a new token either.")
	case isFromProgram(r):
		a.signInNotice(next).Write(w)
	default:
		http.Redirect(w, r, a.signInURL(next)+"&again=1", http.StatusSeeOther)
	}
}

func (a *Auth) sendToSignIn(w http.ResponseWriter, r *http.Request) {
	next := r.URL.RequestURI()
	// Whoever comes from a public page may well be an outsider, whom GitHub would not send back.
	leftPublicPage := a.settings.HasPublicPages() && r.Header.Get("Sec-Fetch-Site") == "same-origin"
	switch {
	case !a.isSetUp():
		a.notSetUp(w)
	case isFromProgram(r), leftPublicPage:
		a.signInNotice(next).Write(w)
	case r.Header.Get("Sec-Fetch-Mode") == "navigate" && a.hasUnfinishedSignIn(r, next):
		a.failSignIn(w, r, next, http.StatusUnauthorized, "Sign-in did not finish",
			"You went to GitHub to sign in for this page, and it did not send you back.")
	default:
		http.Redirect(w, r, a.signInURL(next), http.StatusSeeOther)
	}
}

// isFromProgram reports whether the client could not follow a redirect to GitHub's sign-in.
func isFromProgram(r *http.Request) bool {
	mode := r.Header.Get("Sec-Fetch-Mode")
	isScript := mode != "" && mode != "navigate"
	return isScript || page.WantsJSON(r)
}

// A guardedWriter lets nothing more through once its request has been stopped.
type guardedWriter struct {
	http.ResponseWriter
	ctx context.Context
	// check stops the request if its session has ended.
	check              func()
	started, streaming bool
}

func (g *guardedWriter) open() error {
	if g.streaming {
		g.check() // so that not one event follows a sign-out
	}
	// A page that has begun is finished.
	if g.ctx.Err() != nil && (g.streaming || !g.started) {
		return context.Cause(g.ctx)
	}
	g.started = true
	return nil
}

func (g *guardedWriter) WriteHeader(status int) {
	if g.open() == nil {
		g.ResponseWriter.WriteHeader(status)
	}
}

func (g *guardedWriter) Write(p []byte) (int, error) {
	if err := g.open(); err != nil {
		return 0, err
	}
	return g.ResponseWriter.Write(p)
}

func (g *guardedWriter) Flush() {
	if g.started || g.open() == nil {
		g.streaming = true
		_ = http.NewResponseController(g.ResponseWriter).Flush() // the next write reports a lost connection
	}
}

func (g *guardedWriter) Unwrap() http.ResponseWriter { return g.ResponseWriter }
