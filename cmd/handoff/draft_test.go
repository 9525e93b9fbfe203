package main

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

func TestDraftPostsOnlyAPushedCommit(t *testing.T) {
	t.Parallel()
	hub := newBed(t).Hub
	repo, builder := must(hub.Install("acme").AddRepo("shop")), hub.User("builder")
	repo.SetRole(builder, "write")
	for _, branch := range []string{"main", "fix"} {
		must(repo.Push(fakehub.Commit{Branch: branch, Author: builder, Message: "Work", Write: map[string]string{"total": branch}}))
	}
	pull := must(repo.OpenPull(fakehub.NewPull{Author: builder, Branch: "fix", Title: "Fix the total"}))
	const draft = `handoff draft --base origin/main --run 'grep -q fix total' --post`

	desk := newDesk(t, hub, builder)
	desk.sh(`git clone -q -b fix "$HUB/acme/shop.git" .; git -c user.name=builder -c user.email=builder@example.com commit -q --allow-empty -m More`)
	desk.sh(draft+` || echo "status $?"`, "result: passed", "push it to fix", "status 2")
	if comments := pull.Comments(); len(comments) != 0 {
		t.Fatalf("posted %v", comments)
	}
	desk.sh(`git checkout -q -b mine HEAD~1; `+draft+` --pr 1`, "posted "+hub.URL)
	if comments := pull.Comments(); len(comments) != 1 || !strings.Contains(comments[0].Body, "branch: fix\n") || !strings.Contains(comments[0].Body, pull.Head()) {
		t.Errorf("posted %v", comments)
	}
}
