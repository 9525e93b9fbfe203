package app

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// scenarioPatience only turns a hang into a failure; no scenario depends on it.
const scenarioPatience = 4 * time.Minute

// TestScenarios runs each script in testdata against its own stand-in and server.
// testdata/README.md lists the commands.
func TestScenarios(t *testing.T) {
	runScenarios(t, nil, slices.DeleteFunc(scenarioFiles(t), isSlow), nil)
}

func TestSlowScenarios(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-all runs the slow scenarios")
	}
	runScenarios(t, nil, slices.DeleteFunc(scenarioFiles(t), func(file string) bool { return !isSlow(file) }), nil)
}

func scenarioFiles(t *testing.T) []string {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("there are no scenarios")
	}
	return files
}

func isSlow(file string) bool {
	const slow = "restacked request_budget services setup_npm setup_failed maintainer_commit metrics chain " +
		"isolation eviction many_comments codex_reply image installations_approvals " +
		"long_thread old_pulls paced_writes unread_comments"
	return slices.Contains(strings.Fields(slow), strings.TrimSuffix(filepath.Base(file), ".txtar"))
}

var everyScenario = flag.Bool("every-scenario", false, "run all scenarios on PostgreSQL")

// leansOnStorage chooses the scenarios that between them use the tables, locks and queues in the most ways.
func leansOnStorage(file string) bool {
	const names = "honest second_push closed fair_turns shared_head queue_merge lost_webhook failed_delivery " +
		"repeated_delivery restart restart_after_intake restore retention uninstall suspend rate_limit button_scope " +
		"recheck ci warm_base probes_give_way lists figures merged_early old_pulls paced_writes retry_fair metrics"
	return slices.Contains(strings.Fields(names), strings.TrimSuffix(filepath.Base(file), ".txtar"))
}

// TestScenariosOnPostgres runs them again, each with a database of its own.
func TestScenariosOnPostgres(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-all runs the scenarios on PostgreSQL")
	}
	postgres, err := testbed.StartPostgres(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := postgres.Stop(); err != nil {
			t.Error(err)
		}
	})
	isLeftOut := func(file string) bool { return !*everyScenario && !leansOnStorage(file) }
	runScenarios(t, postgres, slices.DeleteFunc(scenarioFiles(t), isLeftOut), nil)
}

// runScenarios calls after, if it is set, when a command has succeeded.
func runScenarios(t *testing.T, postgres *testbed.Postgres, files []string, after func(s *scenario, command string)) {
	t.Setenv("SERVER_ONLY", "the server's own setting")
	spec := loadGitHubSpec(t)
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, run := range map[string]func(*scenario, []string){
		"install": (*scenario).install, "policy": (*scenario).policy,
		"push": (*scenario).push, "force-push": (*scenario).forcePush,
		"open-pr": (*scenario).openPull, "use-pr": (*scenario).usePull, "describe": (*scenario).describe,
		"draft": (*scenario).markDraft, "ready": (*scenario).markReady,
		"review": (*scenario).review, "dismiss": (*scenario).dismiss,
		"close-pr": (*scenario).closePull, "reopen-pr": (*scenario).reopenPull,
		"comment": (*scenario).comment, "edit-comment": (*scenario).editComment, "delete-comment": (*scenario).deleteComment,
		"rerun": (*scenario).rerun, "other-app": (*scenario).otherApp,
		"fail": (*scenario).fail, "heal": (*scenario).heal, "expire-tokens": (*scenario).expireTokens,
		"interrupt": (*scenario).interrupt, "webhooks": (*scenario).webhooks, "post-webhook": (*scenario).postWebhook,
		"settle": (*scenario).settle, "await": (*scenario).await, "restart": (*scenario).restart,
		"gate": (*scenario).gate, "check": (*scenario).check, "check-runs": (*scenario).checkRuns,
		"comments": (*scenario).comments, "requests": (*scenario).requests, "log": (*scenario).printLog,
		"tidy": (*scenario).tidy, "kept": (*scenario).kept, "metrics": (*scenario).metrics, "backup": (*scenario).backup, "restore": (*scenario).restore,
		"stack": (*scenario).stack, "sweep": (*scenario).sweep, "rate-limit": (*scenario).rateLimit, "spent": (*scenario).spent,
		"installation": (*scenario).installation, "holders": (*scenario).holders, "receipt": (*scenario).receipt, "never-passed": (*scenario).neverPassed, "annotations": (*scenario).annotations, "no-trace": (*scenario).noTrace,
		"say": (*scenario).say, "press": (*scenario).press, "keep-gate": (*scenario).keepGate, "team": (*scenario).team,
		"finding": (*scenario).finding, "buttons": (*scenario).buttons, "reactions": (*scenario).reactions,
		"replies": (*scenario).replies, "labels": (*scenario).labels, "later": (*scenario).later,
		"rebase": (*scenario).rebase, "retarget": (*scenario).retarget, "auto-merge": (*scenario).autoMerge,
		"deploy": (*scenario).deploy, "release": (*scenario).release,
		"repository": (*scenario).repository, "registry": (*scenario).startRegistry, "image": (*scenario).pushImage,
		"downloads": (*scenario).downloads, "release-downloads": (*scenario).releaseDownloads,
		"thread": (*scenario).thread, "wrote": (*scenario).wrote,
		"page": (*scenario).page, "listed": (*scenario).listed,
		"enqueue": (*scenario).enqueue, "dequeue": (*scenario).dequeue, "group": (*scenario).group,
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			run(scenarioOf(ts), args)
			if after != nil {
				after(scenarioOf(ts), name)
			}
		}
	}
	for name, try := range map[string]func(*scenario, []string) error{
		"merge": (*scenario).merge, "mergeable": (*scenario).mergeable, "report": (*scenario).report,
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			s := scenarioOf(ts)
			if err := try(s, args); (err != nil) != negated {
				ts.Fatalf("%s: unexpected outcome (error: %v); the check runs are:\n%s", name, err, s.history())
			}
		}
	}
	testscript.Run(t, testscript.Params{
		Files: files, Cmds: commands, Condition: scenarioCondition,
		Setup: func(env *testscript.Env) error { return setUpScenario(env, spec, postgres) },
	})
}

// scenario is one script's world. Its commands act on the current repository, pull request and comment.
type scenario struct {
	ts     *testscript.TestScript
	hub    *fakehub.Hub
	server *scenarioServer
	// registry is nil until the script starts it.
	registry *scenarioRegistry

	repos     []*fakehub.Repo
	pulls     []scenarioPull
	repo      *fakehub.Repo
	pull      scenarioPull
	commentID int64
	keptGate  int64
	// misdirected is set once webhooks have been sent where they fail, and spentBefore by the spent command.
	misdirected bool
	spentBefore int
	groups      map[*fakehub.Pull]*fakehub.MergeGroup
	seen        int // requests that the requests command has printed
}

type scenarioPull struct {
	*fakehub.Pull
	repo   *fakehub.Repo
	author string
}

func scenarioOf(ts *testscript.TestScript) *scenario {
	s := ts.Value("scenario").(*scenario)
	if s.ts == nil {
		s.ts = ts
		s.install([]string{"acme/shop"})
	}
	return s
}

func setUpScenario(env *testscript.Env, spec *gitHubSpec, postgres *testbed.Postgres) (err error) {
	t := env.T().(testing.TB)
	if err := os.CopyFS(env.WorkDir, os.DirFS(filepath.Join("testdata", "fixtures"))); err != nil {
		return err
	}
	databaseURL := ""
	if postgres != nil {
		if databaseURL, err = postgres.NewDatabase(t.Context()); err != nil {
			return err
		}
	}
	hub := startScenarioHub(t)
	s := &scenario{groups: map[*fakehub.Pull]*fakehub.MergeGroup{}, hub: hub, server: startScenarioServer(t, hub, databaseURL)}
	env.Values["scenario"], env.Values["postgres"] = s, postgres
	env.Setenv("KEY_FILE", s.server.settings.PrivateKeyFile)
	env.Setenv("DATABASE_URL", databaseURL)
	env.Setenv("HUB", hub.URL)
	env.Setenv("DATA_DIR", s.server.settings.DataDir)
	env.Setenv("SECRET", rand.Text()[:18]+strings.ToLower(rand.Text()[:18]))
	env.Defer(func() {
		s.server.stop()
		s.checkInvariants(t)
		for _, r := range hub.Requests() {
			if err := spec.validate(r); err != nil {
				t.Errorf("%s %s does not fit GitHub's description: %v", r.Method, r.URL, err)
			}
		}
	})
	return nil
}

// checkInvariants holds every scenario to what must be true of all of them.
func (s *scenario) checkInvariants(t testing.TB) {
	shown := []string{s.server.log.String()}
	for _, r := range s.hub.Requests() {
		shown = append(shown, string(r.Body), r.URL.String())
		if !r.Injected && r.Status >= 400 && r.Status != 401 && r.Status != 404 && !strings.Contains(string(r.Reply), "has been suspended") {
			t.Errorf("GitHub refused %s %s: %d %s", r.Method, r.URL, r.Status, r.Reply)
		}
	}
	all := strings.Join(shown, "\n")
	for _, secret := range s.secrets() {
		if strings.Contains(all, secret) {
			t.Errorf("a secret was logged or sent to GitHub: %.12s…", secret)
		}
	}
	for _, d := range s.hub.Deliveries() {
		if d.Status >= 300 && !s.misdirected {
			t.Errorf("a %s webhook was answered with %d", d.Event, d.Status)
		}
	}
}

// secrets lists the webhook secret, and a piece of each token in plain and as git sends it.
func (s *scenario) secrets() []string {
	secrets := []string{s.hub.WebhookSecret}
	for _, token := range s.hub.Tokens() {
		secrets = append(secrets, token[:30], token[len(token)-30:])
	}
	for _, r := range s.hub.Requests() {
		if encoded, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Basic "); ok && len(encoded) > 80 {
			secrets = append(secrets, encoded[40:80])
		}
	}
	return secrets
}

// wait gives up, loudly, on something that never happens.
func (s *scenario) wait(what string, until func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), scenarioPatience)
	defer cancel()
	if err := until(ctx); err != nil {
		s.ts.Fatalf("%s: %v; the check runs are:\n%s", what, err, s.history())
	}
}

func (s *scenario) printf(format string, args ...any) { fmt.Fprintf(s.ts.Stdout(), format, args...) }
