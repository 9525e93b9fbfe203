package comments

import (
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

var (
	// findsNothing is how authors say that a search had no match.
	findsNothing = words(`nothing|none|empty|clean|gone|exit(s|ed)?( with)?( code| status)?:? 1|`+
		`(no|0|zero|not|\w+n't|never)( \S+){0,3} (match\w*|results?|hits?|output|occurrences?|references?|refs|uses?|`+
		`usages?|instances?|lines|files|callers|imports|mentions|found|find|left|remain\w*|anything)`,
		`(→|->|=>|—|:|returns|prints) \W?0\b`)
	// findsSome is an exception to that, as in "no matches outside the changelog".
	findsSome = regexp.MustCompile(`(?i)\b(except|outside|other than|besides|apart from|beyond|but|only|other|else)\b`)
)

// withSearchResult records what the words around a search say that it finds.
// Its exit status alone means little: a search that truly finds nothing exits with 1.
func withSearchResult(check Check, note string) Check {
	switch {
	case check.Result == NotRun, !shell.EndsInSearch(check.Run):
	case findsNothing.MatchString(note) && !findsSome.MatchString(note):
		check.Finds = FindsNothing
		check.Result = Passed
	case !saysFound.MatchString(note) && shell.OnlyListsMatches(check.Run):
		check.Finds = FindsAnything
	}
	return check
}

var saysFound = words(`finds?|found|match\w*|hits?|shows?|lists?|returns?|prints?|pass(e[sd])?|ok|present`)
