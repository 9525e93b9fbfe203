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
	sessionLife   = 8 * time.Hour
	attemptLife   = 10 * time.Minute
	answerLife    = time.Minute
	githubTimeout = 30 * time.Second
	memoBytes     = 4 << 20
	// maxPath keeps an attempt within what a browser stores in one cookie.
	maxPath = 1500

	sessionCookie = "handoff_session"
	// attemptCookie is followed by the state, so that several tabs can sign in at once.
	attemptCookie = "handoff_login_"
)

// Options configure a Door.
type Options struct {
	Settings config.Settings
	// Seed is the secret behind the cookies' key.
	Seed [32]byte
	Log  *slog.Logger
}

// A Door stands before the pages.
type Door struct {
	settings config.Settings
	log      *slog.Logger
	// root is the public URL with no slash at its end, or empty.
	root    string
	oauth   oauth2.Config
	cookies jar
	now     func() time.Time
	spent   *memo.Memo[string, struct{}]
	answers *memo.Memo[question, answer]
}

// An attempt is a sign-in that is under way.
type attempt struct {
	Verifier, Next string
	// Again is set when GitHub refused the previous session's token.
	Again bool
}

type session struct {
	Login, Token string
	// NoRetryUntil keeps a GitHub that refuses even new tokens from sending the browser in circles.
	NoRetryUntil time.Time
}

// New makes no request.
func New(options Options) *Door {
	settings := options.Settings
	web := strings.TrimRight(settings.GitHubURL, "/")
	d := &Door{
		settings: settings, log: options.Log, root: strings.TrimRight(settings.PublicURL, "/"), now: time.Now,
		cookies: newJar(options.Seed, strings.HasPrefix(strings.ToLower(settings.PublicURL), "https:")),
		spent:   memo.New[string, struct{}](memoBytes), answers: memo.New[question, answer](memoBytes),
		oauth: oauth2.Config{
			ClientID: settings.ClientID, ClientSecret: settings.ClientSecret,
			Endpoint: oauth2.Endpoint{AuthURL: web + "/login/oauth/authorize", TokenURL: web + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams},
		},
	}
	if d.root != "" { // else GitHub uses the App's first callback URL
		d.oauth.RedirectURL = d.root + "/login/callback"
	}
	return d
}

// Routes adds the addresses for signing in and out.
func (d *Door) Routes(mux *http.ServeMux) {
	mux.Handle("GET /login", d.configured(d.begin))
	mux.Handle("GET /login/callback", d.configured(d.finish))
	mux.Handle("POST /logout", d.configured(d.leave))
}

func (d *Door) configured(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if d.settings.ClientID == "" || d.settings.ClientSecret == "" {
			page.Problem(w, http.StatusServiceUnavailable, "Sign-in is not set up",
				"These pages stay closed until the operator sets HANDOFF_CLIENT_ID and HANDOFF_CLIENT_SECRET from the GitHub App's settings page, "+
					"and adds this server's /login/callback there as a callback URL. The checks on GitHub work without them.")
			return
		}
		next(w, r)
	})
}

func (d *Door) begin(w http.ResponseWriter, r *http.Request) {
	state := rand.Text()
	try := attempt{Verifier: oauth2.GenerateVerifier(), Next: localPath(r.FormValue("next")), Again: r.FormValue("again") != ""}
	d.cookies.put(w, attemptCookie+state, try, d.now(), attemptLife)
	http.Redirect(w, r, d.oauth.AuthCodeURL(state, oauth2.S256ChallengeOption(try.Verifier)), http.StatusFound)
}

// localPath returns next if no browser could take it for another site's address, and else the home page.
func localPath(next string) string {
	// Browsers drop control characters, and read a backslash as a slash.
	if len(next) > maxPath || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") ||
		strings.Contains(next, `\`) || strings.ContainsFunc(next, unicode.IsControl) {
		return "/"
	}
	return next
}

func (d *Door) finish(w http.ResponseWriter, r *http.Request) {
	state := r.FormValue("state")
	var try attempt
	if _, spent := d.spent.Get(state); spent || !d.cookies.get(r, attemptCookie+state, &try, d.now()) {
		page.Problem(w, http.StatusBadRequest, "This sign-in has expired",
			"It was already used, took too long or began in another browser. Open the page again from GitHub, with cookies allowed.")
		return
	}
	d.spent.Put(state, struct{}{}, len(state))
	d.cookies.drop(w, attemptCookie+state)
	if r.FormValue("error") == "access_denied" {
		page.Problem(w, http.StatusForbidden, "Sign-in was cancelled", "Handoff needs to know who you are, to show you only repositories that you can read.")
		return
	}
	who, life, err := d.exchange(r.Context(), r.FormValue("code"), try.Verifier)
	if err != nil {
		d.log.Warn("sign-in failed", "error", err)
		page.Problem(w, http.StatusBadGateway, "GitHub did not sign you in",
			"Open the page again. If this goes on, the operator should check HANDOFF_CLIENT_ID, HANDOFF_CLIENT_SECRET and the App's callback URL.")
		return
	}
	if try.Again {
		who.NoRetryUntil = d.now().Add(answerLife)
	}
	d.cookies.put(w, sessionCookie, who, d.now(), life)
	http.Redirect(w, r, try.Next, http.StatusSeeOther)
}

func (d *Door) exchange(ctx context.Context, code, verifier string) (who session, life time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, githubTimeout)
	defer cancel()
	token, err := d.oauth.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text holds the whole reply, in which a proxy may repeat the client secret.
		return who, 0, fmt.Errorf("exchange the code: status %d %s", refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		return who, 0, fmt.Errorf("exchange the code: %w", err)
	}
	client, err := github.NewUserClient(d.settings.APIURL(), token.AccessToken, github.Repo{})
	if err != nil {
		return who, 0, err
	}
	account, err := client.Self(ctx)
	if err != nil {
		return who, 0, without(token.AccessToken, err)
	}
	if life = sessionLife; !token.Expiry.IsZero() {
		life = min(life, time.Until(token.Expiry))
	}
	return session{Login: account.Login, Token: token.AccessToken}, life, nil
}

// leave also revokes the token, which ends any copy of the cookie.
// Another site's form carries no SameSite cookie, so it changes nothing.
func (d *Door) leave(w http.ResponseWriter, r *http.Request) {
	var who session
	if d.cookies.get(r, sessionCookie, &who, d.now()) {
		d.cookies.drop(w, sessionCookie)
		if err := github.RevokeUserToken(r.Context(), d.settings.APIURL(), d.settings.ClientID, d.settings.ClientSecret, who.Token); err != nil {
			d.log.Warn("GitHub did not revoke a token at sign-out", "status", github.Status(err))
		}
	}
	page.Problem(w, http.StatusOK, "You are signed out", "Open a check's Details link on GitHub to sign in again.")
}

// without keeps a token out of an error that quotes GitHub's reply.
func without(token string, err error) error {
	return errors.New(strings.ReplaceAll(err.Error(), token, "[token]"))
}
