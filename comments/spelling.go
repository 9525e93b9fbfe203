package comments

import (
	"cmp"
	"strings"

	"github.com/handoff-gate/handoff/internal/yamldoc"
)

// word reads "Not run", "NOT-RUN" and "⏭ not run." as not_run, and a lone mark as itself.
// The functions below return an unknown word unchanged, so that the schema rejects it.
func (d *decoder) word(n *yamldoc.Node) string {
	text := strings.ToLower(d.Text(n))
	return cmp.Or(strings.Join(lowerWords(text), "_"), strings.TrimSuffix(text, "\ufe0f"))
}

func (d *decoder) result(n *yamldoc.Node) Result {
	switch word := d.word(n); word {
	case "pass", "passes", "passing", "ok", "okay", "success", "successful", "succeeded", "green", "clean",
		"true", "yes", "✅", "✔", "✓":
		return Passed
	case "fail", "fails", "failing", "failure", "error", "errored", "red", "not_ok", "false", "❌", "✗", "✘":
		return Failed
	case "notrun", "unrun", "skip", "skipped", "not_ran", "not_executed", "not_tested", "untested", "did_not_run",
		"could_not_run", "blocked", "pending", "n_a", "na", "⏭":
		return NotRun
	default:
		return Result(word)
	}
}

func (d *decoder) finds(n *yamldoc.Node) Finds { return Finds(d.word(n)) }

func (d *decoder) status(n *yamldoc.Node) Status {
	switch word := d.word(n); word {
	case "", "complete", "completed", "finished", "ready", "ready_for_review", "success", "ok", "✅":
		return StatusDone
	case "inprogress", "wip", "work_in_progress", "ongoing", "partial", "incomplete", "unfinished", "draft":
		return StatusInProgress
	case "stuck", "on_hold", "waiting":
		return StatusBlocked
	default:
		return Status(word)
	}
}

func (d *decoder) claimKind(n *yamldoc.Node) ClaimKind {
	switch word := d.word(n); word {
	case "":
		return KindVerified
	case "inferred":
		return KindInference
	case "recommended":
		return KindRecommendation
	case "not_verified":
		return KindUnverified
	default:
		return ClaimKind(word)
	}
}
