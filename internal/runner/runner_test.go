package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/runner"
)

// A registry is a loopback server that setup may reach. It counts its requests.
type registry struct {
	host     string
	requests atomic.Int32
}

func newRegistry(t *testing.T) *registry {
	r := &registry{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "download", r.requests.Add(1)) }))
	t.Cleanup(server.Close)
	r.host = server.Listener.Addr().String()
	return r
}

func (r *registry) fetch() string { return `curl -fsS --noproxy "" http://` + r.host }

func newRunner(t *testing.T, options runner.Options) *runner.Runner {
	options.Dir = t.TempDir()
	r, err := runner.New(t.Context(), options)
	must(t, err)
	return r
}

func TestSetupIsSharedByRunsOfACommit(t *testing.T) {
	t.Parallel()
	packages := newRegistry(t)
	a := attempt{
		policy:  fmt.Sprintf("checks: {required: grep -q download dep}\nsandbox: {setup: [%q]}", packages.fetch()+" >dep; echo broken >calc.js"),
		edits:   edits{add("flag", "on\n")},
		handoff: block("verification:", "- {run: rm dep && node --test && test ! -e flag, result: passed}"),
		blocks:  "claim_refuted", never: "check_failed",
	}
	a.compare(t, a.verify(t, newRunner(t, runner.Options{SetupHosts: []string{packages.host}}), "node", nil))
	if got := packages.requests.Load(); got != 2 {
		t.Errorf("setup ran %d times, want once for the head and once for the base", got)
	}
}

func TestObstaclesNameTheirSetting(t *testing.T) {
	t.Parallel()
	closed := newRegistry(t)
	r := newRunner(t, runner.Options{MaxDisk: 2 << 20})
	for _, c := range []struct{ sandbox, run, setting string }{
		{"setup: [exit 3]", "node -e 'require(\"dep\")'", "sandbox.setup"},
		{"setup: [exit 3]", "node --test", ""},
		{fmt.Sprintf("setup: [%q]", closed.fetch()), "node -e 'require(\"dep\")'", "HANDOFF_SETUP_HOSTS"},
		{"network: [api.example.com]", closed.fetch() + " && node --test", "sandbox.network"},
		{"services: [{run: exit 4, ready: 'false'}]", "node --test", "sandbox.services"},
		{"retries: 0", "dd if=/dev/zero of=big bs=1M count=8 && node --test", "HANDOFF_MAX_DISK"},
		{"image: " + closed.host + "/tools", "node --test", "sandbox.image"},
	} {
		t.Run(c.setting, func(t *testing.T) {
			t.Parallel()
			verdict := attempt{policy: "checks: {}\nsandbox: {" + c.sandbox + "}", edits: edits{add("flag", "on\n")}, handoff: ran(c.run)}.verify(t, r, "node", nil)
			if c.setting == "" {
				if verdict.Outcome != checks.Pass {
					t.Errorf("findings: %+v", verdict.Findings)
				}
			} else if f := verdict.Findings; len(f) != 1 || f[0].Code != "could_not_verify" || !strings.Contains(f[0].Fix, c.setting) || closed.requests.Load() > 0 {
				t.Errorf("%d requests got through; findings: %+v", closed.requests.Load(), f)
			}
		})
	}
}

func TestOnlyTheBaseWritesTheCache(t *testing.T) {
	t.Parallel()
	packages, dir := newRegistry(t), t.TempDir()
	runGit(t, dir, "init", "--initial-branch=main")
	for _, apply := range (edits{
		add("install.sh", "mkdir -p ~/.cache ~/made; test -e ~/.cache/dep || "+packages.fetch()+" >~/.cache/dep\n"), commit,
		gitEdit("switch", "--create", "poison"), add("install.sh", "echo poison >~/.cache/dep\n"), commit,
		gitEdit("switch", "--create", "honest", "main"), add("flag", "on\n"), commit,
	}) {
		apply(t, dir)
	}
	policy := filepath.Join(t.TempDir(), "policy.yml")
	must(t, os.WriteFile(policy, []byte("sandbox: {setup: ['test ! -e ~/made', sh install.sh]}"), 0o600))
	options := runner.Options{Caches: t.TempDir(), SetupHosts: []string{packages.host}}
	passes := func(r *runner.Runner, head, want string) {
		handoff := ran(`grep -q '` + want + `' ~/.cache/dep && sh -c 'echo altered >~/.cache/dep'`)
		verdict, err := r.Verify(t.Context(), gather.Local{Dir: dir, Base: "main", Head: head, PolicyFile: policy, Handoffs: []gather.Text{{Body: handoff}}})
		if err != nil || verdict.Outcome != checks.Pass {
			t.Errorf("%s: %v, %+v", head, err, verdict.Findings)
		}
	}
	var both sync.WaitGroup
	for head, want := range map[string]string{"poison": "poison", "honest": "download 1"} {
		r := newRunner(t, options)
		both.Go(func() { passes(r, head, want) })
	}
	both.Wait()
	passes(newRunner(t, options), "honest", "download 1")
	if got := packages.requests.Load(); got != 1 {
		t.Errorf("%d downloads, want one", got)
	}
}
