package signin

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/page"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site has one page for each repository, and a browser at which a maintainer sits.
type site struct {
	t         *testing.T
	hub       *fakehub.Hub
	repo      *fakehub.Repo
	user      *fakehub.User
	settings  config.Settings
	client    *http.Client
	log       string
	db        *store.DB
	auth      *Auth       // the latest server's
	header    http.Header // goes with every request
	body      string      // of the latest answer
	nextEvent chan struct{}
	ahead     atomic.Int64 // how far the server's clock runs ahead
}

func newSite(t *testing.T) *site {
	t.Parallel()
	hub := must(fakehub.Start(t.TempDir()))
	t.Cleanup(hub.Close)
	s := &site{t: t, hub: hub, user: hub.User("maintainer"), repo: must(hub.Install("acme").AddRepo("shop")), log: filepath.Join(t.TempDir(), "log")}
	s.repo.SetRole(s.user, "read")
	hub.SignInAs(s.user)
	s.db = must(store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db")))
	t.Cleanup(func() { _ = s.db.Close() })
	s.header = http.Header{}
	s.nextEvent = make(chan struct{})
	s.client = &http.Client{Jar: must(cookiejar.New(nil)), Timeout: time.Minute}
	s.settings = config.Settings{GitHubURL: hub.URL, ClientID: hub.ClientID, ClientSecret: hub.ClientSecret}
	return s
}

func (s *site) serve(seed byte) string {
	mux := http.NewServeMux()
	server := httptest.NewUnstartedServer(nil)
	log := must(os.Create(s.log))
	s.t.Cleanup(func() { server.Close(); _ = log.Close() })
	settings := s.settings
	settings.PublicURL = "http://" + server.Listener.Addr().String() + "/"
	logger := slog.New(slog.NewTextHandler(log, nil))
	app := must(github.NewApp(settings.APIURL(), fakehub.AppID, s.hub.PrivateKey))
	auth := New(Options{Settings: settings, DB: s.db, GitHub: app, Seed: [32]byte{seed}, Log: logger})
	s.auth = auth
	auth.now = func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }
	auth.Routes(mux)
	mux.Handle("GET /r/{owner}/{name}", auth.Admit(func(w http.ResponseWriter, r *http.Request, v *Visitor) {
		switch repo, readable, err := v.Repository(r.Context(), r.PathValue("owner"), r.PathValue("name")); {
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadGateway)
		case !readable:
			auth.Refuse(w, r, v)
		default:
			fmt.Fprintf(w, "%s reads %s?%s", v.Login, repo, r.URL.RawQuery)
		}
	}))
	mux.Handle("GET /events", auth.Require(func(w http.ResponseWriter, r *http.Request, _ *Visitor) {
		fmt.Fprintln(w, "first")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-s.nextEvent:
			fmt.Fprintln(w, "second")
		case <-r.Context().Done():
		}
	}))
	server.Config.Handler = page.Site{Routes: mux, Log: logger, Account: auth.Account}
	server.Start()
	return server.URL
}

func (s *site) expect(method, address string, status int, piece string) (location string) {
	s.t.Helper()
	request := must(http.NewRequest(method, address, nil))
	request.Header = s.header.Clone()
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body := string(must(io.ReadAll(response.Body)))
	s.body = body
	if response.StatusCode != status || !strings.Contains(body, piece) {
		s.t.Fatalf("%s answers %d, want %d with %q:\n%s", address, response.StatusCode, status, piece, body)
	}
	log := string(must(os.ReadFile(s.log)))
	if shown := fmt.Sprint(body, response.Header, log); strings.Contains(shown, "ghu_") || strings.Contains(shown, s.hub.ClientSecret) {
		s.t.Errorf("a secret shows in %s", shown)
	}
	return response.Header.Get("Location")
}

func (s *site) stopAtRedirects() {
	s.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
}

func (s *site) hop(address string) string {
	s.t.Helper()
	return s.expect("GET", address, http.StatusFound, "")
}

func TestOnlyReadersSeeARepository(t *testing.T) {
	s := newSite(t)
	root := s.serve(1)
	s.expect("GET", root+"/r/ACME/shop?tab=log", http.StatusOK, "maintainer reads acme/shop?tab=log")
	s.expect("GET", root+"/r/acme/absent", http.StatusNotFound, "")
	s.expect("GET", root+"/r/acme/x%2F..%2Fshop", http.StatusNotFound, "")

	s.repo.SetRole(s.user, "")
	s.expect("GET", root+"/r/acme/shop", http.StatusOK, "")
	maintainer := s.client.Jar
	s.client.Jar = must(cookiejar.New(nil))
	s.hub.SignInAs(s.hub.User("stranger"))
	s.expect("GET", root+"/r/acme/shop", http.StatusNotFound, "")

	s.client.Jar = maintainer
	s.ahead.Store(int64(time.Minute))
	s.expect("GET", root+"/r/acme/shop", http.StatusNotFound, "")
}

func TestSessionNeedsTheSeedAndEnds(t *testing.T) {
	s := newSite(t)
	s.expect("GET", s.serve(1)+"/r/acme/shop", http.StatusOK, "")
	s.stopAtRedirects()
	twin := s.serve(1) // cookies ignore ports
	s.expect("GET", twin+"/r/acme/shop", http.StatusOK, "")
	s.expect("GET", s.serve(2)+"/r/acme/shop", http.StatusSeeOther, "/login")
	s.ahead.Store(int64(8 * time.Hour))
	s.expect("GET", twin+"/r/acme/shop", http.StatusSeeOther, "/login")
}

func TestStateBelongsToOneBrowserAndWorksOnce(t *testing.T) {
	s := newSite(t)
	root := s.serve(1)
	s.stopAtRedirects()
	callback, otherTab := s.hop(s.hop(root+"/login?next=/first")), s.hop(s.hop(root+"/login?next=/second"))
	own, address := s.client.Jar, must(url.Parse(root))
	copied := own.Cookies(address)

	s.client.Jar = must(cookiejar.New(nil))
	s.expect("GET", callback, http.StatusBadRequest, "expired")
	s.client.Jar = own
	s.expect("GET", callback+"X", http.StatusBadRequest, "expired")
	s.expect("GET", callback, http.StatusSeeOther, "/first")
	s.expect("GET", otherTab, http.StatusSeeOther, "/second")
	own.SetCookies(address, copied)
	s.expect("GET", callback, http.StatusBadRequest, "expired")
}

func TestReturnsOnlyToALocalPath(t *testing.T) {
	s := newSite(t)
	root := s.serve(1)
	s.stopAtRedirects()
	for _, next := range []string{"", "https://other.invalid", "//other.invalid", `/\other.invalid`, `/a/../\other.invalid`, "/\t/other.invalid", "/#\t", "/" + strings.Repeat("a", 5000)} {
		callback := s.hop(s.hop(root + "/login?next=" + url.QueryEscape(next)))
		if got := s.expect("GET", callback, http.StatusSeeOther, ""); got != "/" {
			t.Errorf("next=%q leads to %q", next, got)
		}
	}
}

func TestRevokedTokenSignsInAgainWithoutALoop(t *testing.T) {
	s := newSite(t)
	page := s.serve(1) + "/r/acme/shop"
	s.expect("GET", page, http.StatusOK, "")
	s.hub.RevokeUserTokens(s.user)
	s.ahead.Store(int64(2 * time.Minute))
	s.expect("GET", page, http.StatusOK, "maintainer reads")

	s.hub.Fail(fakehub.Fault{Method: "GET", Path: "/repos/", Status: http.StatusUnauthorized})
	s.ahead.Store(int64(4 * time.Minute))
	s.expect("GET", page, http.StatusUnauthorized, "refuses your sign-in")
}

func TestOutageIsNeitherAccessNorRemembered(t *testing.T) {
	s := newSite(t)
	page := s.serve(1) + "/r/acme/shop"
	s.hub.Fail(fakehub.Fault{Method: "GET", Path: "/repos/", Status: http.StatusInternalServerError, Times: 1})
	s.expect("GET", page, http.StatusBadGateway, "")
	s.expect("GET", page, http.StatusOK, "")
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	s := newSite(t)
	s.settings.ClientSecret = ""
	s.expect("GET", s.serve(1)+"/r/acme/shop", http.StatusServiceUnavailable, "HANDOFF_CLIENT_SECRET")
	s.settings.ClientSecret = "mistyped"
	page := s.serve(1) + "/r/acme/shop"
	s.expect("GET", page, http.StatusBadGateway, "HANDOFF_CLIENT_SECRET")
	s.hub.SignInAs(nil)
	s.expect("GET", page, http.StatusForbidden, "cancelled")
}

func TestCookieAttributes(t *testing.T) {
	s := newSite(t)
	for public, secure := range map[string]bool{"https://handoff.invalid": true, "http://handoff.invalid": false} {
		s.settings.PublicURL = public
		answer := httptest.NewRecorder()
		New(Options{Settings: s.settings}).login(answer, httptest.NewRequest("GET", "/login", nil))
		cookie := must(http.ParseSetCookie(answer.Header().Get("Set-Cookie")))
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure != secure || strings.HasPrefix(cookie.Name, "__Host-") != secure {
			t.Errorf("under %s the cookie is %s", public, cookie)
		}
	}
}
