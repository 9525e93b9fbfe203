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
	// isFlattened is set if it has over maxContainers, so that later lists and quotes were left as text.
	isFlattened bool
}

func parseMarkdown(markdown string) (document, error) {
	markdown, _, err := transform.String(unicode.BOMOverride(transform.Nop), markdown)
	if err != nil {
		return document{}, &Error{Line: 1, Cause: "not UTF-8 text"}
	}
	markdown = strings.ReplaceAll(strings.ReplaceAll(markdown, "\r\n", "\n"), "\r", "\n")
	return parseBlocks([]byte(dedent(markdown) + "\n")), nil
}

const (
	// maxContainers bounds the memory: a list, a list item or a quote takes 200 bytes, and may be written in one.
	maxContainers = 40_000
	// maxNesting is a depth that nobody writes. Every level scans the rest of its line again.
	maxNesting = 32
)

func parseBlocks(source []byte) document {
	containers := 0
	blocks := parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(limited{counted{parser.NewListParser(), &containers}}, 300),
		util.Prioritized(counted{parser.NewListItemParser(), &containers}, 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(limited{counted{parser.NewBlockquoteParser(), &containers}}, 800),
		util.Prioritized(htmlUntilFence{parser.NewHTMLBlockParser()}, 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	), parser.WithInlineParsers(util.Prioritized(skipInlines{ast.NewText()}, 100)))
	root := blocks.Parse(text.NewReader(source))
	return document{
		source:       source,
		root:         root,
		listsCommits: bytes.Contains(source, []byte("(#")) && squashSubject.Match(source),
		isFlattened:  containers > maxContainers,
	}
}

// dedent removes the margin of a text that was pasted with every line indented.
func dedent(markdown string) string {
	margin := -1
	for line := range strings.Lines(markdown) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if strings.TrimSpace(line) != "" && (margin < 0 || indent < margin) {
			margin = indent
		}
		if margin == 0 {
			break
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

// counted counts the blocks that it opens.
type counted struct {
	parser.BlockParser
	opened *int
}

func (c counted) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	node, state := c.BlockParser.Open(parent, reader, pc)
	if node != nil {
		*c.opened++
	}
	return node, state
}

// limited opens no list or quote past maxNesting, and has none open past maxContainers.
type limited struct{ counted }

func (l limited) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxNesting || *l.opened > maxContainers {
		return nil, parser.NoChildren
	}
	return l.counted.Open(parent, reader, pc)
}

func (l limited) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	if *l.opened > maxContainers {
		return parser.Close
	}
	return l.counted.Continue(node, reader, pc)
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

// skipInlines passes over the text of each block, for which goldmark would otherwise make a node on every line.
type skipInlines struct {
	// placeholder is what a parser must return. It moves from block to block.
	placeholder ast.Node
}

// Trigger has all that a block can start with: the space stands for any character that is not punctuation.
func (skipInlines) Trigger() []byte { return []byte(" !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~") }

func (s skipInlines) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	for line, _ := block.PeekLine(); line != nil; line, _ = block.PeekLine() {
		block.AdvanceLine()
	}
	return s.placeholder
}
