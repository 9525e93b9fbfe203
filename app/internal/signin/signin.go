// Package signin signs people in through the GitHub App, and asks GitHub what each may read.
// A session is one encrypted cookie, so every server that has the seed accepts it.
package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"
	"unicode"

	"golang.org/x/oauth2"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/memo"
	"github.com/handoff-gate/handoff/internal/page"
)

const (
	sessionLifetime = 8 * time.Hour
	loginTimeout    = 10 * time.Minute
	accessCacheTime = time.Minute
	githubTimeout   = 30 * time.Second
	memoBytes       = 4 << 20
	// maxPath keeps a pendingLogin within what a browser stores in one cookie.
	maxPath = 1500

	sessionCookie = "handoff_session"
	// loginCookie is followed by the state, so that several tabs can sign in at once.
	loginCookie = "handoff_login_"
)

// Options configure an Auth.
type Options struct {
	Settings config.Settings
	// Seed is the secret behind the cookies' key.
	Seed [32]byte
	Log  *slog.Logger
}

// Auth signs people in and out, and guards the pages.
type Auth struct {
	settings config.Settings
	log      *slog.Logger
	// publicURL is the public URL with no slash at its end, or empty.
	publicURL   string
	oauth       oauth2.Config
	cookies     cookieStore
	now         func() time.Time
	usedStates  *memo.Memo[string, struct{}]
	accessCache *memo.Memo[accessKey, access]
}

// A pendingLogin is a sign-in that has started. Like session, it is stored in a cookie as JSON.
type pendingLogin struct {
	Verifier string `json:"Verifier"`
	// Next is the page to return to.
	Next string `json:"Next"`
	// Again is set when GitHub refused the previous session's token.
	Again bool `json:"Again"`
}

type session struct {
	Login string `json:"Login"`
	Token string `json:"Token"`
	// NoRetryUntil prevents a redirect loop when GitHub refuses new tokens too.
	NoRetryUntil time.Time `json:"NoRetryUntil"`
}

// New returns an Auth. It does not contact GitHub.
func New(options Options) *Auth {
	settings := options.Settings
	web := strings.TrimRight(settings.GitHubURL, "/")
	a := &Auth{
		settings:    settings,
		log:         options.Log,
		publicURL:   strings.TrimRight(settings.PublicURL, "/"),
		now:         time.Now,
		cookies:     newCookieStore(options.Seed, strings.HasPrefix(strings.ToLower(settings.PublicURL), "https:")),
		usedStates:  memo.New[string, struct{}](memoBytes),
		accessCache: memo.New[accessKey, access](memoBytes),
		oauth: oauth2.Config{
			ClientID: settings.ClientID, ClientSecret: settings.ClientSecret,
			Endpoint: oauth2.Endpoint{
				AuthURL:   web + "/login/oauth/authorize",
				TokenURL:  web + "/login/oauth/access_token",
				AuthStyle: oauth2.AuthStyleInParams,
			},
		},
	}
	if a.publicURL != "" { // else GitHub uses the App's first callback URL
		a.oauth.RedirectURL = a.publicURL + "/login/callback"
	}
	return a
}

// Routes adds the addresses for signing in and out.
func (a *Auth) Routes(mux *http.ServeMux) {
	mux.Handle("GET /login", a.requireOAuthSettings(a.login))
	mux.Handle("GET /login/callback", a.requireOAuthSettings(a.callback))
	mux.Handle("POST /logout", a.requireOAuthSettings(a.logout))
}

func (a *Auth) requireOAuthSettings(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if a.settings.ClientID == "" || a.settings.ClientSecret == "" {
			page.Problem(w, http.StatusServiceUnavailable, "Sign-in is not set up",
				"To open these pages, the operator must set HANDOFF_CLIENT_ID and HANDOFF_CLIENT_SECRET from the "+
					"GitHub App's settings page, and add this server's /login/callback there as a callback URL. "+
					"The checks on GitHub work without sign-in.")
			return
		}
		next(w, r)
	})
}

func (a *Auth) login(w http.ResponseWriter, r *http.Request) {
	state := rand.Text()
	pending := pendingLogin{
		Verifier: oauth2.GenerateVerifier(),
		Next:     localPath(r.FormValue("next")),
		Again:    r.FormValue("again") != "",
	}
	a.cookies.set(w, loginCookie+state, pending, a.now(), loginTimeout)
	http.Redirect(w, r, a.oauth.AuthCodeURL(state, oauth2.S256ChallengeOption(pending.Verifier)), http.StatusFound)
}

// localPath returns next if no browser could take it for another site's address, and else the home page.
func localPath(next string) string {
	// Browsers drop control characters, and read a backslash as a slash.
	isAmbiguous := strings.Contains(next, `\`) || strings.ContainsFunc(next, unicode.IsControl)
	isLocal := strings.HasPrefix(next, "/") && !strings.HasPrefix(next, "//")
	if !isLocal || isAmbiguous || len(next) > maxPath {
		return "/"
	}
	return next
}

func (a *Auth) callback(w http.ResponseWriter, r *http.Request) {
	state := r.FormValue("state")
	var pending pendingLogin
	if _, used := a.usedStates.Get(state); used || !a.cookies.get(r, loginCookie+state, &pending, a.now()) {
		page.Problem(w, http.StatusBadRequest, "This sign-in has expired",
			"It was already used, took too long or began in another browser. Open the page again from GitHub, "+
				"with cookies allowed.")
		return
	}
	a.usedStates.Put(state, struct{}{}, len(state))
	a.cookies.remove(w, loginCookie+state)
	if r.FormValue("error") == "access_denied" {
		page.Problem(w, http.StatusForbidden, "Sign-in was cancelled",
			"Handoff needs to know who you are, so that it shows only the repositories that you can read.")
		return
	}
	user, lifetime, err := a.exchange(r.Context(), r.FormValue("code"), pending.Verifier)
	if err != nil {
		a.log.Warn("sign-in failed", "error", err)
		page.Problem(w, http.StatusBadGateway, "GitHub did not sign you in",
			"Open the page again. If this happens again, the operator should check HANDOFF_CLIENT_ID, "+
				"HANDOFF_CLIENT_SECRET and the App's callback URL.")
		return
	}
	if pending.Again {
		user.NoRetryUntil = a.now().Add(accessCacheTime)
	}
	a.cookies.set(w, sessionCookie, user, a.now(), lifetime)
	http.Redirect(w, r, pending.Next, http.StatusSeeOther)
}

func (a *Auth) exchange(ctx context.Context, code, verifier string) (session, time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, githubTimeout)
	defer cancel()
	token, err := a.oauth.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text holds the whole reply, in which a proxy may repeat the client secret.
		return session{}, 0, fmt.Errorf("exchange the code: "+
			"status %d %s", refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		return session{}, 0, fmt.Errorf("exchange the code: %w", err)
	}
	client, err := github.NewUserClient(a.settings.APIURL(), token.AccessToken, github.Repo{})
	if err != nil {
		return session{}, 0, err
	}
	account, err := client.Self(ctx)
	if err != nil {
		return session{}, 0, fmt.Errorf("read the account: %w", hideToken(token.AccessToken, err))
	}
	lifetime := sessionLifetime
	if !token.Expiry.IsZero() {
		lifetime = min(lifetime, time.Until(token.Expiry))
	}
	return session{Login: account.Login, Token: token.AccessToken}, lifetime, nil
}

// logout also revokes the token, which ends any copy of the cookie.
// Another site's form carries no SameSite cookie, so it changes nothing.
func (a *Auth) logout(w http.ResponseWriter, r *http.Request) {
	var user session
	if a.cookies.get(r, sessionCookie, &user, a.now()) {
		a.cookies.remove(w, sessionCookie)
		err := github.RevokeUserToken(r.Context(), a.settings.APIURL(), a.oauth.ClientID, a.oauth.ClientSecret,
			user.Token)
		if err != nil {
			a.log.Warn("GitHub did not revoke a token at sign-out", "status", github.Status(err))
		}
	}
	page.Problem(w, http.StatusOK, "You are signed out", "Open a check's Details link on GitHub to sign in again.")
}

// hideToken keeps a token out of an error that quotes GitHub's reply.
func hideToken(token string, err error) error {
	return errors.New(strings.ReplaceAll(err.Error(), token, "[token]"))
}
