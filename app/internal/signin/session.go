package signin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/page"
)

const (
	sessionCookie   = "handoff_session"
	sessionLifetime = 8 * time.Hour
	databaseTimeout = 10 * time.Second
	// revokeTimeout is short, as the person waits and their session has already ended.
	revokeTimeout = 3 * time.Second
)

var errSignedOut = errors.New("not signed in")

// A session is stored in a cookie as JSON. It counts only while the database has its ID.
type session struct {
	ID    string `json:"ID"`
	Login string `json:"Login"`
	Token string `json:"Token"`
	// NoRetryUntil prevents a redirect loop when GitHub refuses new tokens too.
	NoRetryUntil time.Time `json:"NoRetryUntil"`
}

// sessionOf returns the request's live session, or errSignedOut, or the database's error.
func (a *Auth) sessionOf(r *http.Request) (session, error) {
	var user session
	if !a.isSetUp() || !a.cookies.get(r, sessionCookie, &user, a.now()) {
		return session{}, errSignedOut
	}
	if err := a.checkSession(r.Context(), user.ID); err != nil {
		return session{}, err
	}
	return user, nil
}

// checkSession asks the database every time, since another process may have ended the session.
func (a *Auth) checkSession(ctx context.Context, id string) error {
	// A query that is cancelled costs its connection.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), databaseTimeout)
	defer cancel()
	live, err := a.db.Sessions.IsLive(ctx, id, a.now())
	if err == nil && !live {
		return errSignedOut
	}
	return err
}

// startSession leaves the browser with one session, so that one sign-out ends all that its tabs have open.
func (a *Auth) startSession(w http.ResponseWriter, r *http.Request, user session, lifetime time.Duration) (err error) {
	ctx, cancel := context.WithTimeout(r.Context(), databaseTimeout)
	defer cancel()
	expires := a.now().Add(lifetime)
	var previous session
	var extended bool
	if a.cookies.get(r, sessionCookie, &previous, a.now()) {
		if previous.Login == user.Login {
			user.ID = previous.ID
			extended, err = a.db.Sessions.Extend(ctx, previous.ID, expires)
		} else {
			err = a.endSession(ctx, previous)
		}
	}
	if err == nil && !extended {
		user.ID, err = a.db.Sessions.Start(ctx, expires)
	}
	if err != nil {
		return err
	}
	a.cookies.set(w, sessionCookie, user, a.now(), lifetime)
	return nil
}

// endSession goes on if the browser leaves. It also revokes the token, but does not depend on that.
func (a *Auth) endSession(ctx context.Context, user session) error {
	ctx = context.WithoutCancel(ctx)
	ending, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	endErr := a.db.EndSession(ending, user.ID)

	revoking, cancel := context.WithTimeout(ctx, revokeTimeout)
	defer cancel()
	err := github.RevokeUserToken(revoking, a.settings.APIURL(), a.oauth.ClientID, a.oauth.ClientSecret, user.Token)
	if err != nil {
		a.log.Warn("GitHub did not revoke a token at sign-out", "status", github.Status(err))
	}
	return endErr
}

// logout ends this browser's session. Another site's form carries no SameSite cookie, so it changes nothing.
func (a *Auth) logout(w http.ResponseWriter, r *http.Request) {
	var user session
	if a.cookies.get(r, sessionCookie, &user, a.now()) {
		if err := a.endSession(r.Context(), user); err != nil {
			a.log.Error("sign-out failed", "error", err)
			// The cookie stays, or nothing could end a copy of it.
			page.Notice{
				Account: page.Account{Login: user.Login},
				Status:  http.StatusServiceUnavailable,
				Title:   "Sign-out did not finish",
				Text:    "The database did not answer, so your session has not ended. Press Sign out again in a moment.",
			}.Write(w)
			return
		}
		a.cookies.remove(w, sessionCookie)
	}
	for _, name := range a.cookies.names(r, loginCookie) {
		a.cookies.remove(w, name)
	}
	a.signedOutNotice(http.StatusOK, a.destination(r)).Write(w)
}

// showSignedOut is where a tab goes when its session has ended elsewhere.
func (a *Auth) showSignedOut(w http.ResponseWriter, r *http.Request) {
	switch _, err := a.sessionOf(r); {
	case errors.Is(err, errSignedOut):
		a.signedOutNotice(http.StatusOK, a.destination(r)).Write(w)
	case err != nil:
		a.unavailable(w, err)
	default:
		http.Redirect(w, r, a.destination(r), http.StatusSeeOther)
	}
}

// showSession tells a page's script who is signed in.
func (a *Auth) showSession(w http.ResponseWriter, r *http.Request) {
	switch user, err := a.sessionOf(r); {
	case errors.Is(err, errSignedOut):
		a.signedOutNotice(http.StatusUnauthorized, "/").Write(w)
	case err != nil:
		a.unavailable(w, err)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"login": user.Login})
	}
}

// Account says who made a request, for an error page. Its link names no destination, so that a 404 has no address
// in it: the sign-in takes that from the Referer.
func (a *Auth) Account(r *http.Request) page.Account {
	switch user, err := a.sessionOf(r); {
	case err == nil:
		return page.Account{Login: user.Login, SignInURL: a.publicURL + "/login?switch=1"}
	case errors.Is(err, errSignedOut) && a.isSetUp():
		return page.Account{SignInURL: a.publicURL + "/login"}
	}
	return page.Account{}
}

// hideToken keeps a token out of an error that quotes GitHub's reply.
func hideToken(token string, err error) error {
	return errors.New(strings.ReplaceAll(err.Error(), token, "[token]"))
}
