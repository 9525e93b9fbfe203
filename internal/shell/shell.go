// Package shell answers questions about a command line from its parsed form. It runs nothing.
// What it knows of each language's tools is in package ecosystem.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	// maxNesting bounds how many `bash -c` are looked through.
	maxNesting = 5
	// maxOpeners bounds the parser's recursion.
	maxOpeners = 2000
)

// A Call is one simple command: its words without quotes, from the program on.
// What the shell would expand is left as written.
type Call []string

// Program is the name of the program, without its folder.
func (c Call) Program() string { return path.Base(c[0]) }

// String joins the program's name and its arguments.
func (c Call) String() string { return strings.Join(append([]string{c.Program()}, c[1:]...), " ") }

func parse(script string) (*syntax.File, bool) {
	if strings.Count(script, "(")+strings.Count(script, "{") > maxOpeners {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	return file, err == nil
}

// Calls lists a script's simple commands in order, through subshells, `bash -c`
// and wrappers such as `env` or `uv run`. It reports false if the script does not parse.
func Calls(script string) ([]Call, bool) { return calls(script, 0) }

func calls(script string, depth int) (all []Call, ok bool) {
	file, ok := parse(script)
	if !ok {
		return nil, false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call := callOf(node)
		if inner, nested := call.script(); nested && depth < maxNesting {
			found, _ := calls(inner, depth+1)
			all = append(all, found...)
		} else if len(call) > 0 {
			all = append(all, call)
		}
		return true
	})
	return all, true
}

// callOf returns the node's words with wrappers removed, or nil if it is not a simple command.
func callOf(node syntax.Node) Call {
	expr, ok := node.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	call := make(Call, len(expr.Args))
	for i, word := range expr.Args {
		call[i] = unquoted(word.Parts, false)
	}
	return call.unwrapped()
}

var (
	escaped         = regexp.MustCompile(`\\(.)`)
	escapedInQuotes = regexp.MustCompile("\\\\([\"\\\\$`])")
)

func unquoted(parts []syntax.WordPart, inQuotes bool) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if inQuotes {
				b.WriteString(escapedInQuotes.ReplaceAllString(part.Value, "$1"))
			} else {
				b.WriteString(escaped.ReplaceAllString(part.Value, "$1"))
			}
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(unquoted(part.Parts, true))
		case *syntax.CmdSubst:
			b.WriteString("$(…)")
		default:
			_ = syntax.NewPrinter().Print(&b, part) // a Builder takes any write
		}
	}
	return b.String()
}

// wrapper matches a program, or a program and its subcommand, that runs the command after it and passes its status on.
var wrapper = ecosystem.Exactly(lang.Wrapper, `env|time|timeout|nice|nohup|sudo|exec|command|stdbuf|xvfb-run`)

// wrapperArgument is an option, an assignment or a duration.
var wrapperArgument = regexp.MustCompile(`^(-.*|\w+=.*|[\d.]+[smhd]?)$`)

// valuedWrapperOptions take the next word as their value.
var valuedWrapperOptions = strings.Fields("-u -s --signal --with --extra --group --python --from --package --project")

func (c Call) unwrapped() Call {
	for len(c) > 1 {
		skip := 0
		switch {
		case c[0] == "command" && strings.EqualFold(c[1], "-v"):
		case wrapper.MatchString(c.Program()):
			skip = 1
		case wrapper.MatchString(c.Program() + " " + c[1]):
			skip = 2
		}
		for skip > 0 && skip < len(c) && wrapperArgument.MatchString(c[skip]) {
			if slices.Contains(valuedWrapperOptions, c[skip]) && skip+1 < len(c) {
				skip++
			}
			skip++
		}
		if skip == 0 || skip == len(c) {
			break
		}
		c = c[skip:]
	}
	return c
}

var commandOption = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

// script returns the text that `bash -c` or `eval` would run.
func (c Call) script() (string, bool) {
	switch {
	case len(c) < 2:
	case c[0] == "eval":
		return strings.Join(c[1:], " "), true
	case slices.Contains([]string{"bash", "sh", "zsh", "dash"}, c.Program()):
		for i := 1; i+1 < len(c) && (strings.HasPrefix(c[i], "-") || strings.HasSuffix(c[i-1], "o")); i++ {
			if commandOption.MatchString(c[i]) {
				return c[i+1], true
			}
		}
	}
	return "", false
}
