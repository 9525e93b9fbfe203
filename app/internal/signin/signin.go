// Package signin signs people in through the GitHub App, and asks GitHub what each may read.
// A session is an encrypted cookie and a row in the database, so every server accepts it, and any can end it.
package signin

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/memo"
)

const (
	loginTimeout    = 10 * time.Minute
	accessCacheTime = time.Minute
	githubTimeout   = 30 * time.Second
	memoBytes       = 4 << 20

	// loginCookie is followed by a hash of the state, so that several tabs can sign in at once.
	loginCookie = "handoff_login_"
)

// Options configure an Auth.
type Options struct {
	Settings config.Settings
	DB       *store.DB
	// GitHub says which repositories are public.
	GitHub *github.App
	// Seed is the secret behind the cookies' key.
	Seed [32]byte
	Log  *slog.Logger
}

// Auth signs people in and out, and guards the pages.
type Auth struct {
	settings config.Settings
	db       *store.DB
	github   *github.App
	log      *slog.Logger
	// publicURL is the public URL with no slash at its end, or empty.
	publicURL   string
	oauth       oauth2.Config
	cookies     cookieStore
	now         func() time.Time
	usedStates  *memo.Memo[string, struct{}]
	accessCache *memo.Memo[accessKey, access]

	publicLists sharedAnswers[reposByName]
	stillPublic sharedAnswers[bool]
	// anonymous counts the open requests of those who are not signed in.
	anonymous atomic.Int64
}

// A pendingLogin is a sign-in that has started. Like session, it is stored in a cookie as JSON.
type pendingLogin struct {
	Verifier string `json:"Verifier"`
	// Next is the page to return to.
	Next string `json:"Next"`
	// Again is set when GitHub refused the previous session's token.
	Again bool `json:"Again"`
}

// New returns an Auth. It does not contact GitHub.
func New(options Options) *Auth {
	settings := options.Settings
	web := strings.TrimRight(settings.GitHubURL, "/")
	a := &Auth{
		settings:    settings,
		db:          options.DB,
		github:      options.GitHub,
		log:         options.Log,
		publicURL:   strings.TrimRight(settings.PublicURL, "/"),
		now:         time.Now,
		cookies:     newCookieStore(options.Seed, settings),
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
	mux.Handle("GET /signed-out", a.requireOAuthSettings(a.showSignedOut))
	mux.Handle("GET /session", a.requireOAuthSettings(a.showSession))
}

func (a *Auth) isSetUp() bool { return a.settings.ClientID != "" && a.settings.ClientSecret != "" }

func (a *Auth) requireOAuthSettings(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if !a.isSetUp() {
			a.notSetUp(w)
			return
		}
		next(w, r)
	})
}

func (a *Auth) login(w http.ResponseWriter, r *http.Request) {
	pending := pendingLogin{
		Verifier: oauth2.GenerateVerifier(),
		Next:     a.destination(r),
		Again:    r.FormValue("again") != "",
	}
	state := newState(pending.Next)
	a.cookies.set(w, cookieFor(state), pending, a.now(), loginTimeout)
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(pending.Verifier)}
	if r.FormValue("switch") != "" {
		options = append(options, oauth2.SetAuthURLParam("prompt", "select_account"))
	}
	http.Redirect(w, r, a.oauth.AuthCodeURL(state, options...), http.StatusFound)
}

func cookieFor(state string) string {
	hash := sha256.Sum256([]byte(state))
	return loginCookie + hex.EncodeToString(hash[:16])
}

// hasUnfinishedSignIn reports whether this browser went to GitHub for the same page, and has not come back.
func (a *Auth) hasUnfinishedSignIn(r *http.Request, next string) bool {
	return slices.ContainsFunc(a.cookies.names(r, loginCookie), func(name string) bool {
		var pending pendingLogin
		return a.cookies.get(r, name, &pending, a.now()) && pending.Next == next
	})
}

func (a *Auth) callback(w http.ResponseWriter, r *http.Request) {
	state := r.FormValue("state")
	cookie := cookieFor(state)
	var pending pendingLogin
	if _, used := a.usedStates.Get(cookie); used || !a.cookies.get(r, cookie, &pending, a.now()) {
		a.failSignIn(w, r, destinationIn(state), http.StatusBadRequest, "This sign-in has expired",
			"It was already used, took too long or began in another browser. Try again, with cookies allowed.")
		return
	}
	a.usedStates.Put(cookie, struct{}{}, len(cookie))
	a.cookies.remove(w, cookie)
	if r.FormValue("error") == "access_denied" {
		a.failSignIn(w, r, pending.Next, http.StatusForbidden, "Sign-in was cancelled",
			"Handoff needs to know who you are, so that it shows only the repositories that you can read.")
		return
	}
	user, lifetime, err := a.exchange(r.Context(), r.FormValue("code"), pending.Verifier)
	if err != nil {
		a.log.Warn("sign-in failed", "error", err)
		a.failSignIn(w, r, pending.Next, http.StatusBadGateway, "GitHub did not sign you in",
			"If this happens again, the operator should check HANDOFF_CLIENT_ID, "+
				"HANDOFF_CLIENT_SECRET and the App's callback URL.")
		return
	}
	if pending.Again {
		user.NoRetryUntil = a.now().Add(accessCacheTime)
	}
	if err := a.startSession(w, r, user, lifetime); err != nil {
		a.log.Error("sign-in failed", "error", err)
		a.failSignIn(w, r, pending.Next, http.StatusServiceUnavailable, "Handoff could not sign you in",
			"The database did not answer. Try again in a moment.")
		return
	}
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
