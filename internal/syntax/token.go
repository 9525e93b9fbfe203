// Package syntax reads source code of any language as statements made of tokens and brackets.
// It knows no grammar beyond that, so it reads every text, and layout and comments make no difference.
package syntax

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Kind is what a Node is.
type Kind int

// The kinds. A List is what stands in brackets, between commas. A Block holds statements.
const (
	Word Kind = iota
	Number
	String
	Symbol
	List
	Block
)

type token struct {
	Node
	// indent is the width of the space before it, if it starts its line.
	indent     int
	startsLine bool
	afterSpace bool
}

var tokenText = regexp.MustCompile(`^(?:([\pL_$][\pL\pN_$]*)|(\d[\w]*(?:\.\d\w*)?)|` +
	`[=!]==?|[-+*/%&|^<>:]=|=>|->|::|&&|\|\||\+\+|--|\.\.\.?|(?s:.))`)

// tokenize takes a docstring between brackets for the string that it is.
func tokenize(source string, code lang.Code) (tokens []token) {
	spans := code.Spans
	line, lineStart, depth := 1, 0, 0
	last := token{}
	for at := 0; at < len(source); {
		next := token{Node: Node{Start: at, Line: line}}
		inSpan := len(spans) > 0 && spans[0].Start <= at
		isSkipped := false
		switch {
		case inSpan:
			next.End = max(spans[0].End, at)
			next.Kind = String
			next.Text = strings.TrimLeft(source[at:next.End], " \t")
			isSkipped = spans[0].IsComment && (depth == 0 || !strings.HasSuffix(next.Text, `"""`) || next.Text[0] == '#')
			next.Text = unquoted(next.Text)
			spans = spans[1:]
		case strings.IndexByte(" \t\r\n", source[at]) >= 0:
			next.End = at + 1
			isSkipped = true
		default:
			next.Kind, next.Text = firstToken(source[at:])
			next.End = at + len(next.Text)
			depth = max(0, depth+nesting(next.Node))
		}
		if breaks := strings.Count(source[at:next.End], "\n"); breaks > 0 {
			line += breaks
			lineStart = at + strings.LastIndexByte(source[at:next.End], '\n') + 1
		}
		at = next.End
		if isSkipped {
			continue
		}
		next.EndLine = line
		next.startsLine = next.Line > last.EndLine && last.Text != `\`
		next.afterSpace = next.Start > last.End
		next.indent = next.Start - lineStart
		if last = next; next.Text != `\` {
			tokens = append(tokens, next)
		}
	}
	return tokens
}

func firstToken(text string) (Kind, string) {
	if strings.IndexByte("(){}[],;", text[0]) >= 0 {
		return Symbol, text[:1]
	}
	m := tokenText.FindStringSubmatch(text)
	switch {
	case m[1] != "":
		return Word, m[0]
	case m[2] != "":
		return Number, m[0]
	}
	return Symbol, m[0]
}

var escapedQuote = strings.NewReplacer(`\'`, `'`, `\"`, `"`, "\r\n", "\n")

// unquoted gives the same text for a string in either kind of quotes.
func unquoted(text string) string {
	if len(text) < 2 || text[0] == '/' {
		return text
	}
	return `"` + escapedQuote.Replace(text[1:len(text)-1]) + `"`
}

// nesting is 1 for a bracket that opens, and -1 for one that closes.
func nesting(n Node) int {
	switch {
	case n.Is("( [ {"):
		return 1
	case n.Is(") ] }"):
		return -1
	}
	return 0
}
