//go:build hosttest

package hosttest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

var deb = flag.String("deb", "", "the package to install")

const (
	serverURL = "http://127.0.0.1:8080"
	patience  = 5 * time.Minute

	// inOwnCgroup passes only in the cgroup of one check.
	inOwnCgroup = `grep -E '^0::.*/handoff-[0-9]+-[0-9]+-' /proc/self/cgroup`
)

type host struct {
	hub  *fakehub.Hub
	repo *fakehub.Repo
}

func TestHost(t *testing.T) {
	if *deb == "" {
		t.Fatal("run it with make test-host")
	}
	t.Cleanup(func() {
		if t.Failed() {
			sh(t, "journalctl --no-pager -u handoff -n 100")
		}
	})
	sh(t, "grep PRETTY /etc/os-release; uname -r; systemctl --version | head -1; bwrap --version; git --version")
	sh(t, "stat -fc %T /sys/fs/cgroup", "cgroup2fs")
	sh(t, "dpkg -i "+*deb)
	h := newHost(t)

	t.Run("a host that cannot sandbox stops the unit", func(t *testing.T) {
		sh(t, "echo 0 >/proc/sys/user/max_user_namespaces; systemctl start handoff")
		defer sh(t, "echo 16384 >/proc/sys/user/max_user_namespaces")
		await(t, "systemctl is-failed handoff")
		sh(t, "systemctl show handoff -p NRestarts -p ExecMainStatus", "NRestarts=0", "ExecMainStatus=78")
		await(t, "journalctl -u handoff | grep 'user.max_user_namespaces is 0'")
	})
	t.Run("pull requests that are open at start get cgroups", func(t *testing.T) {
		var pulls []*fakehub.Pull
		for i := range 4 {
			pulls = append(pulls, h.open(t, fmt.Sprint("early-", i), inOwnCgroup))
		}
		sh(t, "systemctl start handoff")
		await(t, "journalctl -u handoff | grep msg=listening")
		h.hub.SendWebhooksTo(serverURL + "/webhook")
		for _, pull := range pulls {
			h.requireGate(t, pull, "success")
		}
		sh(t, "journalctl -u handoff | grep limit", `memory="cgroup v2" processes="cgroup v2"`)
	})
	t.Run("a false claim is refuted", func(t *testing.T) {
		h.requireGate(t, h.open(t, "lie", "test 41 = 42"), "failure", "claim_refuted")
	})
	t.Run("the kernel enforces the limit on memory", func(t *testing.T) {
		pull := h.open(t, "hog", "dd if=/dev/zero of=/dev/null bs=300M count=1")
		h.requireGate(t, pull, "action_required", "limit on memory")
		sh(t, "grep '^oom_kill [1-9]' /sys/fs/cgroup/system.slice/handoff.service/memory.events")
		sh(t, "systemctl show handoff -p NRestarts", "NRestarts=0")
	})
	t.Run("a refused call is no false claim", func(t *testing.T) {
		pull := h.open(t, "keyring", `perl -e 'exit(syscall(250, 0, -3, 1) < 0)'`)
		h.requireGate(t, pull, "action_required", "could_not_verify", "keyctl")
	})
	t.Run("doctor shows the server's mode", func(t *testing.T) {
		sh(t, "set -a; . /etc/handoff/handoff.env; runuser -u handoff -- handoff doctor || true",
			"the server limited memory by cgroup v2")
	})
	t.Run("a killed server comes back with cgroups", func(t *testing.T) {
		sh(t, "systemctl kill --signal=KILL --kill-whom=main handoff")
		await(t, `test "$(journalctl -u handoff | grep -c msg=listening)" = 2`)
		h.requireGate(t, h.open(t, "late", inOwnCgroup), "success")
	})
	sh(t, "dpkg --purge handoff; systemctl is-active handoff || true", "inactive")
}

// newHost starts the stand-in with one repository, and gives the unit its settings.
func newHost(t *testing.T) host {
	bed, err := testbed.New("", t.TempDir())
	must(t, err)
	t.Cleanup(bed.Close)
	h := host{hub: bed.Hub}
	h.repo, err = h.hub.Install("acme").AddRepo("shop")
	must(t, err)
	files := map[string]string{config.PolicyPath: "sandbox: {memory: 128MiB, retries: 0}\n"}
	_, err = h.repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: h.hub.User("maintainer"), Write: files})
	must(t, err)

	sh(t, "install -o handoff -m 600 "+bed.KeyFile()+" /etc/handoff/app.pem")
	settings, err := os.OpenFile("/etc/handoff/handoff.env", os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	_, err = fmt.Fprintf(settings, `HANDOFF_ADDR=%s
HANDOFF_GITHUB_URL=%s
HANDOFF_GITHUB_API_URL=%s
HANDOFF_APP_ID=%d
HANDOFF_PRIVATE_KEY_FILE=/etc/handoff/app.pem
HANDOFF_WEBHOOK_SECRET=%s
`, strings.TrimPrefix(serverURL, "http://"), h.hub.URL, h.hub.APIURL, fakehub.AppID, h.hub.WebhookSecret)
	must(t, err)
	must(t, settings.Close())
	return h
}

// open opens a pull request whose handoff claims that a script passes.
func (h host) open(t *testing.T, branch, script string) *fakehub.Pull {
	agent := h.hub.User("claude[bot]")
	files := map[string]string{"test.sh": script + "\n", "name.txt": branch}
	_, err := h.repo.Push(fakehub.Commit{Branch: branch, Author: agent, Write: files})
	must(t, err)
	const body = "```yaml handoff\nverification:\n  - {name: tests, run: sh test.sh, result: passed}\n```\n"
	pull, err := h.repo.OpenPull(fakehub.NewPull{Author: agent, Branch: branch, Title: branch, Body: body})
	must(t, err)
	return pull
}

func (h host) requireGate(t *testing.T, pull *fakehub.Pull, conclusion string, pieces ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var gate fakehub.CheckRun
	must(t, h.hub.Wait(ctx, func() bool {
		gate, _ = pull.Gate()
		return gate.Conclusion != ""
	}))
	if gate.Conclusion != conclusion {
		t.Errorf("#%d ended as %s: %s", pull.Number, gate.Conclusion, gate.Summary)
	}
	requirePieces(t, gate.Summary, pieces)
}

// sh runs a script that must pass, and print these pieces.
func sh(t *testing.T, script string, pieces ...string) {
	t.Helper()
	out, err := exec.Command("sh", "-ec", script).CombinedOutput()
	t.Logf("$ %s\n%s", script, out)
	must(t, err)
	requirePieces(t, string(out), pieces)
}

// await runs a script until it passes.
func await(t *testing.T, script string) {
	t.Helper()
	deadline := time.After(patience)
	for ticks := time.Tick(time.Second); exec.Command("sh", "-ec", script).Run() != nil; {
		select {
		case <-ticks:
		case <-deadline:
			t.Fatalf("never passed: %s", script)
		}
	}
}

func requirePieces(t *testing.T, text string, pieces []string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("no %q in:\n%s", piece, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
