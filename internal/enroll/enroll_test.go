package enroll

import (
	"context"
	"fmt"
	"html"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A start is a server with no credentials, visited with neither cookies nor JavaScript.
type start struct {
	*Setup
	t          *testing.T
	hub        *fakehub.Hub
	root       string
	registered chan bool
}

func newStart(t *testing.T, publicURL string) *start {
	t.Parallel()
	hub := must(fakehub.Start(t.TempDir()))
	listener := must(net.Listen("tcp", "127.0.0.1:0")).(*net.TCPListener)
	settings := config.DefaultSettings()
	settings.GitHubURL = hub.URL
	settings.DataDir = filepath.Join(t.TempDir(), "data")
	settings.PublicURL = publicURL
	s := &start{must(New(settings, listener)), t, hub, "http://" + listener.Addr().String(), make(chan bool, 1)}
	ctx, cancel := context.WithCancel(context.Background())
	go func() { s.registered <- must(s.Serve(ctx)); close(s.registered) }()
	t.Cleanup(func() { cancel(); <-s.registered; _ = listener.Close(); hub.Close() })
	return s
}

// ask follows no redirect, and returns its target or else the page.
func (s *start) ask(address string, form url.Values, status int) string {
	s.t.Helper()
	request := must(http.NewRequest("GET", address, nil))
	if form != nil {
		request = must(http.NewRequest("POST", address, strings.NewReader(form.Encode())))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		s.t.Fatalf("%s answers %d, want %d:\n%s", address, response.StatusCode, status, body)
	}
	shown := fmt.Sprint(body, response.Header)
	if strings.Contains(shown, s.token) || (status == http.StatusForbidden && strings.Contains(shown, s.formToken)) {
		s.t.Errorf("%s shows a secret", address)
	}
	if target := response.Header.Get("Location"); target != "" {
		return target
	}
	return body
}

// confirm sends the page's first form to GitHub, and returns the path and query that GitHub sends the browser to.
func (s *start) confirm(query string) string {
	s.t.Helper()
	text := s.ask(s.root+"/setup?token="+s.token+query, nil, http.StatusOK)
	find := func(pattern string) string {
		return html.UnescapeString(regexp.MustCompile(pattern).FindStringSubmatch(text)[1])
	}
	form := url.Values{"manifest": {find(`name="manifest" value="(.*?)"`)}}
	back := s.ask(find(`action="(.*?)"`), form, http.StatusFound)
	return must(url.Parse(back)).RequestURI()
}

func (s *start) complete(callback string) config.Settings {
	s.t.Helper()
	got := s.ask(s.root+callback, nil, http.StatusSeeOther)
	if got != s.hub.URL+"/apps/handoff/installations/new" || !<-s.registered {
		s.t.Fatalf("setup leads to %s", got)
	}
	return must(Load(s.settings))
}

func TestManifestIsTheOneAtTheRoot(t *testing.T) {
	if string(manifestYAML) != string(must(os.ReadFile("../../app.yml"))) {
		t.Error("copy app.yml to internal/enroll")
	}
}

func TestRegistersAndHandsOverTheListener(t *testing.T) {
	s := newStart(t, "")
	s.ask(s.URL(), nil, http.StatusOK)
	got := s.complete(s.confirm(""))
	if got.Validate() != nil || got.HasPublicPages() || got.AppID != fakehub.AppID || got.PublicURL != s.root ||
		got.WebhookSecret != s.hub.WebhookSecret || got.ClientID != s.hub.ClientID ||
		got.ClientSecret != s.hub.ClientSecret ||
		string(must(os.ReadFile(got.PrivateKeyFile))) != string(s.hub.PrivateKey) {
		t.Errorf("loaded %+v", got)
	}
	app := s.hub.Registered()
	if app.Public || app.Organization != "" || app.Permissions["contents"] != "read" ||
		app.CallbackURLs[0] != s.root+"/login/callback" {
		t.Errorf("registered %+v", app)
	}
	var kept []string
	_ = filepath.Walk(got.DataDir, func(path string, info fs.FileInfo, _ error) error {
		kept = append(kept, fmt.Sprintf("%s %o", filepath.Base(path), info.Mode().Perm()))
		return nil
	})
	want := []string{"data 700", "credentials 700", "app.json 600", "private-key.pem 600"}
	if !reflect.DeepEqual(kept, want) {
		t.Errorf("the data folder holds %v", kept)
	}
	waiting := must(net.Dial("tcp", s.listener.Addr().String()))
	defer waiting.Close()
	must(s.listener.Accept()).Close()
}

func TestStrangersChangeNothing(t *testing.T) {
	s := newStart(t, "")
	for _, path := range []string{
		"/setup", "/setup?token=&pass=", "/setup?token=" + s.token[1:], "/setup?pass=guess", "/setup/callback?code=x",
	} {
		s.ask(s.root+path, nil, http.StatusForbidden)
	}
	s.ask(s.root+"/healthz", nil, http.StatusOK)
	s.ask(s.root+"/readyz", nil, http.StatusServiceUnavailable)
	s.ask(s.root+"/webhook", url.Values{}, http.StatusServiceUnavailable)
	callback := s.confirm("")
	s.ask(s.root+callback+"X", nil, http.StatusForbidden)
	if asked := s.hub.Requests(); len(asked) > 0 {
		t.Errorf("GitHub was asked for %s", asked[0].URL)
	}
	s.complete(callback)
}

func TestOrganisationAndAddressAsTyped(t *testing.T) {
	s := newStart(t, "")
	if !strings.Contains(s.ask(s.URL(), nil, http.StatusOK), "may not reach") {
		t.Error("no warning for a loopback address")
	}
	for _, query := range []string{
		"&org=a/../b", "&org=%22><b>", "&address=ftp://a.invalid", "&address=a.invalid/sub", "&address=a.invalid%3Bb",
		"&address=https://u:p@a.invalid",
	} {
		text := s.ask(s.URL()+query, nil, http.StatusBadRequest)
		if strings.Contains(text, "manifest") || strings.Contains(text, "<b>") {
			t.Errorf("%s gives:\n%s", query, text)
		}
	}
	got := s.complete(s.confirm("&org=+@acme+&address=+Handoff.invalid/"))
	app := s.hub.Registered()
	if app.Organization != "acme" || app.Hook.URL != "https://handoff.invalid/webhook" ||
		got.PublicURL != "https://handoff.invalid" {
		t.Errorf("registered %+v and saved %s", app, got.PublicURL)
	}
}

func TestConfiguredAddressWins(t *testing.T) {
	s := newStart(t, "https://handoff.invalid/")
	s.complete(s.confirm("&address=other.invalid"))
	app := s.hub.Registered()
	if app.RedirectURL != "https://handoff.invalid/setup/callback" ||
		!strings.HasPrefix(s.URL(), "https://handoff.invalid/setup?") {
		t.Errorf("registered %+v from %s", app, s.URL())
	}
}

func TestSetupUnderAPath(t *testing.T) {
	const public = "https://tools.invalid/handoff"
	s := newStart(t, public+"/")
	text := s.ask(s.root+must(url.Parse(s.URL())).RequestURI(), nil, http.StatusOK)
	if !strings.Contains(text, `formaction="/handoff/setup/register`) {
		t.Errorf("the button leads out of the path:\n%s", text)
	}
	got := s.register(text, url.Values{})
	app := s.hub.Registered()
	if app.Hook.URL != public+"/webhook" || app.CallbackURLs[0] != public+"/login/callback" {
		t.Errorf("registered %+v and saved %s", app, got.PublicURL)
	}
}

func TestReloadFinishesAfterEachFailure(t *testing.T) {
	s := newStart(t, "")
	s.hub.ClearWebhookSecret()
	callback := s.confirm("")
	s.hub.Fail(fakehub.Fault{Method: "POST", Path: "/conversions", Status: http.StatusInternalServerError, Times: 1})
	s.hub.Fail(fakehub.Fault{Method: "PATCH", Path: "/hook/config", Status: http.StatusInternalServerError, Times: 1})
	obstacle := filepath.Join(s.settings.DataDir, savedFolder)
	must(os.Create(obstacle)).Close()
	for _, step := range []string{"fetch the App", "set the webhook secret", "save the App"} {
		if text := s.ask(s.root+callback, nil, http.StatusBadGateway); !strings.Contains(text, step) {
			t.Errorf("want %q in:\n%s", step, text)
		}
	}
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	if got := s.complete(callback); len(got.WebhookSecret) < 32 || got.WebhookSecret != s.hub.WebhookSecret {
		t.Errorf("saved the secret %q, and GitHub has %q", got.WebhookSecret, s.hub.WebhookSecret)
	}
}

func TestPublicPagesAreSavedAndCanBeOverridden(t *testing.T) {
	s := newStart(t, "")
	if text := s.ask(s.URL(), nil, http.StatusOK); !strings.Contains(text, "gets a 404 from GitHub") {
		t.Errorf("the page does not say what outsiders get:\n%s", text)
	}
	if !s.complete(s.confirm("&public_pages=on")).HasPublicPages() {
		t.Error("the choice was not saved")
	}
	s.settings.PublicPages = new(false)
	if must(Load(s.settings)).HasPublicPages() {
		t.Error("the setting does not override the saved choice")
	}
}

func TestErrorsHaveOurPage(t *testing.T) {
	s := newStart(t, "")
	for _, text := range []string{
		s.ask(s.root+"/absent", nil, http.StatusNotFound),
		s.ask(s.root+"/assets/absent.css", nil, http.StatusNotFound),
		s.ask(s.root+"/setup", url.Values{}, http.StatusMethodNotAllowed),
	} {
		if !strings.Contains(text, "· Handoff</title>") {
			t.Errorf("not our page:\n%s", text)
		}
	}
	if got := s.ask(s.root+"/setup/?org=acme", nil, http.StatusMovedPermanently); got != "/setup?org=acme" {
		t.Errorf("a trailing slash leads to %s", got)
	}
}

func TestLoad(t *testing.T) {
	given := config.DefaultSettings()
	given.DataDir = t.TempDir()
	if !Needed(must(Load(given))) {
		t.Error("an empty folder gave credentials")
	}
	app := saved{AppID: 7, WebhookSecret: "saved", PublicURL: "https://old.invalid", GitHubURL: "https://git.invalid"}
	if err := save(given.DataDir, app, "key"); err != nil {
		t.Fatal(err)
	}
	given.PublicURL = "https://new.invalid"
	got := must(Load(given))
	if got.AppID != 7 || got.WebhookSecret != "saved" || got.PublicURL != given.PublicURL ||
		got.GitHubURL != app.GitHubURL {
		t.Errorf("loaded %+v", got)
	}
	given.AppID = 8
	if got := must(Load(given)); !reflect.DeepEqual(got, given) {
		t.Errorf("another App got %+v", got)
	}
	file := filepath.Join(given.DataDir, savedFolder, savedFile)
	must(os.Create(file)).Close()
	if _, err := Load(given); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("an empty file gives %v", err)
	}
	if os.Remove(file) != nil || checkSave(given.DataDir) == nil {
		t.Error("setup is offered although a key is in the way")
	}
}

// press is a browser's press of the page's button, after typing. It returns the form that it sent, and the answer.
func (s *start) press(text string, typed url.Values, status int) (url.Values, string) {
	s.t.Helper()
	form := maps.Clone(typed)
	if m := regexp.MustCompile(`name="manifest" value="(.*?)"`).FindStringSubmatch(text); m != nil {
		form.Set("manifest", html.UnescapeString(m[1]))
	}
	target := regexp.MustCompile(`formaction="(.*?)"`).FindStringSubmatch(text)[1]
	return form, s.ask(s.root+html.UnescapeString(target), form, status)
}

// register presses the button, which must lead to GitHub.
func (s *start) register(text string, typed url.Values) config.Settings {
	s.t.Helper()
	form, target := s.press(text, typed, http.StatusTemporaryRedirect)
	if strings.Contains(target+form.Encode(), s.formToken) {
		s.t.Error("the form's token goes to GitHub")
	}
	return s.complete(must(url.Parse(s.ask(target, form, http.StatusFound))).RequestURI())
}

func TestOnePressTakesWhatWasTyped(t *testing.T) {
	s := newStart(t, "")
	s.ask(s.root+"/setup/register", url.Values{"org": {"acme"}}, http.StatusForbidden)
	typed := url.Values{"org": {"acme"}, "address": {s.root}, "public_pages": {"on"}}
	got := s.register(s.ask(s.URL(), nil, http.StatusOK), typed)
	if app := s.hub.Registered(); app.Organization != "acme" || !got.HasPublicPages() {
		t.Errorf("registered %+v, with public pages: %t", app, got.HasPublicPages())
	}
}

func TestTypedAddressIsConfirmed(t *testing.T) {
	s := newStart(t, "")
	typed := url.Values{"org": {"acme"}, "address": {"handoff.invalid"}, "public_pages": {"on"}}
	_, text := s.press(s.ask(s.URL(), nil, http.StatusOK), typed, http.StatusOK)
	for _, kept := range []string{`id="confirm"`, `value="acme"`, `value="https://handoff.invalid"`, " checked"} {
		if !strings.Contains(text, kept) {
			t.Errorf("no %s in:\n%s", kept, text)
		}
	}
	got := s.register(text, typed)
	app := s.hub.Registered()
	if app.Hook.URL != "https://handoff.invalid/webhook" || got.PublicURL != "https://handoff.invalid" {
		t.Errorf("registered %+v and saved %s", app, got.PublicURL)
	}
}

func TestLocalhostIsNotOfferedToGitHub(t *testing.T) {
	for _, c := range []struct {
		publicURL, query, want string
		status                 int
	}{
		{"", "", "Enter the public address", http.StatusOK},
		{"", "&address=http://127.0.0.1:8080", "Enter the public address", http.StatusBadRequest},
		{"http://localhost:8080", "", "Set HANDOFF_PUBLIC_URL", http.StatusOK},
	} {
		settings := config.DefaultSettings()
		settings.GitHubURL = "https://git.invalid"
		settings.DataDir = t.TempDir()
		settings.PublicURL = c.publicURL
		setup := must(New(settings, nil))
		answer := httptest.NewRecorder()
		link := "http://localhost:8080/setup?token=" + setup.token + c.query
		setup.routes().ServeHTTP(answer, httptest.NewRequest("GET", link, nil))
		text := answer.Body.String()
		if answer.Code != c.status || !strings.Contains(text, c.want) || strings.Contains(text, "manifest") {
			t.Errorf("%+v gives %d:\n%s", c, answer.Code, text)
		}
	}
}

func TestUnfinishedRegistrationNamesTheAppToDelete(t *testing.T) {
	s := newStart(t, "")
	s.hub.ClearWebhookSecret()
	if said := s.Abandoned(); said != "" {
		t.Errorf("before the page was opened, a stop says: %s", said)
	}
	callback := s.root + s.confirm("&org=acme")
	if said := s.Abandoned(); !strings.Contains(said, "must be deleted") {
		t.Errorf("a stop says: %s", said)
	}
	s.hub.Fail(fakehub.Fault{Path: "/conversions", Status: http.StatusInternalServerError, Times: 1})
	s.hub.Fail(fakehub.Fault{Path: "/hook/config", Status: http.StatusInternalServerError})
	for _, c := range []struct{ text, link string }{
		{s.ask(callback+"-from-before-a-restart", nil, http.StatusForbidden), "/settings/apps"},
		{s.ask(callback, nil, http.StatusBadGateway), "/organizations/acme/settings/apps"},
		{s.ask(callback, nil, http.StatusBadGateway), "/organizations/acme/settings/apps/handoff/advanced"},
	} {
		for _, want := range []string{"App now exists on GitHub", "must be deleted", s.hub.URL + c.link + `"`} {
			if !strings.Contains(c.text, want) {
				t.Errorf("no %q in:\n%s", want, c.text)
			}
		}
	}
}

func TestGitHubsAddressFollowsFromItsAPI(t *testing.T) {
	for api, want := range map[string]string{
		"":                                "https://github.com",
		"https://proxy.example.com":       "https://github.com",
		"https://git.example.com/api/v3/": "https://git.example.com",
		"https://api.acme.ghe.com":        "https://acme.ghe.com",
	} {
		settings := config.DefaultSettings()
		settings.DataDir = t.TempDir()
		settings.GitHubAPIURL = api
		if got, err := Load(settings); err != nil || got.GitHubURL != want {
			t.Errorf("%q gives %q, %v", api, got.GitHubURL, err)
		}
	}
}
