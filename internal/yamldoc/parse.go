package yamldoc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxBytes = 64 << 10
	maxDepth = 20
	// The parser's cost grows with the square of the entries, and with entries times key length.
	maxEntries  = 8192
	maxKeyBytes = 256

	quoteHint = "put the value in quotes if it is text"
	tooDeep   = "nested more than 20 levels deep"
)

// Parse reads one document.
func Parse(data []byte) (*Node, *Error) {
	text, fault := clean(data)
	if fault != nil {
		return nil, fault
	}
	root, fault := parseText(text)
	if fault != nil {
		lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
		fault.Line = min(max(fault.Line, 1), len(lines))
		if strings.Contains(indentOf(lines[fault.Line-1]), "\t") {
			fault.Cause = "indented with a tab; YAML needs spaces"
		}
		return nil, fault
	}
	return root, nil
}

func parseText(text string) (root *Node, fault *Error) {
	// Anyone can write the text, and the parser does not guard every token that it expects.
	defer func() {
		if recover() != nil {
			fault = &Error{1, "not valid YAML or JSON"}
		}
	}()
	tokens := lexer.Tokenize(text)
	if fault := checkTokens(tokens); fault != nil {
		return nil, fault
	}
	file, err := parser.Parse(withoutEmptyItems(tokens), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxError(lexer.Tokenize(text), err) // the first tokens have been changed
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body != nil {
			body = doc.Body
		}
	}
	if body == nil {
		return &Node{Line: 1}, nil
	}
	return convert(body, "", 1)
}

// checkTokens refuses what we do not read, and what the parser would be slow on.
func checkTokens(tokens token.Tokens) *Error {
	var brackets, dashes, entries int
	var begun, ended bool
	for _, t := range tokens {
		line := t.Position.Line
		switch t.Type {
		case token.CommentType:
			continue
		case token.DocumentHeaderType, token.DocumentEndType:
			ended = begun
			continue
		case token.DirectiveType:
			return faultAt(tokens, t, "YAML directives (%) are not allowed; "+quoteHint)
		case token.AnchorType, token.AliasType:
			return faultAt(tokens, t, "YAML anchors (&) and aliases (*) are not allowed; "+quoteHint)
		case token.MergeKeyType:
			return faultAt(tokens, t, "YAML merge keys (<<) and aliases are not allowed")
		case token.TagType:
			// Read as a tag, the "!" of `! grep x` would vanish and invert the command.
			return faultAt(tokens, t, "YAML tags (!) are not allowed; "+quoteHint)
		case token.MappingKeyType:
			return faultAt(tokens, t, "explicit keys (?) are not allowed; "+quoteHint)
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType:
			if t.PreviousType() != token.SequenceEntryType || t.Prev.Position.Line != line {
				dashes = 0
			}
			dashes++
			entries++
		case token.CollectEntryType:
			entries++
		case token.MappingValueType:
			if t.Prev != nil && len(t.Prev.Value) > maxKeyBytes {
				return faultAt(tokens, t, fmt.Sprintf("a key is longer than %d bytes; %s", maxKeyBytes, quoteHint))
			}
			if brackets == 0 {
				entries++
			}
		}
		begun = true
		switch {
		case ended:
			return &Error{line, "a second YAML document; write only one"}
		case brackets > maxDepth || dashes > maxDepth:
			return faultAt(tokens, t, tooDeep)
		case entries > maxEntries:
			return &Error{line, fmt.Sprintf("more than %d keys and items", maxEntries)}
		}
	}
	return nil
}

// withoutEmptyItems drops each lone dash, since the parser would take the keys
// that follow the list for that item's value.
func withoutEmptyItems(tokens token.Tokens) (kept token.Tokens) {
	tokens = slices.DeleteFunc(tokens, func(t *token.Token) bool { return t.Type == token.CommentType })
	for i, t := range tokens {
		hasValue := false
		if i+1 < len(tokens) {
			next := tokens[i+1].Position
			hasValue = next.Line <= t.Position.Line || next.Column > t.Position.Column
		}
		if t.Type != token.SequenceEntryType || hasValue {
			kept = append(kept, t)
		}
	}
	return kept
}

// syntaxError keeps the parser's message, and leaves out its excerpt of the source.
func syntaxError(tokens token.Tokens, err error) *Error {
	var syntax yaml.Error
	if !errors.As(err, &syntax) || syntax.GetToken() == nil {
		return &Error{1, "not valid YAML or JSON"}
	}
	message := syntax.GetMessage()
	switch {
	case strings.HasPrefix(message, "invalid header option"):
		message = "text follows | or > on the same line; " + quoteHint
	case strings.Contains(message, "mapping value is not allowed"):
		message += `; check the indentation, and quote text that contains ": "`
	case strings.Contains(message, "reserved character"):
		message += "; " + quoteHint
	}
	return faultAt(tokens, syntax.GetToken(), "not valid YAML or JSON: "+message)
}

func convert(source ast.Node, key string, depth int) (*Node, *Error) {
	n := &Node{Key: key, Line: source.GetToken().Position.Line}
	if _, scalar := source.(ast.ScalarNode); !scalar && depth > maxDepth {
		return nil, &Error{n.Line, tooDeep}
	}
	switch source := source.(type) {
	case *ast.NullNode:
	case *ast.LiteralNode:
		n.Kind = Scalar
		n.Text = strings.TrimSpace(restoreTabs(source.Value.Value))
	case ast.ScalarNode:
		n.Kind = Scalar
		n.Text = strings.TrimSpace(restoreTabs(source.GetToken().Value))
	case *ast.SequenceNode:
		n.Kind = List
		for _, value := range source.Values {
			item, fault := convert(value, key, depth+1)
			if fault != nil {
				return nil, fault
			}
			n.Children = append(n.Children, item)
		}
	case *ast.MappingNode:
		return n, n.addEntries(source, depth)
	default:
		return nil, &Error{n.Line, "not a scalar, a list or a mapping"}
	}
	return n, nil
}

func (n *Node) addEntries(mapping *ast.MappingNode, depth int) *Error {
	n.Kind = Mapping
	seen := map[string]int{}
	var unquoted *Node // the last entry, if a comma could have cut its text short
	for _, entry := range mapping.Values {
		key := strings.TrimRight(restoreTabs(entry.Key.GetToken().Value), "\t")
		line := entry.Key.GetToken().Position.Line
		if first, ok := seen[key]; ok {
			return &Error{line, fmt.Sprintf("duplicate key%s, first given %s", quoteKey(key), linesAbove(line-first))}
		}
		seen[key] = line
		value, fault := convert(entry.Value, key, depth+1)
		if fault != nil {
			return fault
		}
		value.Line = line
		value.parentKey = n.Key
		value.beforeComma = unquoted
		unquoted = nil
		if mapping.IsFlowStyle && value.Kind == Scalar && !isQuoted(entry.Value) && !isQuoted(entry.Key) {
			unquoted = value
		}
		n.Children = append(n.Children, value)
	}
	return nil
}

func isQuoted(n ast.Node) bool {
	kind := n.GetToken().Type
	return kind == token.SingleQuoteType || kind == token.DoubleQuoteType
}

// linesAbove is relative, so that it stays true for a document inside another file.
func linesAbove(count int) string {
	switch count {
	case 0:
		return "on the same line"
	case 1:
		return "on the line above"
	}
	return fmt.Sprintf("%d lines above", count)
}
