package brief

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/words"
)

// A passage is a heading, a list item or a paragraph.
type passage struct {
	text string
	// heading is the level of a heading, and depth is the number of lists around the passage.
	heading, depth int
	box            box
}

// A box is the checkbox that a list item starts with.
type box int

const (
	noBox box = iota
	unticked
	ticked
)

const codePattern = "(?s:```.*?```)|`[^`\n]*`"

var (
	code          = regexp.MustCompile(codePattern)
	codeOrComment = regexp.MustCompile(codePattern + `|(?s:<!--.*?-->)`)
	checkbox      = regexp.MustCompile(`^\[([ xX])\]\s+`)
	summaryTag    = regexp.MustCompile(`(?is)<summary>(?:<\w+>)*([^<]*)`)
	// startsLabel finds a line such as "Risks:" or "**Risks**", which is not the rest of the line before it.
	startsLabel = regexp.MustCompile(`^(\*\*|__|[\pL -]{1,30}:(\s|$))`)
	boldLine    = regexp.MustCompile(`^(\*\*[^*]+\*\*|__[^_]+__)$`)
	// tooDeep finds nesting that nobody writes, and that takes the parser long.
	tooDeep = regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){16}.*`)
)

// plainSpaces gives the parser the only line end and space that it knows.
var plainSpaces = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

// visible leaves out HTML comments, which nobody sees on GitHub.
func visible(markdown string) string {
	return codeOrComment.ReplaceAllStringFunc(markdown, func(found string) string {
		if strings.HasPrefix(found, "<") {
			return ""
		}
		return found
	})
}

// passages lists a text's, without what is quoted, fenced or hidden.
func passages(markdown string) (all []passage) {
	// A secret of several lines is recognised only as a whole.
	markdown = secret.Conceal(plainSpaces.Replace(words.WithoutEscapeCodes(visible(markdown))))
	source := []byte(tooDeep.ReplaceAllString(markdown, ""))
	blocks := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	var visit func(parent ast.Node, depth int)
	visit = func(parent ast.Node, depth int) {
		for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
			switch node := node.(type) {
			case *ast.List:
				visit(node, depth+1)
			case *ast.ListItem:
				visit(node, depth)
			case *ast.Heading:
				all = append(all, passage{text: string(node.Lines().Value(source)), heading: node.Level})
			case *ast.HTMLBlock:
				if m := summaryTag.FindSubmatch(node.Lines().Value(source)); m != nil {
					all = append(all, passage{text: string(m[1]), heading: lowestHeading})
				}
			case *ast.Paragraph, *ast.TextBlock:
				all = append(all, paragraph(string(node.Lines().Value(source)), depth)...)
			}
		}
	}
	visit(blocks.Parse(text.NewReader(source)), 0)
	return all
}

const lowestHeading = 6

// paragraph joins wrapped lines, and starts a passage at each label.
func paragraph(raw string, depth int) (all []passage) {
	var pending []string
	flush := func() {
		p := passage{text: strings.Join(pending, " "), depth: depth}
		if m := checkbox.FindStringSubmatch(p.text); m != nil {
			p.text = p.text[len(m[0]):]
			p.box = ticked
			if m[1] == " " {
				p.box = unticked
			}
		}
		all = append(all, p)
		pending = nil
	}
	for line := range strings.Lines(raw) {
		line = strings.TrimSpace(line)
		if len(pending) > 0 && (startsLabel.MatchString(line) || boldLine.MatchString(pending[0])) {
			flush()
		}
		pending = append(pending, line)
	}
	flush()
	return all
}
