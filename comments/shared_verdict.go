package comments

import (
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/shell"
)

var listSeparator = regexp.MustCompile(`[,;] (and )?| and | [+&/] `)

// claimBesideCommands returns the claim about checks that a sentence names in words, beside its commands:
// "`tsc`, prettier and eslint pass". Words that only restate a command's result are no claim of their own.
func claimBesideCommands(s commandSentence, sentence string) string {
	const maxNameWords = 6
	mayRunTests := slices.ContainsFunc(s.mentions, func(m mention) bool {
		kind := shell.KindOf(m.command)
		return kind == 0 || kind&shell.Test != 0
	})
	if !s.anyPassed {
		return ""
	}
	var names []string
	for _, part := range split(plainText(sentence), listSeparator) {
		if holdsCommand(part) && resultNote.MatchString(maskAsides(part)) {
			break
		}
		if l := markedLabel(part); l.givesValue() {
			part = l.rest
		}
		masked := maskAsides(part)
		namesOther := toolName.MatchString(firstWords(masked, 2)) || (!mayRunTests && testName.MatchString(masked))
		isShort := len(strings.Fields(masked)) <= maxNameWords && !strings.Contains(masked, "`")
		isBare := len(strings.Fields(masked)) == 1
		if namesOther && isShort && (isBare || givesVerdict(part, s.mark)) {
			names = append(names, part)
		}
	}
	claim := strings.Join(names, ", ")
	if claim != "" && outcome(claim) == "" {
		claim += " passed"
	}
	return claim
}

// resultNote starts what is said about one command's run, as in "`make check` — lint and tests pass".
var resultNote = regexp.MustCompile("`.*(:| (—|–|-|->|=>|→) )")
