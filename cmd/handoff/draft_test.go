package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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

func TestDraftReadsTheThread(t *testing.T) {
	t.Parallel()
	hub := newBed(t).Hub
	repo, builder := must(hub.Install("acme").AddRepo("shop")), hub.User("builder")
	repo.SetRole(builder, "write")
	push := func(branch, file string) {
		write := map[string]string{file: branch}
		must(repo.Push(fakehub.Commit{Branch: branch, Author: builder, Message: "Write " + file, Write: write}))
	}
	push("main", "readme")
	push("fix", "total")
	pull := must(repo.OpenPull(fakehub.NewPull{Author: builder, Branch: "fix", Title: "Fix the total"}))
	then := pull.Head()
	block := "brief: Half done\ncommit: " + then + "\nnext: {gates: [grep -q fix total, touch gate]}\nblockers:\n" +
		"- {id: key, blocker: No key}\n- {id: refund, blocker: Refund them?, needs_human: true}\n"
	for i := range 8 { // more than an MCP answer keeps of the checks' output
		block += fmt.Sprintf("- {id: long%d, blocker: %d %s}\n", i, i, strings.Repeat("long ", 250))
	}
	pull.AddComment(builder, "```yaml handoff\n"+block+"```")
	push("fix", "price")

	desk := newDesk(t, hub, builder)
	desk.sh(`git clone -q -b fix "$HUB/acme/shop.git" .`)
	desk.sh(`handoff draft --pr 1 --run 'grep -q fix total' --resolved KEY 2>&1 >/dev/null; test ! -e gate`,
		"This handoff resolves «key».\nOpen blockers:\n- «refund»: «Refund them?». It needs a person",
		"- «grep -q fix total» is recorded as passed.\n- «touch gate» is not recorded",
		"«builder» at "+then[:7]+":\n- commit "+pull.Head()[:7]+" «Write price»\n- file «price»\n")
	desk.sh(`handoff draft --post --resolved kye --run 'touch ran' || echo "status $?"; test ! -e ran`,
		"has no open blocker «kye». The open blockers are: «key», «refund»", "status 2")
	if comments := pull.Comments(); len(comments) != 1 {
		t.Fatalf("posted %v", comments[1:])
	}

	server := exec.Command("handoff", "mcp")
	server.Dir, server.Env = desk.dir, desk.env
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session := must(client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil))
	defer session.Close()
	arguments := map[string]any{"post": true, "resolved": "key", "decision": []string{"Cents", "No tax"}}
	result := must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "draft", Arguments: arguments}))
	if notes := result.Content[len(result.Content)-1].(*mcp.TextContent).Text; !strings.Contains(notes, "resolves «key»") {
		t.Errorf("the notes are:\n%s", notes)
	}
	if comments := pull.Comments(); len(comments) != 2 || !strings.Contains(comments[1].Body, "No tax\nresolved:\n  - key") {
		t.Errorf("posted %v", comments[1:])
	}

	// A rebase onto a newer base changes no file of the branch's own.
	push("main", "other")
	desk.sh(`git -c user.name=builder -c user.email=builder@example.com pull -q --rebase origin main
		handoff draft --pr 1 --resolved key`,
		"the blocker «key» is not open", "as after a rebase.\n- The branch's own changes are the same.\n",
		"changed_files:\n  - path: price\n  - path: total\n")
}
