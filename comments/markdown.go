package comments

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A document is Markdown parsed into blocks. Inline markup is left as text.
type document struct {
	source []byte
	root   ast.Node
	// listsCommits is set for a squash message that lists its commits' messages.
	listsCommits bool
}

func parseMarkdown(markdown string) (document, error) {
	markdown, _, err := transform.String(unicode.BOMOverride(transform.Nop), markdown)
	if err != nil {
		return document{}, &Error{Line: 1, Cause: "not UTF-8 text"}
	}
	markdown = strings.ReplaceAll(strings.ReplaceAll(markdown, "\r\n", "\n"), "\r", "\n")
	if countLines(markdown) > maxLines {
		return document{}, &Error{Line: 1, Cause: "the text has too many lines and list items: the limit is 50,000"}
	}
	return parseBlocks([]byte(dedent(markdown) + "\n")), nil
}

const (
	// maxLines bounds the memory, since each line or list item takes hundreds of bytes.
	maxLines   = 50_000
	maxNesting = 32
)

// countLines counts the lines that are not empty, and the marks of lists and quotes that they open with.
func countLines(markdown string) (count int) {
	for line := range strings.Lines(markdown) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		opening := line[:len(line)-len(strings.TrimLeft(line, " \t-+*>.)0123456789"))]
		count += 1 + len(blockMark.FindAllStringIndex(opening, maxNesting))
	}
	return count
}

var blockMark = regexp.MustCompile(`>|[-+*.)][ \t]`)

func parseBlocks(source []byte) document {
	blocks := parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(depthLimited{parser.NewListParser()}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(depthLimited{parser.NewBlockquoteParser()}, 800),
		util.Prioritized(htmlUntilFence{parser.NewHTMLBlockParser()}, 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
	return document{source, blocks.Parse(text.NewReader(source)), squashSubject.Match(source)}
}

// dedent removes the margin of a text that was pasted with every line indented.
func dedent(markdown string) string {
	margin := -1
	for line := range strings.Lines(markdown) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if strings.TrimSpace(line) != "" && (margin < 0 || indent < margin) {
			margin = indent
		}
	}
	if margin <= 0 {
		return markdown
	}
	var b strings.Builder
	for line := range strings.Lines(markdown) {
		b.WriteString(line[min(margin, len(strings.TrimSuffix(line, "\n"))):])
	}
	return b.String()
}

func (d document) fenceLine(fence *ast.FencedCodeBlock) int {
	return 1 + bytes.Count(d.source[:fence.Info.Segment.Start], []byte("\n"))
}

// depthLimited stops opening lists or quotes at a depth that nobody writes, since
// every level scans the rest of its line again.
type depthLimited struct{ parser.BlockParser }

func (s depthLimited) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// htmlUntilFence ends HTML such as <details> at a fence. CommonMark ends it
// only at a blank line, which authors forget.
type htmlUntilFence struct{ parser.BlockParser }

var fenceStart = regexp.MustCompile("^ {0,3}(```|~~~)")

func (h htmlUntilFence) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	line, _ := reader.PeekLine()
	html, ok := node.(*ast.HTMLBlock)
	if ok && html.HTMLBlockType >= ast.HTMLBlockType6 && fenceStart.Match(line) {
		return parser.Close
	}
	return h.BlockParser.Continue(node, reader, pc)
}
