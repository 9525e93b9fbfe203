package report

import (
	"strings"

	"github.com/handoff-gate/handoff/checks"
)

// ExcerptsIn reads a finding's output and diff back from the gate's summary. A receipt has neither.
func ExcerptsIn(summary string, f checks.Finding) (excerpt, diff string) {
	_, rest, _ := strings.Cut(summary, withoutMentions(findingHead(f)))
	excerpt, rest = cutFenced(rest, "text")
	diff, _ = cutFenced(strings.TrimPrefix(rest, diffHeading), "diff")
	restoreMentions := strings.NewReplacer("@\u200b", "@").Replace
	return restoreMentions(excerpt), restoreMentions(diff)
}

// cutFenced returns the inside of the fence that starts the text, if there is one, and what follows it.
func cutFenced(text, language string) (inside, rest string) {
	opening, body, _ := strings.Cut(text, "\n")
	fence, hasLanguage := strings.CutSuffix(opening, language)
	if !hasLanguage || !strings.HasPrefix(fence, "```") {
		return "", text
	}
	inside, rest, _ = strings.Cut(body, "\n"+fence+"\n\n")
	return inside, rest
}
