// Package enroll runs at the first start: it serves /setup, registers the GitHub App
// by the manifest flow, and keeps the App's credentials in the data folder.
package enroll

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/page"
)

// Needed reports whether the settings have none of the App's credentials.
func Needed(settings config.Settings) bool {
	return settings.AppID == 0 && settings.PrivateKeyFile == "" && settings.WebhookSecret == ""
}

// A Setup registers one App.
type Setup struct {
	settings config.Settings
	listener borrowedListener
	page     *page.Page
	// token is printed in the terminal. The page's own form uses formToken, so no page contains the token.
	token, formToken string

	mu sync.Mutex
	// offers has what each state was offered with, by the state's hash.
	offers map[[sha256.Size]byte]choices
	// fetched is an App that GitHub has returned, kept so that a reload can try the rest again.
	fetched *registration
	done    bool
}

// choices are what the operator decides on the setup page, and GitHub does not tell us afterwards.
type choices struct {
	org         string
	address     string
	publicPages bool
}

type registration struct {
	github.Credentials
	code string
}

// ValidateRest checks the settings apart from the App's credentials.
func ValidateRest(settings config.Settings) error {
	settings.AppID = 1
	settings.PrivateKeyFile = "placeholder"
	settings.WebhookSecret = "placeholder"
	return settings.Validate()
}

// New checks the other settings, and that credentials can be saved.
func New(settings config.Settings, listener *net.TCPListener) (*Setup, error) {
	if err := ValidateRest(settings); err != nil {
		return nil, err
	}
	if err := checkSave(settings.DataDir); err != nil {
		return nil, err
	}
	return &Setup{
		settings: settings, listener: borrowedListener{listener}, page: page.New(files, "setup.html", nil),
		token: rand.Text(), formToken: rand.Text(), offers: map[[sha256.Size]byte]choices{},
	}, nil
}

// URL opens the setup page. It is a secret until the App is registered.
func (s *Setup) URL() string {
	host, port, _ := net.SplitHostPort(s.listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	base := cmp.Or(strings.TrimRight(s.settings.PublicURL, "/"), "http://"+net.JoinHostPort(host, port))
	return base + "/setup?token=" + s.token
}

// Serve answers until the App's credentials are saved or ctx ends, and reports whether they are.
// The listener stays open, so that connections wait in its queue for the next server.
func (s *Setup) Serve(ctx context.Context) (registered bool, err error) {
	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute}
	web.SetKeepAlivesEnabled(false) // a kept connection would go on reaching this server
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return false, err
	}
	return s.isDone(), s.listener.SetDeadline(time.Time{})
}

// isDone waits for a registration that is under way.
func (s *Setup) isDone() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.done
}

// A borrowedListener stops accepting when it is closed, but keeps its socket.
type borrowedListener struct{ *net.TCPListener }

func (l borrowedListener) Close() error { return l.SetDeadline(time.Unix(1, 0)) }

func (l borrowedListener) Accept() (net.Conn, error) {
	conn, err := l.TCPListener.Accept()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, http.ErrServerClosed
	}
	return conn, err
}

func (s *Setup) routes() http.Handler {
	notReady := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Handoff is waiting for its setup", http.StatusServiceUnavailable)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /setup", s.showForm)
	mux.HandleFunc("POST /setup/register", s.submitForm)
	mux.HandleFunc("GET /setup/callback", s.finish)
	mux.Handle("GET /assets/", page.Assets())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("/readyz", notReady)
	mux.HandleFunc("/webhook", notReady)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		page.Problem(w, http.StatusServiceUnavailable, "Handoff is not set up yet",
			"Open the link that handoff serve printed in its terminal.")
	})
	site := page.Site{Routes: mux, Log: slog.Default(), Base: s.settings.PublicPath()}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.isDone() { // a browser opened this connection ahead of time; its next one reaches the App
			again := page.TrimBase(r.URL.RequestURI(), site.Base)
			w.Header().Set("Location", site.Base+"/"+strings.TrimLeft(again, "/"))
			w.WriteHeader(http.StatusTemporaryRedirect)
			return
		}
		site.ServeHTTP(w, r)
	})
}

func (s *Setup) hasToken(r *http.Request) bool {
	same := func(field, secret string) bool {
		return subtle.ConstantTimeCompare([]byte(r.FormValue(field)), []byte(secret)) == 1
	}
	return same("token", s.token) || same("pass", s.formToken)
}

// newState returns a random value that GitHub sends back, which proves that the registration started here.
func (s *Setup) newState(chosen choices) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := rand.Text()
	s.offers[sha256.Sum256([]byte(state))] = chosen
	return state
}

func (s *Setup) finish(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	chosen, offered := s.offers[sha256.Sum256([]byte(r.FormValue("state")))]
	if !offered || r.FormValue("code") == "" {
		s.refuseCallback(w, r)
		return
	}
	// The code works once, so carry on even if the browser disconnects.
	if err := s.register(context.WithoutCancel(r.Context()), r.FormValue("code"), chosen); err != nil {
		s.reportUnfinished(w, r.FormValue("code"), chosen, err)
		return
	}
	s.done = true
	clear(s.offers)
	_ = s.listener.Close() // fails only if the socket is gone, which ends Serve too
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer")
	http.Redirect(w, r, s.fetched.URL+"/installations/new", http.StatusSeeOther)
}

func (s *Setup) register(ctx context.Context, code string, chosen choices) error {
	if s.fetched == nil || s.fetched.code != code {
		converted, err := github.ConvertManifest(ctx, s.settings.APIURL(), code)
		if err != nil {
			return err
		}
		s.fetched = &registration{converted, code}
	}
	created := s.fetched
	app, err := github.NewApp(s.settings.APIURL(), created.AppID, []byte(created.PrivateKey))
	if err != nil {
		return fmt.Errorf("read the App's key: %w", err)
	}
	if created.WebhookSecret == "" {
		secret := rand.Text() + rand.Text()
		if err := app.SetWebhookSecret(ctx, secret); err != nil {
			return err
		}
		created.WebhookSecret = secret
	}
	if err := save(s.settings.DataDir, saved{
		AppID: created.AppID, WebhookSecret: created.WebhookSecret,
		ClientID: created.ClientID, ClientSecret: created.ClientSecret,
		PublicURL: chosen.address, PublicPages: chosen.publicPages,
		GitHubURL: s.settings.GitHubURL, GitHubAPIURL: s.settings.GitHubAPIURL,
	}, created.PrivateKey); err != nil {
		return fmt.Errorf("save the App's credentials: %w", err)
	}
	return nil
}
