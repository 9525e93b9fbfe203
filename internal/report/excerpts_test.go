package report

import (
	"testing"

	"github.com/handoff-gate/handoff/checks"
)

func TestExcerptsAreReadBackFromTheGate(t *testing.T) {
	findings := []checks.Finding{
		{ID: "a", Level: checks.LevelFail, Message: "Ask `@dev`.", Excerpt: "```\n\n@types/node failed"},
		{ID: "b", Level: checks.LevelFail, Message: "Nothing to show."},
		{ID: "c", Level: checks.LevelReview, Message: "Weakened.", Excerpt: "got 41", Diff: "-want 42\n+want 41"},
	}
	summary, _ := GateSummary(checks.Verdict{Outcome: checks.Fail, Findings: findings})
	for _, f := range findings {
		if excerpt, diff := ExcerptsIn(summary, f); excerpt != f.Excerpt || diff != f.Diff {
			t.Errorf("finding %s has %q and %q", f.ID, excerpt, diff)
		}
	}
}
