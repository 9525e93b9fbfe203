package lang

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Check is a script that will run after setup.
type Check struct {
	Dir, Script string
	// Calls are its simple commands, word by word.
	Calls [][]string
}

// Enters reports whether the check runs in or below dir, or names it.
func (c Check) Enters(dir string) bool {
	namesDir := func(word string) bool { return Within(path.Join(c.Dir, word), dir) }
	return Within(c.Dir, dir) || slices.ContainsFunc(c.split(`'"=`), namesDir)
}

// Runs reports whether the check runs a program. Unlike Calls, it sees wrappers such as `uv run` too.
func (c Check) Runs(program string) bool { return slices.Contains(c.split(""), program) }

// Words splits the script roughly, at spaces, operators and quotes.
func (c Check) Words() []string { return c.split("'\"`") }

func (c Check) split(moreSeparators string) []string {
	separators := " \t\n;&|()" + moreSeparators
	return strings.FieldsFunc(c.Script, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

var (
	comment    = regexp.MustCompile(`(?m)(?:^|[ \t])#.*$`)
	lineJoiner = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "")
)

// StripComments removes the comments of a shell script or Makefile.
func StripComments(text string) string { return comment.ReplaceAllString(text, "") }

// JoinLines joins the lines that end in a backslash, and removes carriage returns.
func JoinLines(text string) string { return lineJoiner.Replace(text) }

// Expand replaces references to the variables that a text itself defines.
// The groups of definition are the name and the value.
func Expand(text string, definition, reference *regexp.Regexp) string {
	const depth, maxValue, maxText = 3, 256, 1 << 20
	for range depth {
		if len(text) > maxText {
			break
		}
		values := map[string]string{}
		for _, m := range definition.FindAllStringSubmatch(text, -1) {
			if len(m[2]) <= maxValue {
				values[m[1]] = strings.TrimSpace(m[2])
			}
		}
		text = reference.ReplaceAllStringFunc(text, func(use string) string {
			return cmp.Or(values[strings.Trim(use, "$(){}")], use)
		})
	}
	return text
}
