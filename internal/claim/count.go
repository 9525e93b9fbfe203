package claim

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// CountIn reads the number of tests in a result such as "41 passed, 2 skipped". It is 0 if there is none.
func CountIn(note string) (count int) {
	note = duration.ReplaceAllString(note, "")
	for _, ph := range splitPhrases(strings.NewReplacer("(", ", ", ")", ", ", "`", ", ").Replace(note)) {
		if !ph.has(otherWord, exceptWord, negationWord, prepositionWord, checksWord) {
			count = max(count, countIn(ph.words))
		}
	}
	return count
}

var duration = regexp.MustCompile(` in [\d.]+ ?m?s\b`)

// countIn finds the number of tests that passed. It leaves out those of files, assertions and skipped tests.
func countIn(words []word) (count int) {
	for i, w := range words {
		if w.class != numberWord {
			continue
		}
		isRange := strings.Contains(w.text, "/")
		counted := slices.IndexFunc(words[i+1:], func(next word) bool {
			return next.is(kindWord, toolWord, verdictWord, resultWord, numberWord, prepositionWord)
		})
		isOfTotal := i > 0 && words[i-1].text == "of"
		switch {
		case isOfTotal:
		case counted < 0 && isRange, counted < 0 && i > 0 && words[i-1].is(verdictWord, allWord):
			count = max(count, Number(w.text))
		case counted < 0:
		case countsTests(words[i+1+counted:]), isRange && words[i+1+counted].class == verdictWord:
			count = max(count, Number(w.text))
		}
	}
	return count
}

// countsTests reports whether words that follow a number make it a number of tests.
func countsTests(words []word) bool {
	first := words[0]
	if first.kind == lang.Test {
		return !strings.HasSuffix(first.text, "suites") && (len(words) == 1 || words[1].text != "files")
	}
	return strings.HasSuffix(first.text, "total") || first.text == "of" || strings.HasPrefix(first.text, "pass")
}
