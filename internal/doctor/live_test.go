package doctor

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/app"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

// A scratch is one repository of a real server, and the test that is about to run in it.
type scratch struct {
	*install
	live      Live
	operator  *fakehub.User
	interrupt context.CancelFunc
	// onLine is called with each piece of the report.
	onLine func(string)
	report strings.Builder
}

func (s *scratch) Write(p []byte) (int, error) {
	s.onLine(string(p))
	return s.report.Write(p)
}

// after acts once the report has shown a text.
func (s *scratch) after(text string, act func()) {
	s.onLine = func(line string) {
		if strings.Contains(line, text) {
			act()
		}
	}
}

func (s *scratch) failOnce(method, path string, status int, lands bool) {
	s.hub.Fail(fakehub.Fault{Method: method, Path: s.repo.FullName() + path, Status: status, Times: 1, Lands: lands})
}

// help does what only a person can do.
func (s *scratch) help(_ context.Context, task string) bool {
	lie := s.repo.Pulls()[0]
	if strings.Contains(task, "Press Recheck") {
		gate, _ := lie.Gate()
		s.check(s.repo.Press(s.operator, gate.ID, "recheck"))
	} else {
		lie.Review(s.hub.User("colleague"), "APPROVED")
	}
	return true
}

func startRealServer(t *testing.T) (*fakehub.Hub, Options) {
	hub := must(fakehub.Start(t.TempDir()))
	t.Cleanup(hub.Close)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	options := optionsFor(t, hub, github.Repo{})
	options.ExamineDatabase = app.ExamineDatabase
	s := &options.Settings
	s.DataDir = must(os.MkdirTemp("", "handoff-live-")) // t.TempDir's parent is closed to the sandbox's user
	s.Addr = listener.Addr().String()
	s.PublicURL = "http://" + s.Addr
	s.SweepInterval = 0
	server := must(app.New(t.Context(), *s, slog.New(slog.DiscardHandler)))
	stopped := make(chan error)
	go func() { stopped <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		must(0, <-stopped)
		must(0, os.RemoveAll(s.DataDir))
	})
	hub.SendWebhooksTo(s.PublicURL + "/webhook")
	return hub, options
}

func TestLive(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes several seconds: make test-all runs it")
	}
	hub, options := startRealServer(t)
	spec := loadSpec()
	ours := []int64{fakehub.AppID}
	quirks := func(q fakehub.Quirks) func(*scratch) { return func(s *scratch) { s.repo.SetQuirks(q) } }
	for name, c := range map[string]struct {
		change          func(*scratch)
		failures, pulls int
		want            string
	}{
		"healthy": {func(s *scratch) {
			s.repo.RunWorkflows()
			s.live.Invite = s.help
		}, 0, 2, "warn  gate|lie, #1, cannot merge (blocked)|#2, can merge (clean)|ok    ruleset|ok    new run|" +
			"reviews arrive? Yes|opinion arrive? Yes|approval arrive? Yes|Re-run arrive? Yes|buttons arrive? Yes|" +
			"ok    command|ok    CI|ok    clean-up"},
		"bypass": {func(s *scratch) {
			s.repo.Protect(fakehub.Protection{Rulesets: ours, AdminsBypass: true})
			s.repo.SetQuirks(fakehub.Quirks{ShowsBypass: true})
			s.failOnce("PUT", "/contents/.github/workflows", http.StatusNotFound, false)
		}, 0, 2, "ok    gate|your account can bypass|#1, cannot merge|ok    ruleset|ok    new run|" +
			"skip  CI|workflow scope|skip  buttons|skip  review"},
		"needs-statuses": {func(s *scratch) {
			s.repo.SetQuirks(fakehub.Quirks{NeedsStatuses: true})
			s.after("Do reviews arrive", func() {
				s.repo.Pulls()[1].AddOtherAppsCheckRun(fakehub.ActionsAppID, "own", "success")
			})
		}, 2, 2, `#1, can merge|FAIL  ruleset|? No: |skip  new run|reads "own"`},
		"late-and-stale": {quirks(fakehub.Quirks{NeedsRecentCheck: true, IgnoresUnfinishedRuns: true}), 1, 2,
			"Yes, but only after|FAIL  new run|same name? No: |no job started"},
		"report-mode": {func(s *scratch) {
			s.push(0, config.PolicyPath, "mode: report\n")
			s.repo.Protect(fakehub.Protection{Classic: ours})
			s.repo.SetRole(s.operator, "write")
		}, 2, 2, "#1, got neutral|#1, can merge|skip  ruleset|none could be added"},
		"interrupted": {func(s *scratch) { s.after("ok    pull requests", s.interrupt) }, 1, 2,
			"interrupted|skip  questions|ok    clean-up"},
		"interrupted-in-a-run": {func(s *scratch) {
			interrupt := func() bool {
				s.interrupt()
				return false
			}
			s.after("ok    ruleset", func() {
				s.hub.Fail(fakehub.Fault{Method: "POST", Path: s.repo.FullName() + "/check-runs", When: interrupt})
			})
		}, 1, 2, "FAIL  new run|interrupted|ok    clean-up"},
		"answers-lost": {func(s *scratch) {
			s.failOnce("POST", "/rulesets", http.StatusBadGateway, true)
			s.failOnce("POST", "/pulls", http.StatusBadGateway, true)
			s.failOnce("DELETE", "/git/refs", http.StatusBadGateway, true)
			s.failOnce("DELETE", "/rulesets", http.StatusBadGateway, true)
		}, 1, 1, "FAIL  pull requests|502|ok    clean-up"},
		"reader": {func(s *scratch) { s.repo.SetRole(s.operator, "read") }, 1, 0,
			"FAIL  pull requests|403|write access"},
		"wrong-token": {func(s *scratch) { s.live.Token = "a-token-that-has-expired" }, 1, 0, "FAIL  live|401"},
		"not-served":  {func(s *scratch) { s.Settings.Owners = []string{"other"} }, 1, 0, "nothing was opened"},
		"wrong-secret": {func(s *scratch) { s.Settings.WebhookSecret = "mistyped" }, 1, 0,
			"FAIL  webhook secret|nothing was opened"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			in := &install{t: t, hub: hub, repo: must(hub.Install(name).AddRepo("scratch")), Options: options}
			in.Repo = github.Repo{Owner: name, Name: "scratch"}
			s := &scratch{install: in, operator: hub.User(name + "-admin"), interrupt: cancel, onLine: func(string) {}}
			s.live = Live{Token: hub.UserToken(s.operator), Timeout: 3 * time.Minute}
			s.repo.SetRole(s.operator, "admin")
			s.repo.Protect(fakehub.Protection{})
			s.push(0, "README", "Scratch")
			c.change(s)

			if passed := RunLive(ctx, s, s.Options, s.live); passed != (c.failures == 0) {
				t.Errorf("it passed: %t", passed)
			}
			report := s.report.String()
			t.Log(report)
			requirePieces(t, report, c.want+"|\n"+words.Count(c.failures, "failure"))
			s.requireNoSecret(report, s.live.Token)
			s.requireClean(c.pulls)
		})
	}
	t.Cleanup(func() {
		for _, r := range hub.Requests() {
			if r.Status == http.StatusNotImplemented || strings.HasSuffix(r.Route, "/merge") {
				t.Errorf("asked for %s %s", r.Method, r.URL)
			}
			if spec == nil || r.Method == "GET" || spec.Paths.Value(r.Route) == nil {
				continue
			}
			// The description is cut down, and lacks the writing of a file and the deleting of a ruleset.
			operation := spec.Paths.Value(r.Route).GetOperation(r.Method)
			if operation != nil && operation.RequestBody != nil && strings.HasPrefix(r.Route, "/repos/") {
				fits(t, operation.RequestBody.Value.Content, r.Body)
			}
		}
	})
}

func (s *scratch) requireClean(pulls int) {
	branches := must(s.repo.Branches())
	if !slices.Equal(branches, []string{"main"}) || s.repo.Rulesets() != nil || len(s.repo.Pulls()) != pulls {
		s.t.Errorf("left the branches %v, the rulesets %v and %d pull requests",
			branches, s.repo.Rulesets(), len(s.repo.Pulls()))
	}
	for _, pull := range s.repo.Pulls() {
		if pull.State() != "closed" {
			s.t.Errorf("#%d is %s", pull.Number, pull.State())
		}
	}
	for _, run := range s.repo.CheckRuns() {
		if strings.HasPrefix(run.Title, "handoff-doctor-") && run.Status != "completed" {
			s.t.Error("its own check run is still in progress")
		}
	}
}

// TestLiveWithoutAVerdict has a server that takes every event, and does nothing.
func TestLiveWithoutAVerdict(t *testing.T) {
	in := newInstall(t)
	operator := in.hub.User("operator")
	in.repo.SetRole(operator, "admin")
	in.hub.Fail(fakehub.Fault{Path: "/hook/deliveries", Status: http.StatusNotFound})
	in.hub.Fail(fakehub.Fault{Method: "DELETE", Path: "-honest", Status: http.StatusForbidden})
	var out strings.Builder
	if RunLive(t.Context(), &out, in.Options, Live{Token: in.hub.UserToken(operator), Timeout: time.Nanosecond}) {
		t.Error("it passed")
	}
	requirePieces(t, out.String(), "posted no new gate on #1|FAIL  clean-up|-honest may remain|\n2 failures")
	if branches := must(in.repo.Branches()); len(branches) != 2 {
		t.Errorf("one refusal left the branches %v", branches)
	}
}

func TestLiveWhenEventsStopArriving(t *testing.T) {
	s := &scratch{install: newInstall(t)}
	operator := s.hub.User("operator")
	s.repo.SetRole(operator, "admin")
	s.after("ok    gate", s.server.Close)
	RunLive(t.Context(), s, s.Options, Live{Token: s.hub.UserToken(operator), Timeout: 3 * time.Minute})
	requirePieces(t, s.report.String(), "FAIL  verdicts|did not arrive: GitHub could not connect|\n1 failure")
	s.requireClean(2)
}
