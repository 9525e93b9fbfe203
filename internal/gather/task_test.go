package gather

import (
	"reflect"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
)

const taskReply = "### Summary\n" +
	"* Reviewed commit `aaaaaaa` and fixed the route. " +
	"[route.tsL1-L2](https://github.com/acme/shop/blob/aaaaaaa/app/(shop)/%5Bid%5D/route.ts#L1-L2)\n" +
	"* Covered it. [route_test.ts](https://github.com/acme/shop/blob/aaaaaaa/route_test.ts) 【F:README.md†L1-L9】\n" +
	"* Committed the changes on the current branch with commit `bbbbbbb`.\n\n" +
	"**Testing**\n* ✅ `npm test`\n\n [View task →](https://chatgpt.com/s/cd_0123456789abcdef)"

func TestOnlyAReplyOfCodexHasATask(t *testing.T) {
	codex := github.Account{ID: 199175422, Login: "chatgpt-codex-connector[bot]"}
	task := &checks.Task{
		Commits: []string{"bbbbbbb"}, Linked: "aaaaaaa",
		Paths: []string{"README.md", "app/(shop)/[id]/route.ts", "route_test.ts"},
	}
	reader := NewReader()
	for _, c := range []struct {
		name string
		text github.Comment
		want *checks.Task
	}{
		{"reply", github.Comment{ID: 1, Author: codex, Body: taskReply}, task},
		{"description", github.Comment{Author: codex, Body: taskReply}, nil},
		{"another agent", github.Comment{ID: 1, Author: github.Account{Login: "claude[bot]"}, Body: taskReply}, nil},
		{"no link", github.Comment{ID: 1, Author: codex, Body: "**Testing**\n* ✅ `npm test`\n"}, nil},
	} {
		if revision, found := reader.Read(c.text); !found || !reflect.DeepEqual(revision.Task, c.want) {
			t.Errorf("%s: got %+v", c.name, revision.Task)
		}
	}
}
