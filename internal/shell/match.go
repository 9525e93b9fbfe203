package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// RunsAsWritten reports whether any simple command of the script fits the pattern: the same program,
// then the pattern's words in order, with anything between or after. In a word, * is any text.
func RunsAsWritten(script, pattern string) bool {
	return newCommandPattern(patternWords(pattern), false).foundIn(script, 0)
}

// Runs is RunsAsWritten for a rule that restricts. It also accepts other spellings of a path,
// such as ./x for x, and other ways to start a shell script.
func Runs(script, pattern string) bool {
	words := patternWords(pattern)
	if newCommandPattern(words, true).foundIn(script, 0) {
		return true
	}
	// The pattern "sh deploy.sh" also means "./deploy.sh" and "bash deploy.sh".
	startsScript := len(words) > 1 && slices.Contains(scriptStarters, words[0]) && strings.ContainsAny(words[1], "./")
	return startsScript && newCommandPattern(words[1:], true).foundIn(script, 0)
}

var (
	// scriptStarters run the shell script that an argument names.
	scriptStarters = []string{"sh", "bash", "zsh", "dash", "ksh", "source", "."}
	// commandStarters take the command to run as arguments, among their own.
	commandStarters = []string{"xargs", "find", "parallel", "watch", "doas", "setsid", "flock", "builtin"}

	shellMarks = regexp.MustCompile("[;&|()`'\"\\\\]")
	// relativePrefix is what may stand before a relative path and still lead to the same file.
	relativePrefix = regexp.MustCompile(`(^|=)((\$PWD|\$\{PWD\}|\$\(…\)|\.\.?)/+)+`)
)

func patternWords(pattern string) []string {
	var words []string
	for i, word := range strings.Fields(strings.ToValidUTF8(pattern, "")) {
		word = strings.Trim(word, `"'`)
		if i == 0 {
			words = append(words, path.Base(word))
		} else if word != "*" {
			words = append(words, word)
		}
	}
	return words
}

// cleanArgument gives one spelling to the ways of writing a path.
func cleanArgument(word string) string {
	return path.Clean(relativePrefix.ReplaceAllString(word, "$1"))
}

// A commandPattern has an expression for the program, then one for each argument.
type commandPattern struct {
	words []*regexp.Regexp
	// anySpelling also compares the arguments as cleaned paths.
	anySpelling bool
}

func newCommandPattern(words []string, anySpelling bool) commandPattern {
	pattern := commandPattern{anySpelling: anySpelling}
	for i, word := range words {
		if i == 0 {
			word = path.Base(word)
		}
		expression := regexp.QuoteMeta(word)
		// Cleaning "./*" would make it match every argument.
		if clean := cleanArgument(word); anySpelling && clean != "*" {
			expression += "|" + regexp.QuoteMeta(clean)
		}
		expression = strings.ReplaceAll(expression, `\*`, `.*`)
		pattern.words = append(pattern.words, regexp.MustCompile(`(?s)^(?:`+expression+`)$`))
	}
	return pattern
}

func (p commandPattern) foundIn(script string, depth int) bool {
	if len(p.words) == 0 {
		return false
	}
	file, ok := parse(script)
	if !ok || depth > maxNesting {
		// Bash runs the lines ahead of a syntax error, so any word may be a program.
		return p.fitsAnywhere(strings.Fields(shellMarks.ReplaceAllString(script, " ")))
	}
	found := false
	syntax.Walk(file, func(node syntax.Node) bool {
		if expr, ok := node.(*syntax.CallExpr); ok && len(expr.Args) > 0 && !found {
			found = p.foundInCall(expr, depth)
		}
		return !found
	})
	return found
}

func (p commandPattern) foundInCall(expr *syntax.CallExpr, depth int) bool {
	written := make(Call, len(expr.Args))
	for i, word := range expr.Args {
		written[i] = unquoted(word.Parts, false)
	}
	call := written.unwrapped()
	if inner, nested := call.script(); nested && p.foundIn(inner, depth+1) {
		return true
	}
	if slices.Contains(commandStarters, call.Program()) || slices.Contains(scriptStarters, call.Program()) {
		return p.fitsAnywhere(written)
	}
	// Each wrapper is a program too.
	for i := range len(written) - len(call) + 1 {
		if p.fits(written[i:]) {
			return true
		}
	}
	return false
}

func (p commandPattern) fitsAnywhere(words []string) bool {
	first := slices.IndexFunc(words, func(word string) bool { return p.words[0].MatchString(path.Base(word)) })
	return first >= 0 && p.fits(words[first:])
}

func (p commandPattern) fits(call Call) bool {
	if !p.words[0].MatchString(call.Program()) {
		return false
	}
	rest := p.words[1:]
	for _, word := range call[1:] {
		if len(rest) == 0 {
			break
		}
		if rest[0].MatchString(word) || (p.anySpelling && rest[0].MatchString(cleanArgument(word))) {
			rest = rest[1:]
		}
	}
	return len(rest) == 0
}
