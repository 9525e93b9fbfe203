package doctor

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

// A finding is what doctor must say of an install after a change.
type finding struct {
	name     string
	change   func(*install)
	failures int
	want     string // pieces, between bars
}

func TestServerFindings(t *testing.T) {
	requireFindings(t, []finding{
		{"healthy", func(*install) {}, 0,
			"ok    sandbox|ok    server|ok    database|ok    webhook secret|ok    client secret|ok    key|" +
				"ok    webhook|ok    deliveries|defaults apply|a ruleset requires `handoff` on main from this App"},
		{"no runners", leaveRunsToWorkers, 0, "skip  sandbox|HANDOFF_RUNNERS=0"},
		{"stopped", func(in *install) { in.server.Close() }, 1,
			"FAIL  server|no working server|skip  webhook secret|1 check skipped"},
		{"port without a colon", func(in *install) { in.Settings.Addr = "8080" }, 1, "FAIL  server|HANDOFF_ADDR"},
		{"not ready", func(in *install) { in.ready.Store(503) }, 1, "FAIL  server|not ready"},
		{"hides readyz", func(in *install) { in.ready.Store(403) }, 0, "skip  server"},
		{"proxy down", proxy(502), 1, "HANDOFF_PUBLIC_URL does not lead to it|502"},
		{"another site", proxy(200), 1, "HANDOFF_PUBLIC_URL does not lead to it|200"},
		{"proxy admits only GitHub", proxy(403), 0,
			"warn  server|this machine does not reach it|ok    webhook secret"},
		{"no database", func(in *install) { in.ExamineDatabase = database(false, io.EOF) }, 1, "FAIL  database"},
		{"unused database", func(in *install) { in.ExamineDatabase = database(false, nil) }, 0, "skip  database"},
		{"not restarted", func(in *install) {
			old := in.Settings
			old.ClientSecret = "mistyped"
			in.serve(old)
		}, 1, "FAIL  server|another HANDOFF_CLIENT_SECRET|skip  client secret"},
		{"not restarted with a new key", func(in *install) {
			in.writeKey([]byte("one that has since been deleted"))
			in.serve(in.Settings)
			in.writeKey(in.hub.PrivateKey)
		}, 1, "FAIL  server|another HANDOFF_PRIVATE_KEY_FILE"},
	})
}

func TestAppFindings(t *testing.T) {
	less := fakehub.DefaultGrants()
	less.Permissions["checks"] = "read"
	less.Events = less.Events[:8]
	older := fakehub.DefaultGrants()
	older.Events = slices.DeleteFunc(older.Events, func(event string) bool { return event == reviewEvent })
	requireFindings(t, []finding{
		{"key as path", func(in *install) { in.Settings.PrivateKeyFile = string(in.hub.PrivateKey) }, 1,
			"read the private key|skip  github"},
		{"not a key", func(in *install) { in.writeKey([]byte("x")) }, 2,
			"not an RSA private key|another HANDOFF_PRIVATE_KEY_FILE"},
		{"open key", func(in *install) { in.check(os.Chmod(in.Settings.PrivateKeyFile, 0o644)) }, 0,
			"mode 0644|chmod 600"},
		{"another App", func(in *install) { in.Settings.AppID = 7 }, 2,
			"refuses this key for App 7|clock|another HANDOFF_APP_ID"},
		{"not GitHub", refuse("/app", http.StatusOK), 1, "FAIL  key|not as GitHub's API does"},
		{"App lacks", func(in *install) { in.hub.Ask(less) }, 2,
			"lacks checks: write|not subscribed to release|/settings/apps/handoff/permissions|ok    gate"},
		{"App has more", func(in *install) { in.Needs = github.Grants(less) }, 0, "does not need checks: write"},
		{"older App", func(in *install) { in.hub.Ask(older) }, 0, "warn  events|pull_request_review|/permissions"},
		{"older App with reviews", func(in *install) {
			in.hub.Ask(older)
			in.push(202, config.PolicyPath, "review_approves: [tests_weakened]\n")
		}, 1, "FAIL  policy|Pull request review"},
		{"no repository", func(in *install) { in.Repo = github.Repo{} }, 0, "active on acme|handoff doctor acme/shop"},
		{"not installed", func(in *install) { in.Repo.Name = "other" }, 1,
			"not installed on acme/other|/installations/new"},
		{"no token", refuse("/access_tokens", 404), 1, "FAIL  repository|404|skip  repository"},
		{"suspended", func(in *install) { in.repo.Installation.Suspend(in.hub.User("maintainer"), true) }, 1,
			"suspended on acme"},
		{"not served", func(in *install) { in.Settings.Owners = []string{"other"} }, 1,
			"acme is not in HANDOFF_OWNERS|ok    gate"},
		{"pending", func(in *install) {
			in.hub.Ask(less)
			must(in.hub.Install("early").AddRepo("shop"))
			in.hub.Ask(fakehub.DefaultGrants())
			in.Repo.Owner = "early"
		}, 1, "early has not approved checks: write, release|/settings/installations/"},
	})
}

func TestWebhookFindings(t *testing.T) {
	requireFindings(t, []finding{
		{"no webhook", func(in *install) { in.hub.SendWebhooksTo("") }, 1, "no active webhook"},
		{"hidden webhook", refuse("/hook/config", 404), 0, "skip  webhook|ok    deliveries"},
		{"no deliveries", refuse("/hook/deliveries", 404), 0, "ok    webhook|skip  deliveries|skip  webhook secret"},
		{"neither", refuse("/app/hook", 404), 1, "no active webhook|404"},
		{"neither is offered", refuse("/app/hook", 501), 0, "skip  webhook  |skip  deliveries|skip  webhook secret"},
		{"no redelivery", refuse("/attempts", 404), 0, "ok    deliveries|skip  webhook secret"},
		{"refused events", func(in *install) { in.push(401, "a", "1") }, 2,
			"1 of 2 recent events|401|FAIL  webhook secret|HANDOFF_WEBHOOK_SECRET"},
		{"recovered", func(in *install) {
			in.push(503, "a", "1")
			in.push(202, "a", "2")
		}, 0, "warn  deliveries|503|later ones did"},
		{"redelivered", func(in *install) {
			in.push(401, "a", "1")
			in.redeliverNewest()
		}, 0, "2 recent events, none lost"},
		{"events go astray", func(in *install) { in.answer.Store(502) }, 1,
			"sent just now did not arrive|skip  webhook secret"},
		{"a relay takes anything", func(in *install) { in.answer.Store(200) }, 0, "skip  webhook secret|got a 200"},
	})
}

func TestSecretFindings(t *testing.T) {
	requireFindings(t, []finding{
		{"no webhook secret", func(in *install) { in.Settings.WebhookSecret = "" }, 1,
			"HANDOFF_WEBHOOK_SECRET|ok    gate"},
		{"our webhook secret", func(in *install) { in.Settings.WebhookSecret = "mistyped" }, 1,
			"FAIL  webhook secret|running server refuses"},
		{"GitHub's webhook secret", func(in *install) {
			in.check(in.app().SetWebhookSecret(in.t.Context(), "changed since the last event"))
		}, 1, "ok    deliveries|FAIL  webhook secret|GitHub has another"},
		{"no pages", func(in *install) {
			in.Settings.PublicURL = ""
			in.Settings.ClientID = ""
		}, 0, "warn  pages|HANDOFF_PUBLIC_URL|HANDOFF_CLIENT_ID|ok    server|skip  client secret"},
		{"wrong client secret", func(in *install) {
			in.Settings.ClientSecret = "mistyped"
			in.serve(in.Settings)
		}, 1, "FAIL  client secret"},
		{"no sign-in at that address", func(in *install) {
			in.Settings.GitHubAPIURL = in.hub.APIURL
			in.Settings.GitHubURL = in.server.URL
		}, 0, "skip  client secret|404"},
	})
}

func TestRepositoryFindings(t *testing.T) {
	ours := []int64{fakehub.AppID}
	other := []int64{7}
	unpinned := []int64{fakehub.AnyApp}
	policy := func(text string) func(*install) { return func(in *install) { in.push(202, config.PolicyPath, text) } }
	requireFindings(t, []finding{
		{"broken policy", policy("mode: enforce\nchekcs: {}\n"), 1, "line 2|chekcs|ok    gate"},
		{"report mode", policy("mode: report\n"), 0, "blocks nothing|mode: enforce"},
		{"capped policy", policy("sandbox: {timeout: 20h, memory: 900TiB, retries: 50}\n"), 0,
			"HANDOFF_MAX_TIMEOUT|HANDOFF_MAX_MEMORY|HANDOFF_MAX_RETRIES"},
		{"other policy name", func(in *install) { in.push(202, ".github/handoff.yaml", "chekcs: {}\n") }, 1,
			".github/handoff.yaml in acme/shop|chekcs"},
		{"no rule", protect(fakehub.Protection{OtherRules: []string{"deletion"}}), 1,
			"no active ruleset|~DEFAULT_BRANCH|direct pushes|release workflows|server is down|RepositoryRole"},
		{"unpinned", protect(fakehub.Protection{Rulesets: unpinned}), 1, "from any source|~DEFAULT_BRANCH"},
		{"pinned away", protect(fakehub.Protection{Rulesets: other}), 1,
			"from App 7, not from this App|~DEFAULT_BRANCH"},
		{unknownRules, protect(fakehub.Protection{Rulesets: ours, OtherRules: slices.Repeat([]string{"new"}, 120)}), 0,
			"ok    gate"},
		{"classic", protect(fakehub.Protection{Rulesets: other, Classic: ours, SparesAdmins: true}), 0,
			"branch protection requires|administrators|also requires it from App 7"},
		{"classic to any", protect(fakehub.Protection{Classic: unpinned}), 1,
			"branch protection requires `handoff` on main from any source"},
		{"free plan", protect(fakehub.Protection{FreePlan: true}), 1, "GitHub Free|make the repository public"},
	})
	if spec := loadSpec(); spec != nil {
		creation := spec.Paths.Value("/repos/{owner}/{repo}/rulesets").Post
		fits(t, creation.RequestBody.Value.Content, []byte(ruleset(fakehub.AppID)))
	}
}

// unknownRules is the case whose replies are not meant to fit GitHub's description.
const unknownRules = "unknown rules"

func requireFindings(t *testing.T, findings []finding) {
	t.Parallel()
	for _, c := range findings {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			in := newInstall(t)
			c.change(in)
			var out strings.Builder
			if well := Run(t.Context(), &out, in.Options); well != (c.failures == 0) {
				t.Errorf("all is well: %v", well)
			}
			requirePieces(t, out.String(), c.want+"|\n"+words.Count(c.failures, "failure"))
			in.requireNoSecret(out.String())
			spec := loadSpec()
			for _, r := range in.hub.Requests() {
				if spec != nil && r.Status/100 == 2 && !r.Injected && c.name != unknownRules {
					operation := spec.Paths.Value(r.Route).GetOperation(r.Method)
					fits(t, operation.Responses.Status(r.Status).Value.Content, r.Reply)
				}
			}
		})
	}
}

func TestInterruptionIsNoFinding(t *testing.T) {
	in := newInstall(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in.ExamineDatabase = func(context.Context, config.Settings) (bool, error) {
		cancel()
		return false, ctx.Err()
	}
	var out strings.Builder
	if Run(ctx, &out, in.Options) || strings.Contains(out.String(), "FAIL") {
		t.Errorf("it passed, or blamed the install:\n%s", &out)
	}
	requirePieces(t, out.String(), "ok    server|interrupted")
}

func TestPingDuringSetupIsNotLost(t *testing.T) {
	var out bytes.Buffer
	e := checkup{out: &out}
	e.checkDeliveries([]github.Delivery{
		{GUID: "b", Event: "installation", Code: 202},
		{GUID: "a", Event: "ping", Code: 503},
	})
	requirePieces(t, out.String(), "ok    deliveries")
}

func TestDeliveriesArePaged(t *testing.T) {
	in := newInstall(t)
	for range 130 {
		in.hub.Redeliver(in.hub.Deliveries()[0])
	}
	in.check(in.hub.Flush(t.Context()))
	all := must(in.app().Deliveries(t.Context(), time.Time{}, 1000))
	newest := all[0]
	oldest := all[len(all)-1]
	if len(all) != 131 || newest.ID != oldest.ID+130 || newest.GUID != oldest.GUID || newest.Repository != in.repo.ID {
		t.Errorf("got %d deliveries, from %+v to %+v", len(all), newest, oldest)
	}
	if later := must(in.app().Deliveries(t.Context(), time.Now().Add(time.Hour), 1000)); len(later) != 0 {
		t.Errorf("%d deliveries lie in the future", len(later))
	}
}

func TestUnansweredDeliveries(t *testing.T) {
	var out bytes.Buffer
	e := checkup{out: &out}
	e.checkDeliveries([]github.Delivery{
		{GUID: "a", Status: "timed out", Code: 504},
		{GUID: "a", Code: 401},
		{GUID: "b", Status: "failed to connect", Code: 502},
	})
	requirePieces(t, fmt.Sprint(&out, e.failures, " failures"),
		"1 of 2 recent events did not arrive: timed out|could not connect|2 failures")
}

func TestHookSettings(t *testing.T) {
	for want, hook := range map[string]github.Hook{
		"GitHub cannot reach":          {URL: "http://localhost:8080/webhook", Signed: true},
		"has no secret":                {URL: "https://handoff.example.com/webhook"},
		"does not end in /webhook":     {URL: "https://handoff.example.com/", Signed: true},
		"not under HANDOFF_PUBLIC_URL": {URL: "https://old.example.com/webhook", Signed: true},
		"without verified TLS":         {URL: "https://example.com/gate/webhook", Signed: true, Insecure: true},
		"signed events go to":          {URL: "https://example.com/gate/webhook", Signed: true},
	} {
		var out bytes.Buffer
		e := checkup{out: &out}
		e.Settings.GitHubURL = "https://github.example.com"
		e.Settings.PublicURL = "https://example.com/gate/"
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
