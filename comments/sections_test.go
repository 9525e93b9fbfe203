package comments

import (
	"reflect"
	"testing"
)

func TestSectionsGiveEveryField(t *testing.T) {
	want, err := Read(fenced(`
id: h-7
from: builder
to: reviewer
status: blocked
objective: Charge once
acceptance: [A retry is charged once]
brief: Fixed
repository: acme/shop
branch: fix/retries
base: 9c1e2aa
commit: 3f2a1c9
worktree: {path: /home/builder/shop, dirty: [a.go], untracked: [b.go]}
instructions: [Follow the style guide]
completed: [Reused the key]
changed_files: [{path: pay/retry.go, why: reuse the key}]
artifacts: [{path: pay/retry_test.go}]
decisions: [{decision: Key per payment, reason: it survives restarts}]
verification: [go test ./..., {run: make load, result: not_run}]
claims: [{claim: Timeouts are unaffected, kind: inference}]
blockers: [{blocker: Refund the customers, needs_human: true}]
resolved: [keys]
authority: {allowed: ["edit:pay/**"], forbidden: ["edit:go.sum", force_push], needs_approval: [change_dependencies], network: offline,
  credentials: test keys, time_budget: 1 hour, rollback: revert it, owners: {builder: ["pay/**"]}, integration_owner: reviewer}
performed: [commit, push]
next: {action: Run the load tests, done_when: They pass, gates: [make load], owner: reviewer, allowed: [push]}
assumptions: [One region]
risks: [Clock skew]
open_questions: ["Keep the old keys?"]
tools_used: [editor, shell]
omitted: [Planning chat]
context: [{url: "https://example.com/1"}]
history: [The first try used a lock]
`))
	if err != nil {
		t.Fatal(err)
	}
	want.Form = FormSections
	fields := [][2]string{
		{"Handoff id", "h-7"}, {"From", "builder"}, {"To", "reviewer"}, {"Status", "BLOCKED"}, {"Goal", "Charge once"},
		{"Acceptance criteria", "A retry is charged once"}, {"Brief", "Fixed"}, {"Repository", "`acme/shop`"}, {"Branch", "`fix/retries`"},
		{"Base", "9c1e2aa"}, {"Commit", "3F2A1C9"}, {"Worktree", "`/home/builder/shop`"}, {"Dirty files", "a.go"}, {"Untracked", "b.go"},
		{"Instructions", "Follow the style guide"}, {"Work completed", "Reused the key"}, {"Changed files", "`pay/retry.go` (reuse the key)"},
		{"Artifacts", "pay/retry_test.go"}, {"Decisions", "Key per payment, because it survives restarts"},
		{"Verification", "`go test ./...` passed; `make load` not run"}, {"Inference", "Timeouts are unaffected"},
		{"Needs a human", "Refund the customers"}, {"Resolved", "keys"}, {"Allowed", "edit `pay/**`"},
		{"Forbidden", "editing `go.sum`, force-pushing"}, {"Needs approval", "new dependencies"}, {"Network", "offline"},
		{"Credentials", "test keys"}, {"Time budget", "1 hour"}, {"Rollback", "revert it"}, {"Owners", "builder owns `pay/**`"},
		{"Integration owner", "reviewer"}, {"Side effects", "commit, push; no merge or deploy"}, {"Next action", "Run the load tests"},
		{"Done when", "They pass"}, {"Gates", "`make load`"}, {"Owner", "reviewer"}, {"Permitted next actions", "push"},
		{"Assumptions", "One region"}, {"Risks", "Clock skew"}, {"Open questions", "Keep the old keys?"}, {"Tools used", "editor, shell"},
		{"Omitted context", "Planning chat"}, {"References", "https://example.com/1"}, {"History", "The first try used a lock"},
	}
	for layout, around := range map[string][4]string{
		"headings":    {"", "### ", "\n", "\n\n"},
		"bold labels": {"", "**", ":** ", "\n"},
		"list items":  {"", "- ", ": ", "\n"},
		"a table":     {"| Field | Value |\n|---|---|\n", "| ", " | ", " |\n"},
	} {
		text := "## Handoff\n\n" + around[0]
		for _, field := range fields {
			text += around[1] + field[0] + around[2] + field[1] + around[3]
		}
		if got, err := Read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("as %s: %v\n got %+v\nwant %+v", layout, err, got, want)
		}
	}
}

func TestOneParagraphOfClauses(t *testing.T) {
	got, err := Read("Branch fix/cache; repro added; unit tests pass, load tests not run; keep the public API; next action: run the load tests")
	if err != nil {
		t.Fatal(err)
	}
	want := &Handoff{
		Form: FormSections, Status: StatusDone, Brief: got.Brief, Branch: "fix/cache", Completed: []string{"repro added"},
		Claims: []Claim{{Claim: "unit tests pass", Kind: KindVerified}}, Omitted: []string{"load tests not run"},
		Authority: Authority{Rules: Rules{Forbidden: []string{"keep the public API"}}}, Next: Next{Action: "run the load tests"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
