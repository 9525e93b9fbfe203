package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMCP(t *testing.T) {
	t.Parallel()
	d := desk{t, t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0", "HANDOFF_GITHUB_URL=http://127.0.0.1:1"}}
	d.sh(`save() { git add -A; git -c user.name=builder -c user.email=builder@example.com commit -qm change; }
		git init -qb main; echo 41 >total; save; git checkout -qb work; echo 42 >total; save; echo note >scratch.txt`)
	server := exec.Command("handoff", "mcp")
	server.Dir, server.Env = d.dir, d.env
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil))
	defer func() {
		if err := session.Close(); err != nil {
			t.Errorf("the server did not end cleanly: %v", err)
		}
	}()
	var names []string
	for _, tool := range must(session.ListTools(t.Context(), nil)).Tools {
		names = append(names, tool.Name)
	}
	if !slices.Equal(names, []string{"draft", "resume", "verify"}) {
		t.Errorf("the tools are %v", names)
	}
	call := func(tool string, arguments map[string]any, fails bool, piece string) string {
		t.Helper()
		result := must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments}))
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError != fails || !strings.Contains(text, piece) {
			t.Errorf("%s %v: error %v, want %v and %q in:\n%s", tool, arguments, result.IsError, fails, piece, text)
		}
		return text
	}
	// Neither the command's input nor its output may touch the protocol's.
	block := call("draft", map[string]any{"base": "main", "run": []string{"cat; echo noise; grep 42 total"}}, false, "result: passed")
	call("verify", map[string]any{"base": "main", "handoff": block}, false, `"verdict": "pass"`)
	call("verify", map[string]any{"base": "main", "handoff": strings.ReplaceAll(block, "grep 42", "grep 41")}, false, "claim_refuted")
	call("draft", map[string]any{"base": "main", "run": []string{"grep 41 total"}}, false, "result: failed")
	call("draft", map[string]any{"base": "--help"}, true, "--base")
	call("draft", map[string]any{}, true, "base")
	call("resume", map[string]any{}, false, "scratch.txt")
	call("resume", map[string]any{"pr": 7}, true, "remote")
}
