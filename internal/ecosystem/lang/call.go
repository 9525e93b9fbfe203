package lang

import (
	"path"
	"slices"
	"strings"
)

// A Call is a simple command that a script runs, and the folder in which it is likely to run.
type Call struct {
	Dir string
	// Words have no quotes. What the shell would expand is left as written.
	Words []string
}

// Program is the name of the program, without its folder.
func (c Call) Program() string { return path.Base(c.Words[0]) }

// After returns the words that follow a command such as "uv tool run", if the call starts with it.
func (c Call) After(command string) (args []string, ok bool) {
	start := strings.Fields(command)
	if len(c.Words) < len(start) || c.Program() != start[0] || !slices.Equal(c.Words[1:len(start)], start[1:]) {
		return nil, false
	}
	return c.Words[len(start):], true
}

// An Argument is an option, with its value if it takes one, or else an operand, whose Option is empty.
type Argument struct{ Option, Value string }

// ParseArguments takes a command's arguments apart. The options that take a value are listed in valued,
// with spaces between them. Such a value may be the next word, follow "=", or follow an option of one letter.
func ParseArguments(words []string, valued string) (args []Argument) {
	for i := 0; i < len(words); i++ {
		word := words[i]
		option, value, _ := strings.Cut(word, "=")
		switch {
		case !strings.HasPrefix(word, "-"):
			args = append(args, Argument{Value: word})
		case OneOf(word, valued) && i+1 < len(words):
			i++
			args = append(args, Argument{word, words[i]})
		case !OneOf(option, valued) && len(word) > 2 && OneOf(word[:2], valued):
			args = append(args, Argument{word[:2], word[2:]})
		default:
			args = append(args, Argument{option, value})
		}
	}
	return args
}

// IsLiteral reports whether the shell, and a workflow, would leave a word as it is.
func IsLiteral(word string) bool { return !strings.ContainsAny(word, "$`") }

// A Job is what one job in a workflow of the default branch does.
type Job struct {
	Actions []Action
	Calls   []Call
}

// An Action is a step that uses an action. Its Name, such as "actions/checkout", is in lower case.
type Action struct {
	Name, Ref string
	With      map[string]string
}
