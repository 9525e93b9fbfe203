package comments

import (
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// authorBlocks lists, in order, the leaf blocks that are the author's own words.
func (d document) authorBlocks() []ast.Node {
	own := make([]ast.Node, 0, d.root.ChildCount())
	html := newHTMLTracker(d.source)
	var visit func(ast.Node)
	visit = func(parent ast.Node) {
		for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
			switch {
			case n.Kind() == ast.KindBlockquote: // someone else's words
			case n.HasChildren() && n.FirstChild().Type() == ast.TypeBlock:
				visit(n)
			default:
				if !html.inForeignText() {
					own = append(own, n)
				}
				html.read(n, d.source)
			}
		}
	}
	visit(d.root)
	return own
}

// An htmlTracker follows HTML that spans several Markdown blocks. Blocks inside a comment,
// a quote, an example or a quoted prompt are not the author's words.
type htmlTracker struct {
	// lastClose is where each closing tag last occurs. A tag that is never closed is only text.
	lastClose map[string]int
	inComment bool
	// open counts the open elements of each name.
	open map[string]int
	// promptDepth is the depth of the <details> that holds a quoted prompt, or 0.
	promptDepth int
}

var (
	trackedTag = regexp.MustCompile(`(?i)<!--|-->|</?(blockquote|pre|details)[\s>]|<summary>\s*original prompt`)
	codeSpan   = regexp.MustCompile("``[^\n]*?``|`[^`\n]*`")
)

func newHTMLTracker(source []byte) *htmlTracker {
	tracker := &htmlTracker{lastClose: map[string]int{}, open: map[string]int{}}
	text := string(source)
	for _, at := range trackedTag.FindAllStringIndex(text, -1) {
		tracker.lastClose[tagName(text[at[0]:at[1]])] = at[0]
	}
	return tracker
}

func tagName(tag string) string {
	return strings.ToLower(strings.Trim(tag, "<> \t\n\f"))
}

func (t *htmlTracker) inForeignText() bool {
	return t.inComment || t.promptDepth > 0 || t.open["blockquote"]+t.open["pre"] > 0
}

func (t *htmlTracker) read(n ast.Node, source []byte) {
	if n.Lines().Len() == 0 || len(t.lastClose) == 0 {
		return
	}
	content := string(n.Lines().Value(source))
	if html, ok := n.(*ast.HTMLBlock); ok {
		if html.HasClosure() {
			content += string(html.ClosureLine.Value(source))
		}
	} else if n.IsRaw() && !t.inComment {
		return
	} else {
		content = codeSpan.ReplaceAllString(content, "")
	}
	for _, tag := range trackedTag.FindAllString(content, -1) {
		t.readTag(tagName(tag), n.Lines().At(0).Start)
	}
}

func (t *htmlTracker) readTag(tag string, at int) {
	name, closing := strings.CutPrefix(tag, "/")
	switch {
	case t.inComment || tag == "--":
		t.inComment = tag != "--"
	case tag == "!--":
		t.inComment = t.lastClose["--"] > at
	case strings.HasPrefix(tag, "summary"):
		if t.promptDepth == 0 {
			t.promptDepth = t.open["details"]
		}
	case closing:
		t.open[name] = max(t.open[name]-1, 0)
		if t.open["details"] < t.promptDepth {
			t.promptDepth = 0
		}
	case t.lastClose["/"+name] > at:
		t.open[name]++
	}
}
