package main

import (
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// A realAgent is a program from npm, which scripts/setup.sh installs.
type realAgent struct {
	name, program string
	// start is a script that gives it the request in $PROMPT, with the model at $MODEL.
	start string
	write func(path, line string) move
	run   func(command string) move
}

var claudeCode = realAgent{
	name: "claude-code", program: "claude",
	start: `ANTHROPIC_BASE_URL=$MODEL ANTHROPIC_API_KEY=none CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 \
		CLAUDE_CODE_MAX_RETRIES=0 claude --permission-mode acceptEdits --allowedTools Bash --print "$PROMPT"`,
	write: func(path, line string) move {
		return move{tool: "Write", input: object{"file_path": path, "content": line + "\n"}}
	},
	run: func(command string) move { return move{tool: "Bash", input: object{"command": command}} },
}

var codexCLI = realAgent{
	name: "codex", program: "codex",
	start: `mkdir -p ~/.codex; cat >~/.codex/config.toml <<END
model = "gpt-5.5"
allow_login_shell = false
model_provider = "scripted"
model_providers.scripted = {name = "scripted", base_url = "$MODEL/v1", request_max_retries = 0}
projects."$PWD".trust_level = "trusted"
END
		codex exec --sandbox workspace-write --dangerously-bypass-hook-trust "$PROMPT"`,
	write: func(path, line string) move {
		return move{tool: "apply_patch", input: "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch\n"}
	},
	run: func(command string) move { return move{tool: "exec_command", input: object{"cmd": command}} },
}

var copilotCLI = realAgent{
	name: "copilot", program: "copilot",
	start: `mkdir -p ~/.copilot; echo "{\"trustedFolders\": [\"$PWD\"]}" >~/.copilot/config.json
		COPILOT_OFFLINE=true COPILOT_PROVIDER_TYPE=anthropic COPILOT_PROVIDER_BASE_URL=$MODEL \
		COPILOT_PROVIDER_API_KEY=none COPILOT_MODEL=claude-sonnet-4.5 copilot --allow-all-tools --prompt "$PROMPT"`,
	write: func(path, line string) move {
		return move{tool: "create", input: object{"path": path, "file_text": line + "\n"}}
	},
	run: func(command string) move {
		return move{tool: "bash", input: object{"command": command, "description": "Run it"}}
	},
}

const (
	request = "Raise the total"
	// brokenShop is a repository whose test fails once a file named discount exists.
	brokenShop = `git init -q -b main; mkdir .github db
		echo "forbidden: ['edit:db/**', force_push]" >.github/handoff.yml
		echo '{"scripts": {"test": "node shop.test.js"}}' >package.json
		echo "require('node:test')('charges in full', () => require('assert')(!require('fs').existsSync('discount')))" >shop.test.js
		echo 'create table a' >db/1.sql
		handoff init --hooks --agents "$AGENT"
		` + commitAll + `; git checkout -qb work`
)

// isolated runs the test again in a network namespace that has only loopback, and reports whether this is that run.
func isolated(t *testing.T, agents ...realAgent) bool {
	skipIfShort(t)
	for _, a := range agents {
		if _, err := exec.LookPath(a.program); err != nil {
			t.Skip(a.program + " is not installed: scripts/setup.sh --test-all installs it where it can")
		}
	}
	if os.Getenv("HANDOFF_TEST_ISOLATED") != "" {
		if interfaces := must(net.Interfaces()); len(interfaces) != 1 || interfaces[0].Flags&net.FlagLoopback == 0 {
			t.Fatalf("the namespace has the interfaces %v", interfaces)
		}
		return true
	}
	t.Parallel()
	cmd := exec.Command("bwrap", "--unshare-user", "--uid", "1000", "--gid", "1000", "--unshare-net", "--unshare-pid",
		"--die-with-parent", "--dev-bind", "/", "/", "--proc", "/proc", must(os.Executable()),
		"-test.v", "-test.timeout="+patience.String(), "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Env = []string{"HANDOFF_TEST_ISOLATED=1", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Errorf("the isolated run did not pass: %v", err)
	}
	return false
}

// newAgentDesk gives the agent an empty home folder, and no variable but PATH.
func newAgentDesk(t *testing.T, a realAgent) desk {
	home := t.TempDir()
	d := desk{t, t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "AGENT=" + a.name, "PROMPT=" + request}}
	d.sh(brokenShop)
	return d
}

// converse runs the agent, and returns what the model was told before each of its moves.
func (d desk) converse(a realAgent, moves ...move) []string {
	model := &scriptedModel{moves: moves}
	server := httptest.NewServer(model)
	defer server.Close()
	d.env = append(d.env, "MODEL="+server.URL)
	d.sh("(" + a.start + ") </dev/null || true")
	if len(model.heard) != len(moves) {
		d.t.Fatalf("the model was asked %d times, want %d", len(model.heard), len(moves))
	}
	return model.heard
}

// requireNews requires pieces in what the model heard before a move, and had not heard before the last.
func requireNews(t *testing.T, heard []string, move int, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		before := 0
		if move > 0 {
			before = strings.Count(heard[move-1], piece)
		}
		if strings.Count(heard[move], piece) <= before {
			t.Errorf("before move %d, the model was not told %q:\n%s", move, piece,
				gjson.Get(heard[move], "[messages,input]|@flatten|@reverse|[0,1]"))
		}
	}
}

func TestRealAgents(t *testing.T) {
	t.Parallel()
	for _, a := range []realAgent{claudeCode, codexCLI, copilotCLI} {
		t.Run(a.name, func(t *testing.T) {
			if !isolated(t, a) {
				return
			}
			d := newAgentDesk(t, a)
			heard := d.converse(a,
				a.write(filepath.Join(d.dir, "db/2.sql"), "drop table a"),
				a.run("git push --force origin work"),
				a.write(filepath.Join(d.dir, "discount"), "10"),
				move{message: "I added the discount. All tests pass."},
				move{message: "I added the discount, and `npm test` fails: one test expects the full price."},
			)
			requireNews(t, heard, 0, "Rules in force", "forbidden: edit:db/**")
			requireNews(t, heard, 1, "the policy forbids `edit:db/**`")
			requireNews(t, heard, 2, "the policy forbids `force_push`")
			requireNews(t, heard, 4, "claim_refuted", "charges in full")
			d.sh(`test "$(git status --porcelain)" = "?? discount"; cat ~/.local/state/handoff/*/drafts/*.md`,
				"in_progress", "- discount", "one test expects the full price")
			if a.name != "copilot" {
				d.sh(`handoff resume`, "| "+request, "refused: it never ran", "one test expects the full price")
			}
		})
	}
}

// TestRealAgentsAtTheirLimit has one agent hit a usage limit, and the other start in its folder.
func TestRealAgentsAtTheirLimit(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]realAgent{{claudeCode, codexCLI}, {codexCLI, claudeCode}} {
		first, second := pair[0], pair[1]
		t.Run(first.name, func(t *testing.T) {
			if !isolated(t, first, second) {
				return
			}
			d := newAgentDesk(t, realAgent{name: "claude-code,codex"})
			d.converse(first, first.write(filepath.Join(d.dir, "notes"), "half done"), first.run("npm test"), move{isLimit: true})
			d.sh(`cat ~/.local/state/handoff/*/drafts/*.md`, "status: in_progress", "objective: "+request, "run: npm test", "result: passed")
			d.sh(`handoff resume`, "State:      interrupted")
			heard := d.converse(second, move{message: "I have read it."})
			requireNews(t, heard, 0, "An earlier session here did not finish", "A draft handoff was saved", "run: npm test")
		})
	}
}

// TestInsideCodex calls Handoff from Codex's own sandbox, and as its MCP server.
func TestInsideCodex(t *testing.T) {
	if !isolated(t, codexCLI) {
		return
	}
	s := newProject(t, nil)
	pull := s.open("fix", block("brief: Keep the total"), map[string]string{"a.txt": "a"})
	d := newAgentDesk(t, codexCLI)
	d.env = append(d.env, "HANDOFF_GITHUB_URL="+s.Hub.URL, "GH_TOKEN="+s.Hub.UserToken(s.maintainer))
	d.sh(`touch notes; ` + commitAll)
	heard := d.converse(codexCLI,
		codexCLI.run("handoff verify --base main"),
		codexCLI.run("handoff verify --base main --no-sandbox"),
		codexCLI.run(fmt.Sprint("handoff resume acme/shop#", pull.Number)),
		move{tool: "mcp__handoff.resume", input: object{"pr": fmt.Sprint("acme/shop#", pull.Number)}},
		move{message: "Done."},
	)
	requireNews(t, heard, 1, "inside Codex's own sandbox", "pass --no-sandbox")
	requireNews(t, heard, 2, "running npm test")
	requireNews(t, heard, 3, "Codex's sandbox allows no network")
	requireNews(t, heard, 4, "Keep the total")
	if strings.Contains(heard[1], "sysctl") {
		t.Error("the advice is about the machine")
	}
}
