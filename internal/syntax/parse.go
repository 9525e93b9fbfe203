package syntax

import (
	"math"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// maxDepth bounds the nesting. Deeper brackets are read as plain symbols.
const maxDepth = 60

const (
	// A statement goes on after a line that ends in one of these, or before a line that starts with one of those.
	endsUnfinished  = ". , = := + - * / % && || == != === !== => | &"
	startsContinued = ". && || + ? : { else catch finally throws extends implements"
	// beforeValue are the tokens after which a brace starts a value, and not a block.
	beforeValue = "= := : ? && || == ... return yield in of import export default const let var type"
	// headings start a statement whose block may follow on the same line, after a colon.
	headings = "def async class if elif else for while with try except finally"
)

type parser struct {
	tokens   []token
	indented bool
	depth    int
}

// Parse returns a file's statements. A decorator or an attribute is a statement of its own.
func Parse(source []byte, code lang.Code) []Item {
	p := parser{tokens: tokenize(string(source), code), indented: code.Indented}
	var items []Item
	for len(p.tokens) > 0 {
		items = append(items, p.statements(0)...)
		p.take() // a bracket that nothing opened
	}
	return items
}

func (p *parser) peek() token {
	if len(p.tokens) == 0 {
		return token{}
	}
	return p.tokens[0]
}

func (p *parser) take() token {
	next := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return next
}

func (p *parser) atClose() bool { return len(p.tokens) == 0 || nesting(p.peek().Node) < 0 }

// statements reads up to a closing bracket, or to a line with less indentation.
func (p *parser) statements(indent int) (items []Item) {
	for !p.atClose() {
		first := p.peek()
		if p.indented && first.startsLine && first.indent < indent {
			break
		}
		item := p.statement()
		if p.indented && len(item) > 0 {
			item = p.withIndentedBlock(item, first.indent)
		}
		onlyEndsBlock := len(item) == 1 && item[0].Is("end")
		if len(item) > 0 && !onlyEndsBlock {
			items = append(items, item)
		}
	}
	return items
}

func (p *parser) statement() (item Item) {
	for !p.atClose() {
		next := p.peek()
		switch {
		case next.Is(";") && (p.indented || !item.At(0).Is("if for switch") || item.At(1).IsCall()):
			p.take()
			return item
		case len(item) > 0 && next.startsLine && !p.continues(item, next):
			return item
		case p.indented && next.Is(":") && item.At(0).Is(headings):
			return append(item, p.take().Node)
		}
		item = p.appendNode(item)
	}
	return item
}

func (p *parser) continues(item Item, next token) bool {
	if p.indented {
		return item.Last().Is(". , && ||") || next.Is(".")
	}
	return item.Last().Is(endsUnfinished) || next.Is(startsContinued)
}

// withIndentedBlock adds the rest of the line after a colon, and the lines that are further in.
func (p *parser) withIndentedBlock(item Item, indent int) Item {
	if p.depth == maxDepth {
		return item
	}
	p.depth++
	defer func() { p.depth-- }()
	var items []Item
	if item.Last().Is(":") || p.peek().startsLine {
		items = p.statements(indent + 1)
	}
	if len(items) == 0 {
		return item
	}
	first := items[0][0]
	last := items[len(items)-1].Last()
	return append(item, Node{
		Kind: Block, Text: "{", Items: items, Start: first.Start, End: last.End, Line: first.Line, EndLine: last.EndLine,
	})
}

// appendNode reads one token, or brackets with all that they hold.
func (p *parser) appendNode(item Item) Item {
	open := p.take()
	n := open.Node
	if nesting(n) <= 0 || p.depth == maxDepth {
		return append(item, n)
	}
	p.depth++
	defer func() { p.depth-- }()
	wrapsLines := n.Text == "(" && open.afterSpace && p.peek().startsLine
	hasComma := false
	if p.opensBlock(item, open) {
		n.Kind = Block
		n.Items = p.statements(0)
	} else {
		n.Kind = List
		n.Items, hasComma = p.elements()
	}
	closing := p.take()
	if closing.Text == "" { // the file has ended
		closing.End = math.MaxInt
	}
	n.End = closing.End
	n.EndLine = max(closing.EndLine, n.Line)
	// A formatter puts a long expression in parentheses only to break it into lines.
	if wrapsLines && !hasComma && len(n.Items) == 1 && item.Last().Is("= == assert return , in") {
		return append(item, n.Items[0]...)
	}
	return append(item, n)
}

func (p *parser) opensBlock(before Item, open token) bool {
	last := before.Last()
	if len(before) == 1 && last.Is("var const") && open.Text == "(" {
		return true // a group of declarations
	}
	if p.indented || open.Text != "{" || len(before) == 0 || last.Is(beforeValue) {
		return false
	}
	return open.afterSpace || last.IsCall() || last.Is("=> else try")
}

func (p *parser) elements() (items []Item, hasComma bool) {
	var item Item
	end := func() {
		if len(item) > 0 {
			items = append(items, item)
		}
		item = nil
	}
	for !p.atClose() {
		if p.peek().Is(",") {
			p.take()
			hasComma = true
			end()
		} else {
			item = p.appendNode(item)
		}
	}
	end()
	return items, hasComma
}
