package main

import (
	"bufio"
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// startWait starts `handoff wait`, and returns once it has said that it waits for something.
// The result waits for its end, and requires a status and pieces of its output.
func (d desk) startWait(awaited string, args ...string) func(status int, pieces ...string) {
	d.t.Helper()
	cmd := exec.CommandContext(d.t.Context(), "handoff", append([]string{"wait", "--timeout=" + patience.String()}, args...)...)
	cmd.Dir, cmd.Env = d.dir, d.env
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	out := ""
	for !strings.Contains(out, awaited) {
		if !lines.Scan() {
			d.t.Fatalf("it never waited for %q:\n%s", awaited, out)
		}
		out += lines.Text() + "\n"
	}
	return func(status int, pieces ...string) {
		d.t.Helper()
		for lines.Scan() {
			out += lines.Text() + "\n"
		}
		_ = cmd.Wait() // the status is compared below
		d.t.Logf("$ handoff wait %s\n%s", strings.Join(args, " "), out)
		if got := cmd.ProcessState.ExitCode(); got != status {
			d.t.Errorf("it exits with %d, want %d", got, status)
		}
		for _, piece := range pieces {
			if !strings.Contains(out, piece) {
				d.t.Errorf("it does not print %q", piece)
			}
		}
	}
}

func (s project) serve() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	server := must(s.Serve(ctx, "data"))
	s.t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			s.t.Error(err)
		}
		cancel()
	})
	// The sweep at the start would find a pull request whose webhooks a test holds back.
	listsPulls := func(r fakehub.Request) bool { return strings.HasSuffix(r.URL.Path, "/pulls") }
	if err := s.Hub.Wait(ctx, func() bool { return slices.ContainsFunc(s.Hub.Requests(), listsPulls) }); err != nil {
		s.t.Fatalf("the App never listed the pull requests: %v", err)
	}
}

const printStatus = ` || echo "status $?"`

func TestWaitGivesOnlyTheNewestVerdict(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{"check.sh": `echo "the total is $(cat total)"; test "$(cat total)" = 42`})
	s.serve()
	s.Hub.HoldWebhooks()
	pull := s.open("fix", block(passed("sh check.sh")), map[string]string{"total": "41\n"})
	pull.AddOtherAppsCheckRun(99, fakehub.GateName, "success")
	pull.AddOtherAppsCheckRun(fakehub.ActionsAppID, fakehub.GateName, "success")
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(cloneShop+`git checkout -q fix; handoff wait --timeout 0`+printStatus, "waiting for the App's `handoff` check", "status 2")

	s.Hub.Fail(fakehub.Fault{Path: "/pulls", Status: 502, Times: 1})
	end := d.startWait("GitHub to answer")
	s.Hub.ReleaseWebhooks()
	end(1, "fail: claim_refuted", "│ the total is 41", "Fix: Fix the failure", "BLOCKED at "+pull.Head()[:7])
	d.sh(`handoff wait --json >waited || handoff verify --pr 1 --json >verified || diff waited verified`)

	// It follows a push.
	s.Hub.HoldWebhooks()
	id := pull.AddComment(s.agent, block("brief: Again.", passed("sh check.sh")))
	end = d.startWait("the App to judge the latest handoff")
	head := s.push("fix", map[string]string{"total": "42\n", "notes": "Done.\n"})
	s.Hub.ReleaseWebhooks()
	end(0, "PASS at "+head[:7])

	// An edit, and then a deletion, each make the verdict an old one.
	s.Hub.HoldWebhooks()
	if err := pull.EditComment(s.agent, id, block("status: in_progress", passed("sh check.sh"))); err != nil {
		t.Fatal(err)
	}
	d.sh(`handoff wait --timeout 0`+printStatus, "the App to judge the latest handoff", "status 2")
	if err := pull.DeleteComment(s.agent, id); err != nil {
		t.Fatal(err)
	}
	end = d.startWait("the App to judge the latest handoff")
	s.Hub.ReleaseWebhooks()
	end(0, "PASS")

	// GitHub can show a push late. Git's record of it is enough to wait.
	d.sh(`git pull -q; git -c user.name=a -c user.email=a@example.com commit -q --amend -m Again
		handoff wait --timeout 0`, "is not in the pull request", "PASS")
	d.sh(`git update-ref refs/remotes/origin/fix HEAD; handoff wait --timeout 0`+printStatus, "to become the head", "status 2")

	pull.Close(s.maintainer)
	d.sh(`handoff wait "$HANDOFF_GITHUB_URL/acme/shop/pull/1"`, "PASS")
}

func TestWaitEndsWhereNoVerdictWillCome(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{".github/handoff.yml": "mode: report"})
	s.serve()
	d := newDesk(t, s.Hub, s.maintainer)
	d.env = append(d.env, "GH_REPO=acme/shop")
	draft := func(branch string) *fakehub.Pull {
		s.push(branch, map[string]string{"total": branch})
		return must(s.OpenPull(fakehub.NewPull{Author: s.agent, Branch: branch, Draft: true}))
	}
	reported, closed := draft("reported"), draft("closed")
	s.push("person", map[string]string{"notes": "Mine.\n"})
	must(s.OpenPull(fakehub.NewPull{Author: s.maintainer, Branch: "person", Body: "## Testing\n`sh check.sh` passed."}))
	s.open("empty", "", nil)

	d.sh(`handoff wait 1`+printStatus, "is a draft that reports nothing yet", "status 2")
	closed.Close(s.maintainer)
	d.sh(`handoff wait 2`+printStatus, "is closed, and has no verdict", "status 2")
	d.sh(`handoff wait 3`, "Not an agent's pull request")
	d.sh(`handoff wait 4`+printStatus, "push a change first", "status 2")
	d.sh(`handoff wait 9`+printStatus, "was not found", "status 2")

	s.Hub.HoldWebhooks()
	reported.AddComment(s.agent, block(passed("sh check.sh")))
	end := d.startWait("waiting for the gate", "1")
	s.Hub.ReleaseWebhooks()
	end(1, "Would block")
}

func TestWaitFollowsTheActionsJob(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	s.Unpin()
	pull := s.open("fix", "", map[string]string{"a.txt": "a"})
	pull.AddOtherAppsCheckRun(fakehub.ActionsAppID, "handoff", "success")
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(`handoff wait acme/shop#1 --timeout 0`+printStatus, "known to be Handoff", "status 2")
	d.sh(`handoff wait acme/shop#1 --app github-actions`, "PASS")

	s.push("main", map[string]string{
		".github/workflows/handoff.yml": "on: pull_request\njobs: {gate: {runs-on: ubuntu-latest, steps: [{uses: acme/handoff@v1}]}}",
	})
	pull.StartJob("gate", "5")
	end := d.startWait("the job `gate`", "acme/shop#1")
	pull.AddOtherAppsCheckRun(fakehub.ActionsAppID, "gate", "failure")
	end(1, "BLOCKED", "`handoff verify --pr acme/shop#1` prints the findings")

	s.at(-1)
	pull.AddComment(s.agent, block(passed("sh check.sh")))
	d.sh(`handoff wait acme/shop#1`+printStatus, "a comment starts no run", "status 2")
	s.push("main", map[string]string{".github/handoff.yml": "mode: report"})
	d.sh(`handoff wait acme/shop#1`+printStatus, "passes whatever the verdict is", "status 2")
	s.requireNoWrites()
}

func TestWaitAndResumeFollowChangesThatAreNoPush(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	s.serve()
	s.push("release", map[string]string{"version": "1\n"})
	s.at(2)
	pull := s.open("fix", block(passed("sh check.sh")), map[string]string{"notes": "Done.\n"})
	d := newDesk(t, s.Hub, s.maintainer)
	d.env = append(d.env, "GH_REPO=acme/shop")
	s.at(1)
	pull.AddComment(s.agent, block("status: in_progress", passed("sh check.sh")))
	d.sh(`handoff wait 1 --timeout 3m`+printStatus, "unfinished", "status 1")

	s.at(0)
	pull.Describe(s.agent, block("from: finisher", passed("sh check.sh")))
	d.sh(`handoff wait 1 --timeout 3m; handoff resume 1`, "PASS at", "Latest handoff from «finisher»")

	s.Hub.HoldWebhooks()
	if err := pull.Retarget(s.maintainer, "release"); err != nil {
		t.Fatal(err)
	}
	d.sh(`handoff wait 1 --app handoff --timeout 0`+printStatus, "no verdict yet", "against its new base", "status 2")
	s.Hub.ReleaseWebhooks()
	d.sh(`handoff wait 1 --app handoff --timeout 3m`, "PASS at")
}
