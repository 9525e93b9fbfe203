package comments

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// ownBlocks lists, in order, the leaf blocks that are the author's own words.
func (d document) ownBlocks() []ast.Node {
	var own []ast.Node
	html := newHTMLScope(d.source)
	var visit func(ast.Node)
	visit = func(parent ast.Node) {
		for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
			switch {
			case n.Kind() == ast.KindBlockquote:
			case n.HasChildren() && n.FirstChild().Type() == ast.TypeBlock:
				visit(n)
			default:
				if !html.hides() {
					own = append(own, n)
				}
				html.read(n, d.source)
			}
		}
	}
	visit(d.root)
	return own
}

// An htmlScope follows the HTML that spans Markdown blocks and makes them
// someone else's words: a comment, a quote, an example or a quoted prompt.
type htmlScope struct {
	// lastClose is where each closing mark last occurs. A mark that is never closed is only text.
	lastClose map[string]int
	comment   bool
	// open counts the open elements of each name.
	open map[string]int
	// prompt is the depth of the <details> that holds a quoted prompt, or 0.
	prompt int
}

var (
	htmlMark = regexp.MustCompile(`(?i)<!--|-->|</?(blockquote|pre|details)[\s>]|<summary>\s*original prompt`)
	codeSpan = regexp.MustCompile("``[^\n]*?``|`[^`\n]*`")
)

func newHTMLScope(source []byte) *htmlScope {
	scope := &htmlScope{lastClose: map[string]int{}, open: map[string]int{}}
	for _, at := range htmlMark.FindAllIndex(source, -1) {
		scope.lastClose[markName(source[at[0]:at[1]])] = at[0]
	}
	return scope
}

func markName(mark []byte) string {
	return strings.ToLower(strings.Trim(string(mark), "<> \t\n\f"))
}

func (s *htmlScope) hides() bool {
	return s.comment || s.prompt > 0 || s.open["blockquote"]+s.open["pre"] > 0
}

func (s *htmlScope) read(n ast.Node, source []byte) {
	if n.Lines().Len() == 0 {
		return
	}
	content := n.Lines().Value(source)
	if html, ok := n.(*ast.HTMLBlock); ok {
		if html.HasClosure() {
			content = bytes.Join([][]byte{content, html.ClosureLine.Value(source)}, nil)
		}
	} else if n.IsRaw() && !s.comment {
		return
	} else {
		content = codeSpan.ReplaceAll(content, nil)
	}
	for _, mark := range htmlMark.FindAll(content, -1) {
		s.step(markName(mark), n.Lines().At(0).Start)
	}
}

func (s *htmlScope) step(mark string, at int) {
	name, closing := strings.CutPrefix(mark, "/")
	switch {
	case s.comment || mark == "--":
		s.comment = mark != "--"
	case mark == "!--":
		s.comment = s.lastClose["--"] > at
	case strings.HasPrefix(mark, "summary"):
		if s.prompt == 0 {
			s.prompt = s.open["details"]
		}
	case closing:
		s.open[name] = max(s.open[name]-1, 0)
		if s.open["details"] < s.prompt {
			s.prompt = 0
		}
	case s.lastClose["/"+name] > at:
		s.open[name]++
	}
}
