package compat

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// patience only turns a hang into a failure.
const patience = 3 * time.Minute

// A site is a stand-in and a server for it. The tests reach the server only as its users do.
type site struct {
	*world
	t      *testing.T
	bed    *testbed.Bed
	server *testbed.Process
	// databaseURL is empty for SQLite.
	databaseURL string
}

func newSite(t *testing.T) *site {
	// Not t.TempDir, whose parent is closed to the user who runs the checks under root.
	dir := must(os.MkdirTemp("", "handoff-compat-"))
	bed := must(testbed.New(binary(), dir))
	s := &site{world: newWorld(bed.Hub), t: t, bed: bed}
	t.Cleanup(func() {
		if s.server != nil {
			s.stop()
		}
		if log, err := os.ReadFile(filepath.Join(dir, "data.log")); t.Failed() && err == nil {
			t.Logf("the server's log:\n%s", log)
		}
		bed.Close()
		check(os.RemoveAll(dir))
	})
	return s
}

func (s *site) dataDir() string { return filepath.Join(s.bed.Dir, "data") }

// savedCredentials leaves the server only the credentials in its data folder.
var savedCredentials = []string{
	"HANDOFF_APP_ID=", "HANDOFF_PRIVATE_KEY_FILE=", "HANDOFF_WEBHOOK_SECRET=", "HANDOFF_CLIENT_ID=", "HANDOFF_CLIENT_SECRET=",
}

func (s *site) start(env ...string) {
	// The fixtures must not expire as they age.
	env = slices.Concat(env, []string{"HANDOFF_RETENTION=36500d", "HANDOFF_DATABASE_URL=" + s.databaseURL})
	s.server = must(s.bed.Serve(context.Background(), "data", env...))
}

func (s *site) stop() {
	if err := s.server.Stop(); err != nil {
		s.t.Errorf("stop the server: %v", err)
	}
	s.server = nil
}

// run runs a command that takes the server's data folder and database.
func (s *site) run(args ...string) {
	cmd := handoff(s.t, args...)
	cmd.Env = append(cmd.Env, "HANDOFF_DATA_DIR="+s.dataDir(), "HANDOFF_DATABASE_URL="+s.databaseURL)
	must(outputOf(cmd))
}

// await polls, since the server's queues announce nothing.
func (s *site) await(what string, done func() bool) {
	s.t.Helper()
	deadline := time.Now().Add(patience)
	for tick := time.Tick(50 * time.Millisecond); !done(); <-tick {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %s", what)
		}
	}
}

var busyQueue = regexp.MustCompile(`(?m)^handoff_queue_(depth|running)\{.*\} [1-9]`)

// settle returns when every webhook is answered, and twice in a row no job was left and GitHub had no new request.
func (s *site) settle() {
	s.t.Helper()
	idleAt := -1
	s.await("an idle server", func() bool {
		check(s.hub.Flush(s.t.Context()))
		before := idleAt
		idleAt = len(s.hub.Requests())
		if _, metrics := s.get("/metrics"); busyQueue.Match(metrics) {
			idleAt = -1
		}
		return idleAt >= 0 && idleAt == before
	})
}

func send(client *http.Client, request *http.Request) (status int, body []byte) {
	response, err := client.Do(request)
	check(err)
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

func (s *site) get(path string) (status int, body []byte) { return s.getAs(http.DefaultClient, path) }

func (s *site) getAs(client *http.Client, path string) (status int, body []byte) {
	return send(client, must(http.NewRequest(http.MethodGet, s.server.URL+path, nil)))
}

// signIn returns a browser that has followed the OAuth flow.
func (s *site) signIn() *http.Client {
	s.hub.SignInAs(s.maintainer)
	browser := &http.Client{Jar: must(cookiejar.New(nil))}
	if status, page := s.getAs(browser, "/login"); status != http.StatusOK {
		s.t.Fatalf("sign in: status %d: %s", status, page)
	}
	return browser
}

// probe lists the status and the media type of the answer to each "METHOD PATH". It follows no redirect.
func (s *site) probe(who string, jar http.CookieJar, routes ...string) (lines []string) {
	client := &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		response, err := client.Do(must(http.NewRequest(method, s.server.URL+path, nil)))
		check(err)
		check(response.Body.Close())
		line := fmt.Sprintf("%s, %s: %d", route, who, response.StatusCode)
		if response.StatusCode == http.StatusOK {
			mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
			line += " " + mediaType
		}
		lines = append(lines, line)
	}
	return lines
}

func TestRoutesBeforeSetup(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start(savedCredentials...)
	listing := s.probe("before setup", nil,
		"GET /", "GET /healthz", "GET /readyz", "POST /webhook", "GET /setup", "GET /setup/callback")
	forEachRelease(t, func(t *testing.T, r release) { r.keeps(t, "setup.txt", listing) })
}

// TestServerReadsItsVariables covers the App's credentials, which the testbed passes as variables, and HANDOFF_OWNERS.
func TestServerReadsItsVariables(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start("HANDOFF_OWNERS=acme")
	s.createRepository()
	other := &world{repo: must(s.hub.Install("other").AddRepo("shop")), pulls: map[string]*fakehub.Pull{}}
	must(other.repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: s.admin}))
	other.open("fix", s.developer, "", files{"a.txt": "a"})
	s.open("fix", s.developer, "", files{"a.txt": "a"})
	s.await("the served owner's gate", func() bool { return s.gate("fix").Passes() })
	s.settle()
	if runs := other.repo.CheckRuns(); len(runs) > 0 {
		t.Errorf("an owner that is not served got %d check runs", len(runs))
	}
	s.signIn()
}
