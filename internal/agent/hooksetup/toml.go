package hooksetup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// codexServer holds the keys of the server's table. Codex gives a server only the variables that are listed,
// and by default cuts a call off long before a test suite ends.
var codexServer = []struct{ key, value string }{
	{"command", `"handoff"`},
	{"args", `["mcp"]`},
	{"env_vars", `[
  "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_HOST", "GH_REPO", "GH_CONFIG_DIR",
  "HANDOFF_GITHUB_URL", "HANDOFF_GITHUB_API_URL", "HANDOFF_APP_ID", "CODEX_HOME", "CLAUDE_CONFIG_DIR",
  "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "DBUS_SESSION_BUS_ADDRESS",
]`},
	{"tool_timeout_sec", "3600"},
}

var serverHeader = regexp.MustCompile(`(?m)^[ \t]*\[[ \t]*mcp_servers\.["']?handoff["']?[ \t]*\].*\n`)

// addCodexServer only inserts lines, so the file keeps its comments.
func addCodexServer(text string) (string, error) {
	present, err := serverTable(text)
	if err != nil {
		return "", fmt.Errorf("it is not valid TOML: %w", err)
	}
	var missing string
	for _, setting := range codexServer {
		// A server that is started in another way has its own arguments.
		if present[setting.key] == nil && (setting.key != "args" || present["command"] == nil) {
			missing += setting.key + " = " + setting.value + "\n"
		}
	}
	if missing == "" {
		return text, nil
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if at := serverHeader.FindStringIndex(text); at != nil {
		text = text[:at[1]] + missing + text[at[1]:]
	} else {
		text = strings.TrimPrefix(text+"\n[mcp_servers.handoff]\n"+missing, "\n")
	}
	if _, err := serverTable(text); err != nil {
		return "", errors.New("its mcp_servers are written inline. Add these keys to mcp_servers.handoff:\n" + missing)
	}
	return text, nil
}

func serverTable(text string) (map[string]any, error) {
	var settings map[string]any
	err := toml.Unmarshal([]byte(text), &settings)
	servers, _ := settings["mcp_servers"].(map[string]any)
	table, _ := servers["handoff"].(map[string]any)
	return table, err
}
