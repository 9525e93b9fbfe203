package hooksetup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/agent/hook"
)

// An agent is what one program needs.
type agent struct {
	name, title string
	files       []settingsFile
	// advice is what only its user can do.
	advice []string
}

// An event is one at which an agent calls the hook.
type event struct {
	name    string
	seconds int
}

// How long an agent waits for the hook.
const (
	startSeconds = 30
	stepSeconds  = 10
	stopSeconds  = int(hook.StopTimeout / 1e9)
	saveSeconds  = 30
	// installSeconds is for a start that may have to install Handoff.
	installSeconds = 180
	// codexEndSeconds is the most that Codex allows at the end of a session.
	codexEndSeconds = 3
)

var commonEvents = []event{{"PreToolUse", stepSeconds}, {"Stop", stopSeconds}, {"PreCompact", saveSeconds}}

// hookCommand never fails: some agents take a failure, even that of a missing program, for a refusal.
func hookCommand(agent string) string { return "handoff hook --agent " + agent + " || true" }

func chooseAgents(names []string, install string) (chosen []agent, err error) {
	if strings.TrimSpace(install) == "" || strings.ContainsAny(install, "\r\n") {
		return nil, fmt.Errorf("--install must be one line of shell, and not %q", install)
	}
	setup := "command -v handoff >/dev/null || " + install
	all := []agent{claude(setup), codex(setup), copilot(setup), cursor(setup)}
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		i := slices.IndexFunc(all, func(a agent) bool { return a.name == name || a.name == name+"-code" })
		if i < 0 {
			return nil, fmt.Errorf("unknown agent %q: use one of %s", name, strings.Join(hook.Agents, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// A handler is a hook as most agents' settings have it.
type handler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command,omitempty"`
	Timeout int    `json:"timeout,omitempty"`
}

// A group is the handlers for the tools that its matcher names. Without one, it is for all.
type group struct {
	Hooks []handler `json:"hooks"`
}

func claude(setup string) agent {
	entry := func(e event) any {
		command := hookCommand(hook.Claude)
		if e.name == "SessionStart" {
			// An event's hooks run side by side, so this one must do both.
			command = `[ "$CLAUDE_CODE_REMOTE" != true ] || { ` + setup + "; } >&2; " + command
		}
		return group{[]handler{{"command", command, e.seconds}}}
	}
	events := slices.Concat([]event{{"SessionStart", installSeconds}}, commonEvents,
		[]event{{"StopFailure", saveSeconds}, {"SessionEnd", saveSeconds}})
	return agent{
		name: hook.Claude, title: "Claude Code",
		files: []settingsFile{
			jsonFile(".claude/settings.json", "the hooks", addHooks(events, entry)),
			jsonFile(".mcp.json", "the MCP server", addServer),
		},
		advice: []string{"Approve the MCP server when it asks. On the web, the first hook installs Handoff."},
	}
}

func codex(setup string) agent {
	entry := func(e event) any { return group{[]handler{{"command", hookCommand(hook.Codex), e.seconds}}} }
	events := slices.Concat([]event{{"SessionStart", startSeconds}}, commonEvents,
		[]event{{"SessionEnd", codexEndSeconds}})
	return agent{
		name: hook.Codex, title: "Codex",
		files: []settingsFile{
			jsonFile(".codex/hooks.json", "the hooks", addHooks(events, entry)),
			{path: ".codex/config.toml", adds: "the MCP server", merge: addCodexServer},
		},
		advice: []string{
			"Trust the project, then trust the hooks with /hooks. Until then, Codex skips them.",
			"For its cloud, add this to the environment's setup script: " + setup,
		},
	}
}

func copilot(setup string) agent {
	type copilotHandler struct {
		Type    string `json:"type"`
		Bash    string `json:"bash"`
		Timeout int    `json:"timeoutSec"`
	}
	entry := func(e event) any { return copilotHandler{"command", hookCommand(hook.Copilot), e.seconds} }
	// With these names, Copilot sends its events in Claude Code's form.
	events := slices.Concat([]event{{"SessionStart", startSeconds}}, commonEvents, []event{{"SessionEnd", saveSeconds}})
	return agent{
		name: hook.Copilot, title: "Copilot",
		files: []settingsFile{
			jsonFile(".github/hooks/handoff.json", "the hooks", addVersion, addHooks(events, entry)),
			jsonFile(".mcp.json", "the MCP server", addServer),
			{path: copilotSetupPath, adds: "the setup step", merge: addCopilotStep(setup)},
		},
		advice: []string{
			"Its cloud agent takes MCP servers only from the repository's settings on GitHub. Add this there:",
			`{"mcpServers": {"handoff": {"type": "local", "command": "handoff", "args": ["mcp"], "tools": ["*"]}}}`,
		},
	}
}

func cursor(setup string) agent {
	entry := func(e event) any { return handler{Command: hookCommand(hook.Cursor), Timeout: e.seconds} }
	events := []event{
		{"sessionStart", startSeconds}, {"preToolUse", stepSeconds}, {"afterAgentResponse", stepSeconds},
		{"stop", stopSeconds}, {"preCompact", saveSeconds}, {"sessionEnd", saveSeconds},
	}
	environment := jsonFile(".cursor/environment.json", "the setup step", addToInstall(setup))
	environment.onlyIfPresent = true
	return agent{
		name: hook.Cursor, title: "Cursor",
		files: []settingsFile{
			jsonFile(".cursor/hooks.json", "the hooks", addVersion, addHooks(events, entry)),
			jsonFile(".cursor/mcp.json", "the MCP server", addServer),
			environment,
		},
		advice: []string{"If its cloud environment is kept in the dashboard, add this to the install command: " + setup},
	}
}
