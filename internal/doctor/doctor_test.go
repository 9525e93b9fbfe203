package doctor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/fingerprint"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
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
	in.Options = Options{Settings: config.DefaultSettings(), Needs: github.Grants(fakehub.DefaultGrants()), Repo: github.Repo{Owner: "acme", Name: "shop"}}
	s := &in.Settings
	s.GitHubURL, s.AppID, s.WebhookSecret, s.PrivateKeyFile = in.hub.URL, fakehub.AppID, in.hub.WebhookSecret, filepath.Join(t.TempDir(), "app.pem")
	s.ClientID = in.hub.ClientID
	s.ClientSecret = in.hub.ClientSecret
	in.ExamineDatabase = database(true, nil)
	in.serve(*s)
	in.check(os.WriteFile(s.PrivateKeyFile, in.hub.PrivateKey, 0o600))
	in.repo = must(in.hub.Install("acme").AddRepo("shop"))
	in.push(http.StatusAccepted, "README", "Shop")
	return in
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
	must(in.repo.Push(fakehub.Commit{Branch: "main", Author: in.hub.User("maintainer"), Message: "Work", Write: map[string]string{path: text}}))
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

func absent(path string) func(*install) {
	return func(in *install) { in.hub.Fail(fakehub.Fault{Path: path, Status: http.StatusNotFound}) }
}

func TestFindings(t *testing.T) {
	ours, other, unpinned := []int64{fakehub.AppID}, []int64{7}, []int64{fakehub.AnyApp}
	less := fakehub.DefaultGrants()
	less.Permissions["checks"], less.Events = "read", less.Events[:8]
	older := fakehub.DefaultGrants()
	older.Events = slices.DeleteFunc(older.Events, func(event string) bool { return event == reviewEvent })
	spec := loadSpec(t)
	for name, c := range map[string]struct {
		change   func(*install)
		failures int
		want     string // pieces, between bars
	}{
		"healthy":           {func(*install) {}, 0, "ok    sandbox|ok    server|ok    database|ok    webhook secret|ok    client secret|ok    key|ok    webhook|ok    deliveries|defaults apply|a ruleset requires `handoff` on main from this App"},
		"no repository":     {func(in *install) { in.Repo = github.Repo{} }, 0, "active on acme|handoff doctor acme/shop"},
		"no runners":        {leaveRunsToWorkers, 0, "skip  sandbox|HANDOFF_RUNNERS=0"},
		"no secret":         {func(in *install) { in.Settings.WebhookSecret = "" }, 1, "HANDOFF_WEBHOOK_SECRET|ok    gate"},
		"key as path":       {func(in *install) { in.Settings.PrivateKeyFile = string(in.hub.PrivateKey) }, 1, "read the private key|skip  github"},
		"not a key":         {func(in *install) { in.check(os.WriteFile(in.Settings.PrivateKeyFile, []byte("x"), 0o600)) }, 1, "not an RSA private key"},
		"open key":          {func(in *install) { in.check(os.Chmod(in.Settings.PrivateKeyFile, 0o644)) }, 0, "mode 0644|chmod 600"},
		"another App":       {func(in *install) { in.Settings.AppID = 7 }, 2, "refuses this key for App 7|clock|another HANDOFF_APP_ID"},
		"App lacks":         {func(in *install) { in.hub.Ask(less) }, 2, "lacks checks: write|not subscribed to release|/settings/apps/handoff/permissions|ok    gate"},
		"App has more":      {func(in *install) { in.Needs = github.Grants(less) }, 0, "does not need checks: write"},
		"not installed":     {func(in *install) { in.Repo.Name = "other" }, 1, "not installed on acme/other|/installations/new"},
		"suspended":         {func(in *install) { in.repo.Installation.Suspend(in.hub.User("maintainer"), true) }, 1, "suspended on acme"},
		"not served":        {func(in *install) { in.Settings.Owners = []string{"other"} }, 1, "acme is not in HANDOFF_OWNERS|ok    gate"},
		"no webhook":        {func(in *install) { in.hub.SendWebhooksTo("") }, 1, "no active webhook"},
		"hidden webhook":    {absent("/hook/config"), 0, "warn  webhook|ok    deliveries"},
		"no deliveries":     {absent("/hook/deliveries"), 0, "ok    webhook|warn  deliveries|skip  webhook secret"},
		"neither":           {absent("/app/hook"), 1, "no active webhook"},
		"no pages":          {func(in *install) { in.Settings.PublicURL, in.Settings.ClientID = "", "" }, 0, "warn  pages|HANDOFF_PUBLIC_URL|HANDOFF_CLIENT_ID|ok    server|skip  client secret"},
		"wrong secret":      {func(in *install) { in.push(401, "a", "1") }, 2, "1 of 2 recent events|401|FAIL  webhook secret|HANDOFF_WEBHOOK_SECRET"},
		"recovered":         {func(in *install) { in.push(503, "a", "1"); in.push(202, "a", "2") }, 0, "warn  deliveries|503|later ones did"},
		"redelivered":       {func(in *install) { in.push(401, "a", "1"); in.redeliverNewest() }, 0, "2 recent events, none lost"},
		"broken policy":     {func(in *install) { in.push(202, config.PolicyPath, "mode: enforce\nchekcs: {}\n") }, 1, "line 2|chekcs|ok    gate"},
		"report mode":       {func(in *install) { in.push(202, config.PolicyPath, "mode: report\n") }, 0, "blocks nothing|mode: enforce"},
		"other policy name": {func(in *install) { in.push(202, ".github/handoff.yaml", "chekcs: {}\n") }, 1, ".github/handoff.yaml in acme/shop|chekcs"},
		"capped policy": {func(in *install) {
			in.push(202, config.PolicyPath, "sandbox: {timeout: 20h, memory: 900TiB, retries: 50}\n")
		}, 0, "HANDOFF_MAX_TIMEOUT|HANDOFF_MAX_MEMORY|HANDOFF_MAX_RETRIES"},
		"older App": {func(in *install) { in.hub.Ask(older) }, 0, "warn  events|pull_request_review|/permissions"},
		"older App with reviews": {func(in *install) {
			in.hub.Ask(older)
			in.push(202, config.PolicyPath, "review_approves: [tests_weakened]\n")
		}, 1, "FAIL  policy|Pull request review"},
		"no rule":        {protect(fakehub.Protection{OtherRules: []string{"deletion"}}), 1, "no active ruleset|~DEFAULT_BRANCH|direct pushes|release workflows|server is down|RepositoryRole"},
		"unpinned":       {protect(fakehub.Protection{Rulesets: unpinned}), 1, "from any source|~DEFAULT_BRANCH"},
		"pinned away":    {protect(fakehub.Protection{Rulesets: other}), 1, "from App 7, not from this App|~DEFAULT_BRANCH"},
		"unknown rules":  {protect(fakehub.Protection{Rulesets: ours, OtherRules: strings.Fields(strings.Repeat("a_new_rule ", 120))}), 0, "ok    gate"},
		"classic":        {protect(fakehub.Protection{Rulesets: other, Classic: ours, SparesAdmins: true}), 0, "branch protection requires|administrators|also requires it from App 7"},
		"classic to any": {protect(fakehub.Protection{Classic: unpinned}), 1, "branch protection requires `handoff` on main from any source"},
		"free plan":      {protect(fakehub.Protection{FreePlan: true}), 1, "GitHub Free|make the repository public"},

		"stopped":                  {func(in *install) { in.server.Close() }, 1, "FAIL  server|no working server|skip  webhook secret|1 check skipped"},
		"not ready":                {func(in *install) { in.ready.Store(503) }, 1, "FAIL  server|not ready"},
		"hides readyz":             {func(in *install) { in.ready.Store(403) }, 0, "skip  server"},
		"proxy down":               {proxy(502), 1, "HANDOFF_PUBLIC_URL does not lead to it|502"},
		"another site":             {proxy(200), 1, "HANDOFF_PUBLIC_URL does not lead to it|200"},
		"proxy admits only GitHub": {proxy(403), 0, "warn  server|this machine does not reach it|ok    webhook secret"},
		"no database":              {func(in *install) { in.ExamineDatabase = database(false, io.EOF) }, 1, "FAIL  database"},
		"unused database":          {func(in *install) { in.ExamineDatabase = database(false, nil) }, 0, "skip  database"},
		"our webhook secret":       {func(in *install) { in.Settings.WebhookSecret = "mistyped" }, 1, "FAIL  webhook secret|running server refuses"},
		"GitHub's webhook secret": {func(in *install) {
			in.check(in.app().SetWebhookSecret(in.t.Context(), "changed since the last event"))
		}, 1, "ok    deliveries|FAIL  webhook secret|GitHub has another"},
		"events go astray": {func(in *install) { in.answer.Store(502) }, 1, "sent just now did not arrive|skip  webhook secret"},
		"wrong client secret": {func(in *install) {
			in.Settings.ClientSecret = "mistyped"
			in.serve(in.Settings)
		}, 1, "FAIL  client secret"},
		"not restarted": {func(in *install) {
			old := in.Settings
			old.ClientSecret = "mistyped"
			in.serve(old)
		}, 1, "FAIL  server|another HANDOFF_CLIENT_SECRET|skip  client secret"},
		"pending": {func(in *install) {
			in.hub.Ask(less)
			must(in.hub.Install("early").AddRepo("shop"))
			in.hub.Ask(fakehub.DefaultGrants())
			in.Repo.Owner = "early"
		}, 1, "early has not approved checks: write, release|/settings/installations/"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := newInstall(t)
			c.change(in)
			var out strings.Builder
			if well := Run(t.Context(), &out, in.Options); well != (c.failures == 0) {
				t.Errorf("all is well: %v", well)
			}
			requirePieces(t, out.String(), c.want+"|\n"+words.Count(c.failures, "failure"))
			for _, secret := range append(in.hub.Tokens(), in.hub.WebhookSecret, in.hub.ClientSecret, string(in.hub.PrivateKey[40:80])) {
				if strings.Contains(out.String(), secret) {
					t.Error("a secret is printed")
				}
			}
			for _, r := range in.hub.Requests() {
				if spec != nil && r.Status/100 == 2 && name != "unknown rules" {
					fits(t, spec.Paths.Value(r.Route).GetOperation(r.Method).Responses.Status(r.Status).Value.Content, r.Reply)
				}
			}
		})
	}
	if spec != nil {
		fits(t, spec.Paths.Value("/repos/{owner}/{repo}/rulesets").Post.RequestBody.Value.Content, []byte(ruleset(fakehub.AppID)))
	}
}

func requirePieces(t *testing.T, out, pieces string) {
	t.Helper()
	for piece := range strings.SplitSeq(pieces, "|") {
		if !strings.Contains(out, piece) {
			t.Errorf("no %q in:\n%s", piece, out)
		}
	}
}

func loadSpec(t *testing.T) *openapi3.T {
	dir := os.Getenv("HANDOFF_CONFORMANCE_DIR")
	if dir == "" {
		t.Log("HANDOFF_CONFORMANCE_DIR is not set, so nothing is compared with GitHub's description")
		return nil
	}
	return must(openapi3.NewLoader().LoadFromFile(filepath.Join(dir, "github", "openapi.json")))
}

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

func TestDeliveriesArePaged(t *testing.T) {
	in := newInstall(t)
	for range 130 {
		in.hub.Redeliver(in.hub.Deliveries()[0])
	}
	in.check(in.hub.Flush(t.Context()))
	all := must(in.app().Deliveries(t.Context(), time.Time{}, 1000))
	if len(all) != 131 || all[0].ID != all[130].ID+130 || all[0].GUID != all[130].GUID || all[0].Repository != in.repo.ID {
		t.Errorf("got %d deliveries, from %+v to %+v", len(all), all[0], all[len(all)-1])
	}
	if later := must(in.app().Deliveries(t.Context(), time.Now().Add(time.Hour), 1000)); len(later) != 0 {
		t.Errorf("%d deliveries lie in the future", len(later))
	}
}

func TestUnansweredDeliveries(t *testing.T) {
	var out bytes.Buffer
	e := checkup{out: &out}
	e.checkDeliveries([]github.Delivery{{GUID: "a", Status: "timed out", Code: 504}, {GUID: "a", Code: 401}, {GUID: "b", Status: "failed to connect", Code: 502}})
	requirePieces(t, fmt.Sprint(&out, e.failures, " failures"), "1 of 2 recent events did not arrive: timed out|could not connect|2 failures")
}

func TestHookSettings(t *testing.T) {
	for want, hook := range map[string]github.Hook{
		"GitHub cannot reach":          {URL: "http://localhost:8080/webhook", Signed: true},
		"has no secret":                {URL: "https://handoff.example.com/webhook"},
		"does not end in /webhook":     {URL: "https://handoff.example.com/", Signed: true},
		"not under HANDOFF_PUBLIC_URL": {URL: "https://old.example.com/webhook", Signed: true},
		"without verified TLS":         {URL: "https://handoff.example.com/webhook", Signed: true, Insecure: true},
	} {
		var out bytes.Buffer
		e := checkup{out: &out, Options: Options{Settings: config.Settings{GitHubURL: "https://github.example.com", PublicURL: "https://handoff.example.com/"}}}
		e.checkHookSettings(hook)
		requirePieces(t, out.String(), want)
	}
}

func TestMissingSandboxHidesNothing(t *testing.T) {
	in := newInstall(t)
	t.Setenv("PATH", t.TempDir())
	var out strings.Builder
	Run(t.Context(), &out, in.Options)
	requirePieces(t, out.String(), "FAIL  git|FAIL  sandbox|install bubblewrap|ok    gate|2 failures")
}
