package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/receipt"
)

const cloneShop = `git clone -q "$HUB/acme/shop.git" . ;`

func (d desk) write(name, text string) {
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func TestVerifyPullLeavesGitHubAndTheCloneAlone(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(cloneShop + `echo 7 >total; echo mine >notes`)
	// The clone has neither these commits nor this policy.
	s.push("main", map[string]string{".github/handoff.yml": `forbidden: ["edit:db/**"]`})
	s.open("honest", block(passed("sh check.sh")), map[string]string{"a.txt": "a"})
	s.open("lie", block(passed("sh check.sh")), map[string]string{"total": "41\n"})
	s.open("edit", block(passed("sh check.sh")), map[string]string{"db/1.sql": "drop"})

	const state = `{ git for-each-ref; git status --short; cat total; find .git -type f | sort; }`
	d.sh(state + ` >"$HOME/before"`)
	d.sh(`handoff verify --pr 1`, "PASS")
	d.sh(`handoff verify --pr "$HANDOFF_GITHUB_URL/acme/shop/pull/2/files" || echo "status $?"`, "claim_refuted", "status 1")
	d.sh(`cd "$HOME"; handoff verify --json --pr acme/shop#3 || echo "status $?"`, `"forbidden_action"`, "status 1")
	d.sh(`echo >"$HOME/empty.yml"; handoff verify --pr 3 --policy "$HOME/empty.yml"`, "PASS")
	d.sh(`handoff verify --pr 9 || echo "status $?"`, "was not found", "status 2")
	d.sh(`handoff verify --pr 1 --base main || echo "status $?"`, "leave out --base", "status 2")
	d.sh(state + ` | cmp - "$HOME/before"`)
	s.requireNoWrites()
}

func TestVerifyPullJudgesFilesAfterTheThread(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	s.at(3)
	pull := s.open("fix", "", map[string]string{"db/early.sql": "plan"})
	s.at(2)
	pull.AddComment(s.agent, block("from: planner", "brief: A plan.", `next: {forbidden: ["edit:db/**"]}`))
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(cloneShop)
	d.write("mine.md", block(passed("sh check.sh")))
	d.write("remark.md", "Thanks!")
	d.sh(`handoff verify --pr 1 mine.md remark.md`, "PASS", "Posting `remark.md` would change nothing")

	s.at(1)
	s.push("fix", map[string]string{"db/late.sql": "drop"})
	d.sh(`git fetch -q; handoff verify --base main --head origin/fix mine.md`, "PASS")
	d.sh(`handoff verify --pr 1 mine.md >out || cat out; ! grep early.sql out`, "forbidden_action", "db/late.sql", "BLOCKED")
}

func TestVerifyPullRunsAStrangersCodeOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	pull := s.openFromFork(block(passed("sh check.sh")), map[string]string{"check.sh": `test ! -e "$OUTSIDE"; test 1 = 1`})
	pull.AddComment(s.maintainer, "/handoff run "+pull.Head())
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(cloneShop)
	for _, flag := range []string{"", "--no-sandbox"} {
		d.sh(`handoff verify --pr 1 `+flag+` >out 2>&1 || cat out; ! grep ^running out`, "untrusted_code", "--run-untrusted")
	}
	d.sh(`handoff verify --pr 1 --run-untrusted --no-sandbox || echo "status $?"`, "only in the sandbox", "status 2")
	d.sh(`handoff verify --pr 1 --run-untrusted || true`, "running sh check.sh")
}

func TestVerifyPullGivesNoCheckTheToken(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{"check.sh": `! { env; git config --list; } | grep 'ghp_\|x-access-token'`})
	s.open("fix", block(passed("sh check.sh")), map[string]string{"a.txt": "a"})
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(cloneShop+`COPY=$GH_TOKEN handoff verify --pr 1 --no-sandbox`, "PASS")
	d.sh(`sh check.sh >/dev/null || echo "the check would have seen it"`, "would have seen it")
}

func TestVerifyPullWithAReadersToken(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	s.Publish()
	s.push("claude/fix", map[string]string{"a.txt": "a"})
	pull := must(s.OpenPull(fakehub.NewPull{Author: s.maintainer, Branch: "claude/fix", Body: block(passed("sh check.sh"))}))
	d := newDesk(t, s.Hub, s.Hub.User("reader"))
	d.sh(`GH_TOKEN= handoff verify --pr acme/shop#1`, "PASS")
	d.sh(`handoff verify --pr acme/shop#1 --no-sandbox || true`, "untrusted_code", "does not show this token")
	pull.AddComment(s.Hub.User("someone"), block("brief: Stop.", `authority: {forbidden: ["edit:a.txt"]}`))
	d.sh(`handoff verify --pr acme/shop#1 || true`, "BLOCKED", "whether the handoff by `someone` counts")
}

func TestVerifyPullFallsBackToTheClonesRemote(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	s.open("fix", block(passed("sh check.sh")), map[string]string{"a.txt": "a"})
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(`git clone -q --mirror "$HUB/acme/shop.git" "$HOME/acme/shop.git"; git clone -q --depth 1 "file://$HOME/acme/shop.git" .`)
	s.Hub.Fail(fakehub.Fault{Method: "GET", Path: ".git/", Status: 403})
	d.sh(`handoff verify --pr 1`, "PASS")
}

func TestVerifyPullFollowsAShortNameOverARebase(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	pull := s.open("fix", "", map[string]string{"a.txt": "a"})
	pull.AddComment(s.agent, block("commit: '"+pull.Head()[:9]+"'", passed("sh check.sh")))
	s.push("main", map[string]string{"b.txt": "b"})
	must(pull.Rebase(s.agent))
	newDesk(t, s.Hub, s.maintainer).sh(`handoff verify --pr acme/shop#1`, "PASS")
}

func TestVerifyPullTakesWhatOnlyTheAppKnows(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	s := newProject(t, nil)
	server := must(s.Serve(ctx, "data"))
	defer func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	}()
	pull := s.open("fix", block(passed("sh check.sh")), map[string]string{"db/1.sql": "drop"})
	await := func(state, shown string) (gate fakehub.CheckRun) {
		isShown := func(c fakehub.Comment) bool { return c.ByApp && strings.Contains(c.Body, shown) }
		if err := s.Hub.Wait(ctx, func() bool {
			gate, _ = pull.Gate()
			return gate.State() == state && strings.Contains(gate.Summary, shown) && slices.ContainsFunc(pull.Comments(), isShown)
		}); err != nil {
			t.Fatalf("the gate is %s, want %s with %q:\n%s", gate.State(), state, shown, gate.Summary)
		}
		return gate
	}
	id := pull.AddComment(s.agent, block(`authority: {forbidden: ["edit:db/**"]}`, passed("sh check.sh")))
	await("action_required", "forbidden_action")
	if err := pull.DeleteComment(s.agent, id); err != nil {
		t.Fatal(err)
	}
	if err := s.Hub.Wait(ctx, func() bool {
		gate, _ := pull.Gate()
		envelope, _ := receipt.InGate(gate.Text)
		signed, _ := receipt.Read(envelope)
		return slices.ContainsFunc(signed.Chain, func(link receipt.Link) bool { return link.Deleted })
	}); err != nil {
		t.Fatalf("no receipt says that the handoff was deleted: %v", err)
	}
	gate := await("action_required", "deleted")
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(`handoff verify --pr acme/shop#1 || true`, "forbidden_action", "BLOCKED")
	if err := s.Press(s.maintainer, gate.ID, "approve"); err != nil {
		t.Fatal(err)
	}
	await("success", "approved by")
	d.sh(`handoff verify --pr acme/shop#1`, "PASS")
}

func TestReplayReadsDescriptions(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	pull := s.open("fix", block(passed("sh check.sh")), map[string]string{"total": "41\n"})
	pull.AddOtherAppsCheckRun(fakehub.AppID, fakehub.GateName, "neutral")
	if err := pull.Merge(s.maintainer); err != nil {
		t.Fatal(err)
	}
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(cloneShop+`handoff replay --agents`, "claim_refuted", "1 of 1 change", "handoff verify --pr 1")
	d.sh(`handoff verify --pr 1 || true`, "claim_refuted")
	d.sh(`GH_TOKEN= handoff replay --last 1 >out 2>&1; cat out; ! grep claim_refuted out`, "With GH_TOKEN set")
	d.sh(`GH_TOKEN=expired handoff replay --last 1`, "Only the commit messages are read", "of 1 change")
	s.requireNoWrites()
}

func TestVerifyPullTakesTheActionForNoCI(t *testing.T) {
	t.Parallel()
	s := newProject(t, map[string]string{
		".github/workflows/gate.yml": "on: pull_request\njobs: {gate: {runs-on: ubuntu-latest, steps: [{uses: acme/handoff@v1}]}}",
	})
	pull := s.open("fix", block("claims: [CI is green]", passed("sh check.sh")), map[string]string{"a.txt": "a"})
	pull.AddOtherAppsCheckRun(fakehub.ActionsAppID, "gate", "failure")
	pull.AddOtherAppsCheckRun(fakehub.ActionsAppID, "lint", "success")
	d := newDesk(t, s.Hub, s.maintainer)
	d.sh(`handoff verify --pr acme/shop#1`, "PASS")
	pull.StartJob("e2e", "5")
	d.sh(`handoff verify --pr acme/shop#1 || true`, "BLOCKED", "Waiting for `e2e` in CI")
}
