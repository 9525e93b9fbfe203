package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/fingerprint"
	"github.com/handoff-gate/handoff/internal/github"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// An install is a healthy one, until a test breaks it.
type install struct {
	Options
	t      *testing.T
	hub    *fakehub.Hub
	repo   *fakehub.Repo
	server *httptest.Server
	// answer is the server's to GitHub's events, and ready its answer at /readyz.
	answer, ready atomic.Int32
}

func newInstall(t *testing.T) *install {
	in := &install{t: t, hub: must(fakehub.Start(t.TempDir()))}
	t.Cleanup(in.hub.Close)
	in.Options = optionsFor(t, in.hub, github.Repo{Owner: "acme", Name: "shop"})
	in.ExamineDatabase = database(true, nil)
	in.serve(in.Settings)
	in.repo = must(in.hub.Install("acme").AddRepo("shop"))
	in.push(http.StatusAccepted, "README", "Shop")
	return in
}

// optionsFor has the credentials of the stand-in's App.
func optionsFor(t *testing.T, hub *fakehub.Hub, repo github.Repo) Options {
	s := config.DefaultSettings()
	s.GitHubURL = hub.URL
	s.AppID = fakehub.AppID
	s.PrivateKeyFile = filepath.Join(t.TempDir(), "app.pem")
	s.WebhookSecret = hub.WebhookSecret
	s.ClientID = hub.ClientID
	s.ClientSecret = hub.ClientSecret
	must(0, os.WriteFile(s.PrivateKeyFile, hub.PrivateKey, 0o600))
	return Options{Settings: s, Needs: github.Grants(fakehub.DefaultGrants()), Repo: repo}
}

func (in *install) writeKey(key []byte) {
	in.check(os.WriteFile(in.Settings.PrivateKeyFile, key, 0o600))
}

func (in *install) requireNoSecret(report string, others ...string) {
	hub := in.hub
	own := []string{hub.WebhookSecret, hub.ClientSecret, string(hub.PrivateKey[40:80])}
	for _, secret := range slices.Concat(hub.Tokens(), own, others) {
		if strings.Contains(report, secret) {
			in.t.Error("a secret is printed")
		}
	}
}

// serve stands in for a server that was started with these settings.
func (in *install) serve(settings config.Settings) {
	mux := http.NewServeMux()
	mux.Handle("POST "+fingerprint.Path, fingerprint.Handler(settings))
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(cmp.Or(int(in.ready.Load()), http.StatusOK))
		fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("POST /webhook", func(w http.ResponseWriter, r *http.Request) {
		switch event, err := github.NewWebhookReader(settings.WebhookSecret).Read(w, r); {
		case err != nil:
			http.Error(w, err.Error(), http.StatusUnauthorized)
		case event.Name == "ping":
			w.WriteHeader(http.StatusAccepted)
		default:
			w.WriteHeader(int(in.answer.Load()))
		}
	})
	in.server = httptest.NewServer(mux)
	in.t.Cleanup(in.server.Close)
	in.Settings.Addr = in.server.Listener.Addr().String()
	in.Settings.PublicURL = in.server.URL
	in.hub.SendWebhooksTo(in.server.URL + "/webhook?token=" + in.hub.WebhookSecret)
}

func database(used bool, err error) func(context.Context, config.Settings) (bool, error) {
	return func(context.Context, config.Settings) (bool, error) { return used, err }
}

// proxy puts something at the public address that gives every request this status, and repeats a secret.
func proxy(status int) func(*install) {
	return func(in *install) {
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "refused "+in.hub.WebhookSecret, status)
		}))
		in.t.Cleanup(front.Close)
		in.Settings.PublicURL = front.URL
	}
}

func (in *install) check(err error) {
	if err != nil {
		in.t.Fatal(err)
	}
}

// push makes an event, to which the server gives this answer.
func (in *install) push(answer int32, path, text string) {
	in.answer.Store(answer)
	files := map[string]string{path: text}
	must(in.repo.Push(fakehub.Commit{Branch: "main", Author: in.hub.User("maintainer"), Message: "Work", Write: files}))
	in.check(in.hub.Flush(in.t.Context()))
}

func (in *install) app() *github.App {
	return must(github.NewApp(in.hub.APIURL, fakehub.AppID, in.hub.PrivateKey))
}

func (in *install) redeliverNewest() {
	in.answer.Store(http.StatusAccepted)
	newest := must(in.app().Deliveries(in.t.Context(), time.Time{}, 1))[0]
	in.check(in.app().Redeliver(in.t.Context(), newest.ID))
	in.check(in.hub.Flush(in.t.Context()))
}

func leaveRunsToWorkers(in *install) {
	in.Settings.Runners = 0
	in.Settings.DatabaseURL = "postgres://127.0.0.1/handoff"
	in.serve(in.Settings)
}

func protect(p fakehub.Protection) func(*install) { return func(in *install) { in.repo.Protect(p) } }

func refuse(path string, status int) func(*install) {
	return func(in *install) { in.hub.Fail(fakehub.Fault{Path: path, Status: status}) }
}

func requirePieces(t *testing.T, out, pieces string) {
	t.Helper()
	for piece := range strings.SplitSeq(pieces, "|") {
		if !strings.Contains(out, piece) {
			t.Errorf("no %q in:\n%s", piece, out)
		}
	}
}

// loadSpec returns GitHub's description of its API, or nil if HANDOFF_CONFORMANCE_DIR is not set.
var loadSpec = sync.OnceValue(func() *openapi3.T {
	dir := os.Getenv("HANDOFF_CONFORMANCE_DIR")
	if dir == "" {
		return nil
	}
	return must(openapi3.NewLoader().LoadFromFile(filepath.Join(dir, "github", "openapi.json")))
})

func fits(t *testing.T, content openapi3.Content, body []byte) {
	t.Helper()
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		t.Fatal(err)
	}
	if err := content.Get("application/json").Schema.Value.VisitJSON(value); err != nil {
		t.Errorf("%.200s does not fit GitHub's description: %.300s", body, err)
	}
}
