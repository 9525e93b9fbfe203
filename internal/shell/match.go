package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Runs reports whether any simple command of the script fits the pattern: the
// same program, then the pattern's words in order, with anything between or after. In a word, * is any text.
func Runs(script, pattern string) bool {
	var words []*regexp.Regexp
	for i, word := range strings.Fields(pattern) {
		if word = strings.Trim(word, `"'`); i == 0 {
			word = path.Base(word)
		} else if word == "*" {
			continue
		}
		words = append(words, regexp.MustCompile(`(?s)^`+strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(word, "")), `\*`, `.*`)+`$`))
	}
	return len(words) > 0 && runs(script, words, 0)
}

// runners take the command to run as arguments, among their own.
var runners = []string{"xargs", "find", "parallel", "watch", "doas", "setsid", "flock", "builtin"}

var shellMarks = regexp.MustCompile("[;&|()`'\"\\\\]")

func runs(script string, pattern []*regexp.Regexp, depth int) (found bool) {
	file, ok := parse(script)
	if !ok || depth > maxNesting {
		// Bash runs the lines ahead of a syntax error, so any word may be a program.
		return fitsAnywhere(strings.Fields(shellMarks.ReplaceAllString(script, " ")), pattern)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		expr, ok := node.(*syntax.CallExpr)
		if !ok || len(expr.Args) == 0 || found {
			return !found
		}
		written := make(Call, len(expr.Args))
		for i, word := range expr.Args {
			written[i] = unquoted(word.Parts, false)
		}
		call := written.unwrapped()
		inner, nested := call.script()
		switch {
		case nested && runs(inner, pattern, depth+1):
			found = true
		case slices.Contains(runners, call.Program()) || slices.Contains([]string{"sh", "bash"}, call.Program()):
			found = fitsAnywhere(written, pattern)
		default:
			// Each wrapper is a program too.
			for i := 0; i <= len(written)-len(call) && !found; i++ {
				found = fits(written[i:], pattern)
			}
		}
		return !found
	})
	return found
}

func fitsAnywhere(words []string, pattern []*regexp.Regexp) bool {
	first := slices.IndexFunc(words, func(word string) bool { return pattern[0].MatchString(path.Base(word)) })
	return first >= 0 && fits(words[first:], pattern)
}

func fits(call Call, pattern []*regexp.Regexp) bool {
	if !pattern[0].MatchString(call.Program()) {
		return false
	}
	rest := pattern[1:]
	for _, word := range call[1:] {
		if len(rest) > 0 && rest[0].MatchString(word) {
			rest = rest[1:]
		}
	}
	return len(rest) == 0
}
