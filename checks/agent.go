package checks

import (
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const copilotAccount = 198982749

// agentAccounts are github.com's ids for the known agents. Logins can change; ids cannot.
var agentAccounts = []int64{
	copilotAccount,
	209825114, // claude[bot]
	199175422, // chatgpt-codex-connector[bot]
	158243242, // devin-ai-integration[bot]
	206951365, // cursor[bot]
	161369871, // google-labs-jules[bot]
	242468646, // Claude, as GitHub hosts it
	242516109, // Codex, as GitHub hosts it
}

// assistantAddress matches the co-authors that tools add to people's own commits. GitHub adds the
// first when a suggestion from Copilot's review is accepted, and VS Code has added the second unasked.
var assistantAddress = regexp.MustCompile(`(?i)^(175728472\+.*@users\.noreply\..*|copilot@github\.com)$`)

var agentBranches = []string{"codex/", "claude/", "copilot/", "cursor/", "devin/"}

// agentAddresses are what agents sign commits with.
var agentAddresses = []string{
	"noreply@anthropic.com", "codex@openai.com", "noreply@openai.com", "cursoragent@cursor.com",
	"openhands@all-hands.dev", "noreply@aider.chat", "aider@aider.chat", "copilot@github.com",
}

var (
	// A bare "Claude", "Devin" or "Jules" is left out: people have those names.
	agentName = regexp.MustCompile(`(?i)^(claude (code|opus|sonnet|haiku)\b.*|(openai )?codex|(github )?copilot|` +
		`cursor ?agent|devin ai|openhands|` +
		`(claude|cursor|copilot-swe-agent|chatgpt-codex-connector|devin-ai-integration|google-labs-jules|` +
		`anthropic-code-agent|openai-code-agent)\[bot\])$`)
	coAuthor      = regexp.MustCompile(`(?im)^\s*co-authored-by:([^<\n]*)<([^>\n]*)>`)
	noreply       = regexp.MustCompile(`^(?:(\d+)\+)?(.+)@users\.noreply\.`)
	requiresOfAll = regexp.MustCompile(`(?i)require.?handoff\W+all\b`)
)

// IsAgentAccount reports whether the account is a known agent's, or listed in the policy's agents.
func IsAgentAccount(policy config.Policy, account Account) bool {
	return slices.Contains(agentAccounts, account.ID) || containsFold(policy.Agents, account.Login)
}

// IsAgent reports whether the pull request is an agent's.
func IsAgent(policy config.Policy, facts Facts) bool {
	startsBranch := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(facts.Pull.Branch), prefix) }
	// A report is ordinary Markdown, which people write too.
	isHandoff := func(r Revision) bool { return r.Form == comments.FormBlock || r.Form == comments.FormSections }
	return facts.KnownAgent ||
		IsAgentAccount(policy, facts.Pull.Author) ||
		slices.ContainsFunc(agentBranches, startsBranch) ||
		slices.ContainsFunc(facts.Commits, func(c Commit) bool { return namesAgent(policy, c) }) ||
		slices.ContainsFunc(Counted(facts), isHandoff)
}

// Applies reports whether the pull request is judged at all. Of git's facts it needs only the commits,
// unless a handoff has a Task.
func Applies(policy config.Policy, facts Facts) bool {
	if policy.RequireHandoff == "all" || IsAgent(policy, facts) {
		return true
	}
	if facts.BrokenPolicy == nil {
		return false
	}
	// A typo in the policy should not block people, unless its text asks for their handoffs too.
	text := facts.BrokenPolicy.Text
	namesAuthor := strings.Contains(strings.ToLower(text), strings.ToLower(facts.Pull.Author.Login))
	return requiresOfAll.MatchString(text) || (namesAuthor && strings.Contains(text, "agents"))
}

func namesAgent(policy config.Policy, commit Commit) bool {
	return isAgentIdentity(policy, commit.AuthorName, commit.AuthorEmail) ||
		slices.ContainsFunc(coAuthor.FindAllStringSubmatch(commit.Message, -1), func(m []string) bool {
			address := strings.TrimSpace(m[2])
			return !assistantAddress.MatchString(address) && isAgentIdentity(policy, strings.TrimSpace(m[1]), address)
		})
}

func isAgentIdentity(policy config.Policy, name, address string) bool {
	if m := noreply.FindStringSubmatch(address); m != nil {
		id, _ := strconv.ParseInt(m[1], 10, 64) // older addresses carry no id
		if IsAgentAccount(policy, Account{ID: id, Login: m[2]}) {
			return true
		}
	}
	return containsFold(agentAddresses, address) || agentName.MatchString(name) || containsFold(policy.Agents, name)
}
