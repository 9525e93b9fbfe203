package comments

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/statement"
)

// namedFiles are those that a text has named so far. They are what "no other files changed" refers to.
type namedFiles struct {
	spans []string
	// isVague is set if a list item has described a change without naming its file.
	isVague bool
}

var (
	noOtherFiles = regexp.MustCompile(`(?i)^\W*(no other files?|nothing else) (was |were )?(changed|touched|modified)\W*$`)
	namesKind    = regexp.MustCompile(`(?i)\b(tests|test|docs|documentation|README|CHANGELOG)\b`)
)

func (n *namedFiles) add(sentence string, isListed bool) {
	const maxNames = 12
	if n.isVague {
		return
	}
	found := slices.DeleteFunc(codeSpan.FindAllString(sentence, maxNames), func(span string) bool {
		return !statement.IsPath(span)
	})
	found = append(found, namesKind.FindAllString(mask(sentence), maxNames)...)
	n.isVague = (isListed && len(found) == 0) || len(n.spans) > maxNames
	for _, name := range found {
		n.spans = lang.AppendNew(n.spans, name)
	}
}

// complete adds the names to such a sentence, so that it can be read alone.
func (n *namedFiles) complete(sentence string) string {
	if n.isVague || !slices.ContainsFunc(n.spans, codeSpan.MatchString) || !noOtherFiles.MatchString(sentence) {
		return sentence
	}
	return plainText(sentence) + " besides " + strings.Join(n.spans, " and ")
}
