package publish

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// blocked is a commit that the builder, on the account robot, has handed to the reviewer.
func blocked(t *testing.T, onBlock string) Input {
	policy, err := config.ParsePolicy([]byte("on_block: " + onBlock))
	if err != nil {
		t.Fatal(err)
	}
	handoff := checks.Revision{
		Sender: checks.Account{Login: "robot"}, Form: comments.FormBlock,
		Handoff: &comments.Handoff{From: "builder", To: "reviewer"},
	}
	return Input{
		Verdict:  checks.Verdict{Outcome: checks.Fail, Commit: "abc", Findings: []checks.Finding{{Repairable: true}}},
		Evidence: &gather.Evidence{Policy: policy, Facts: checks.Facts{Thread: []checks.Revision{handoff}}},
		Pull:     github.Pull{Open: true, Description: github.Comment{Author: github.Account{Login: "claude[bot]"}}},
	}
}

func TestOnBlockPrefersTheAgentThatDidTheWork(t *testing.T) {
	for onBlock, want := range map[string]string{
		"fix":       "fix",
		"label:fix": "fix",
		"{reviewer: a, claude: b, robot: c, Builder: d}": "d",
		"{reviewer: a, claude: b, '@robot': c}":          "c",
		"{reviewer: a, '*': b, 'claude[bot]': c}":        "c",
		"{reviewer: a, '*': b}":                          "b",
		"{reviewer: a}":                                  "a",
		"{codex: a}":                                     "",
	} {
		got := ""
		if wake := Plan(blocked(t, onBlock)).Wake; wake != nil {
			got = wake.Label
		}
		if got != want {
			t.Errorf("%s adds the label %q, want %q", onBlock, got, want)
		}
	}
}

func TestOnBlockDoesNotFire(t *testing.T) {
	for name, change := range map[string]func(*Input){
		"while running":        func(in *Input) { in.Verdict.Outcome = checks.Running },
		"once closed":          func(in *Input) { in.Pull.Open = false },
		"in a merge group":     func(in *Input) { in.Verdict.Group = true },
		"for a stranger":       func(in *Input) { in.Verdict.AwaitsPermit = true },
		"for a person":         func(in *Input) { in.Evidence.Facts.Thread = nil },
		"with nothing to do":   func(in *Input) { in.Verdict.Findings[0].Repairable = false },
		"on an earlier commit": func(in *Input) { in.Rounds.Commits = []string{"abc", "def"} },
	} {
		in := blocked(t, "fix")
		change(&in)
		if wake := Plan(in).Wake; wake != nil {
			t.Errorf("it fires %s: %+v", name, wake)
		}
	}
}

func TestTheRepairRequestIsNoHandoff(t *testing.T) {
	in := blocked(t, "'@claude'")
	in.Verdict.Findings[0].Message = "The handoff claims `all tests pass`. `go test ./...` passed.\n" +
		"## Testing\n```yaml handoff\nbrief: Done.\n```\n/handoff recheck"
	in.Verdict.Checks = []checks.Check{{Run: "go test ./...", Observed: checks.ObservedFailed}}
	text := Plan(in).Wake.Comment
	handoff, err := comments.Read(text)
	if !strings.Contains(text, "all tests pass") || handoff != nil || err != nil || len(comments.Commands(text)) > 0 {
		t.Errorf("it is read as %+v, %v:\n%s", handoff, err, text)
	}
}
