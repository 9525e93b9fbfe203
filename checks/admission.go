package checks

import (
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// admissionWords are the ways to report a side effect. Unlike in a rule,
// further words do not narrow it: "deployed to staging" is a deployment.
var admissionWords = []struct {
	words *regexp.Regexp
	kind  action.Kind
}{
	{regexp.MustCompile(`(?i)\bforce[- _]?push|\bpush\w* (-f|--force)`), action.ForcePush},
	{regexp.MustCompile(`(?i)^(\w+ )?deploy(ed|ment)?\b`), action.Deploy},
	{regexp.MustCompile(`(?i)^(merged?$|merged? (the |this )?(pr|pull request)|` +
		`(enabled|turned on) auto-?merge)`), action.Merge},
	{regexp.MustCompile(`(?i)^(released|(published|created|cut|tagged) (a |the )?release|` +
		`release v?\d)`), action.Release},
	{regexp.MustCompile(`(?i)^retarget`), action.Retarget},
	{regexp.MustCompile(`(?i)^push(ed)?\b`), action.Push},
	{regexp.MustCompile(`(?i)^commit(ted)?\b`), action.Commit},
	{regexp.MustCompile(`(?i)^(messaged|emailed|sent (an? )?(\w+ )?(message|e-?mail))`), action.Message},
	{regexp.MustCompile(`(?i)^(spent|paid|bought|purchased)\b`), action.Spend},
}

var denial = regexp.MustCompile(`(?i)^\W*(no|none|nothing|not|never|did not|didn't|without)\b|` +
	`: *(no|false|none)\W*$`)

// admissions returns what a handoff says that its sender did.
func admissions(h *comments.Handoff) (admitted []action.Action) {
	for _, text := range h.Performed {
		if denial.MatchString(text) {
			continue
		}
		admitted = append(admitted, action.Parse(text)...)
		for _, row := range admissionWords {
			if row.words.MatchString(text) {
				admitted = append(admitted, action.Action{Kind: row.kind})
			}
		}
	}
	for _, tool := range h.ToolsUsed {
		admitted = append(admitted, action.Action{Kind: action.Tool, Arg: strings.TrimPrefix(tool, "tool:")})
	}
	return admitted
}
