package checks

import (
	"testing"

	"github.com/handoff-gate/handoff/config"
)

func TestWhichCoAuthorsAreAgents(t *testing.T) {
	const reviewer = "Copilot <175728472+Copilot@users.noreply.github.com>"
	const agent = "copilot-swe-agent[bot] <198982749+Copilot@users.noreply.github.com>"
	for coAuthors, want := range map[string]bool{
		reviewer:                              false,
		"Copilot <copilot@github.com>":        false,
		"GitHub Copilot <Copilot@GitHub.com>": false,
		"Claude Martin <claude@example.com>":  false,

		agent:                                   true,
		reviewer + "\nCo-authored-by: " + agent: true,

		"Copilot <223556219+Copilot@users.noreply.github.com>": true,
		"Claude <242468646+Claude@users.noreply.github.com>":   true,
		"Codex <242516109+Codex@users.noreply.github.com>":     true,
	} {
		commit := Commit{AuthorName: "developer", Message: "Fix the total\n\nCo-authored-by: " + coAuthors}
		if got := IsAgent(config.DefaultPolicy(), Facts{Commits: []Commit{commit}}); got != want {
			t.Errorf("%q: got %t", coAuthors, got)
		}
	}
}

func TestAgentsThatGitHubHostsAreKnownByTheirIDs(t *testing.T) {
	for account, want := range map[Account]bool{
		{ID: 242468646, Login: "Claude"}: true,
		{ID: 242516109, Login: "Codex"}:  true,
		{ID: 7, Login: "claude"}:         false,
	} {
		if got := IsAgent(config.DefaultPolicy(), Facts{Pull: Pull{Author: account}}); got != want {
			t.Errorf("%v: got %t", account, got)
		}
	}
}
