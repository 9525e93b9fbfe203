package comments

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

var (
	listSeparator = regexp.MustCompile(`[,;] (and )?| and | [+&/] `)
	// resultNote starts what is said about one command's run, as in "`make check` — lint and tests pass".
	resultNote = regexp.MustCompile("`.*(:| (—|–|-|->|=>|→) )")
)

// claimBesideCommands returns the claim about checks that a sentence names in words, beside its commands:
// "`tsc`, prettier and eslint pass". Words that only restate a command's result are no claim of their own.
func (s commandSentence) claimBesideCommands(sentence string) string {
	parts := split(plainText(sentence), listSeparator)
	if !s.anyPassed || len(parts) == 1 {
		return ""
	}
	var names []string
	afterVerdict := false
	for _, part := range parts {
		if holdsCommand(part) && resultNote.MatchString(maskAsides(part)) {
			break
		}
		if l := markedLabel(part); l.givesValue() {
			part = l.rest
		}
		sharesVerdict := !afterVerdict && !strings.Contains(part, " ")
		if s.namesOtherCheck(part) && (sharesVerdict || givesVerdict(part, s.mark)) {
			names = append(names, part)
		}
		afterVerdict = afterVerdict || outcome(part) != ""
	}
	claim := strings.Join(names, ", ")
	if claim != "" && outcome(claim) == "" {
		claim += " passed"
	}
	return claim
}

// namesOtherCheck reports whether a short phrase names a check that the sentence's commands do not stand for.
func (s commandSentence) namesOtherCheck(phrase string) bool {
	const maxWords = 6
	// "The lint step" is the command that was just named.
	if strings.Contains(phrase, "`") || (strings.HasPrefix(phrase, "the ") && toolName.MatchString(phrase)) {
		return false
	}
	phrase = maskAsides(phrase)
	if len(strings.Fields(phrase)) > maxWords {
		return false
	}
	namesTests := testName.MatchString(phrase) && !s.mayRunTests()
	return namesTests || toolName.MatchString(firstWords(phrase, 2))
}

func (s commandSentence) mayRunTests() bool {
	return slices.ContainsFunc(s.mentions, func(m mention) bool {
		kind := shell.KindOf(m.command)
		return kind == 0 || kind&shell.Test != 0
	})
}
