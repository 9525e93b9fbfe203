package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// patience only turns a hang into a failure.
const patience = 4 * time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newBed starts a stand-in for the handoff that TestMain has put on PATH.
func newBed(t *testing.T) *testbed.Bed {
	// Not t.TempDir: its parent is closed to the sandbox's user.
	dir := must(os.MkdirTemp("", "handoff-bed-"))
	bed := must(testbed.New(must(exec.LookPath("handoff")), dir))
	t.Cleanup(func() {
		bed.Close()
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return bed
}

// A desk is where one account works: a folder, and a token.
type desk struct {
	t   *testing.T
	dir string
	env []string
}

func newDesk(t *testing.T, hub *fakehub.Hub, user *fakehub.User) desk {
	token := hub.UserToken(user)
	return desk{t, t.TempDir(), []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0",
		"GH_TOKEN=" + token, "HANDOFF_GITHUB_URL=" + hub.URL, "HUB=" + strings.Replace(hub.URL, "://", "://x-access-token:"+token+"@", 1),
	}}
}

// sh runs a script, and requires these pieces in its output.
func (d desk) sh(script string, pieces ...string) {
	d.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = d.dir, d.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	d.t.Logf("$ %s\n%s", script, out)
	for _, piece := range pieces {
		if !strings.Contains(string(out), piece) {
			d.t.Errorf("%s does not print %q", script, piece)
		}
	}
}

func (d desk) download(url, name string) {
	response, err := http.Get(url)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	if err := os.WriteFile(filepath.Join(d.dir, name), must(io.ReadAll(response.Body)), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

// TestWholeLoop follows work from a builder to a reviewer and back, through the binary alone.
func TestWholeLoop(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	bed := newBed(t)
	hub, server := bed.Hub, must(bed.Serve(ctx, "data"))
	defer func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	}()
	repo := must(hub.Install("acme").AddRepo("shop"))
	builder, reviewer := hub.User("builder"), hub.User("reviewer")
	repo.SetRole(builder, "write")
	repo.SetRole(reviewer, "write")
	push := func(by *fakehub.User, branch string, files map[string]string) {
		must(repo.Push(fakehub.Commit{Branch: branch, Author: by, Message: "Work", Write: files}))
	}
	push(builder, "main", map[string]string{"total": "41\n", "check.sh": `test "$(cat total)" = 42`})
	push(builder, "claude/total", map[string]string{"total": "42\n"})
	pull := must(repo.OpenPull(fakehub.NewPull{Author: builder, Branch: "claude/total", Title: "Fix the total"}))
	number := strconv.Itoa(pull.Number)
	await := func(state, shown string) (gate fakehub.CheckRun) {
		t.Helper()
		if err := hub.Wait(ctx, func() bool {
			gate, _ = pull.Gate()
			return gate.State() == state && strings.Contains(gate.Summary, shown)
		}); err != nil {
			t.Fatalf("the gate is %s, want %s with %q:\n%s", gate.State(), state, shown, gate.Summary)
		}
		return gate
	}
	const clone = `git clone -q -b claude/total "$HUB/acme/shop.git" .`

	first := newDesk(t, hub, builder)
	first.sh(clone)
	first.sh(`handoff draft --base origin/main --run 'sh check.sh' --from builder --to reviewer --objective 'Make the total 42' --post`, "result: passed")
	await("success", "sh check.sh")

	second := newDesk(t, hub, reviewer)
	second.sh(clone + `; echo 43 >total; echo note >scratch.txt`)
	second.sh(`handoff resume `+number, "Make the total 42", "sh check.sh", "Drift", "total", "scratch.txt")

	push(builder, "claude/total", map[string]string{"NOTES": "The total is 42.\n"})
	await("action_required", "stale_handoff")
	second.sh(`git checkout -q total; rm scratch.txt; git fetch -q; handoff resume `+number, "stale_handoff", "behind")
	second.sh(`git pull -q --ff-only; handoff draft --base origin/main --run 'sh check.sh' --from reviewer --to builder --post`)
	gate := await("success", "NOTES")
	if !pull.CanMerge() {
		t.Error("the pull request cannot merge")
	}

	_, link := receipt.InGate(gate.Text)
	first.download(link, "receipt.json")
	first.download(server.URL+"/receipts/key.pem", "key.pem")
	first.sh(`handoff receipt verify receipt.json --key key.pem`, "Verdict   pass", pull.Head(), "by reviewer")
	first.sh(`sed 's/"payload":"ey/"payload":"ez/' receipt.json | handoff receipt verify - --key key.pem || echo "status $?"`, "does not verify", "status 1")
}
