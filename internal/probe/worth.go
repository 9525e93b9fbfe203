package probe

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/syntax"
)

// isWorthSwapping leaves out a symbol that is no operator, and a swap that is likely to change nothing.
func isWorthSwapping(s *statement, item syntax.Item, i int) bool {
	n := item[i]
	kind := swaps[n.Text].kind
	if kind == Constant {
		return !item[0].Is("while") && !setsLocalFlag(s, item)
	}
	if !isBinary(item, i) {
		return false
	}
	left, right := operands(item, i)
	switch {
	case kind == Boundary:
		changesNothing := testsForEmpty(left, n, right) || looksAhead(left, right) || picksOperand(s, item, left, right)
		return !changesNothing && !s.sorts && !addsEllipsis(s)
	case n.Is("&& and"):
		return !onlyGuards(left, right)
	case n.Is("+ += * /"):
		return !slices.ContainsFunc(slices.Concat(left, right), isString)
	}
	return true
}

func isString(n syntax.Node) bool { return n.Kind == syntax.String }

// isBinary tells an operator from a sign, a pointer, an arrow, a tag and the brackets of a generic type.
func isBinary(item syntax.Item, i int) bool {
	before, n, after := item.At(i-1), item[i], item.At(i+1)
	if i == 0 || i == len(item)-1 || before.Kind == syntax.Symbol || before.Is("return yield case in if else and or not") {
		return false
	}
	spaceBefore := before.End < n.Start
	spaceAfter := n.End < after.Start
	if n.Is("< > * /") && !spaceBefore && !spaceAfter {
		isTagOrType := n.Is("< >") && item.Index("<") >= 0 && item.Index(">") >= 0
		isPointer := n.Is("*") && before.Text == "["
		return after.Kind != syntax.Symbol && !isTagOrType && !isPointer
	}
	return spaceBefore == spaceAfter || (n.Kind == syntax.Word || len(n.Text) > 1)
}

// operands are what stands on each side of an operator, up to the next that binds less tightly.
func operands(item syntax.Item, i int) (left, right syntax.Item) {
	const looser = "&& || and or not if elif else while for return = := ? : ;"
	start := i
	for start > 0 && !item[start-1].Is(looser) {
		start--
	}
	end := i + 1
	for end < len(item) && !item[end].Is(looser) {
		end++
	}
	return item[start:i], item[i+1 : end]
}

// setsLocalFlag spots "found = false", whose value is often overwritten or implied before it is read.
func setsLocalFlag(s *statement, item syntax.Item) bool {
	if item[0].Is("let var") {
		item = item[1:]
	}
	isStatement := item.Last().End == s.nodes.Last().End
	return s.function != "" && isStatement && len(item) == 3 && item[1].Is("= :=")
}

// onlyGuards spots a test of a value's type or presence, which is there for the condition after it.
func onlyGuards(left, right syntax.Item) bool {
	isRepeated := len(left) > 0 && len(right) > len(left) && right[:len(left)].String() == left.String()
	return isRepeated || left.At(0).Is("isinstance typeof")
}

// isWorthRaising leaves out what is a matter of taste, as in "id[:8]" and "limit = 1000", and the 0 of "len(a) > 0".
func isWorthRaising(item syntax.Item, i, number int) bool {
	const large = 1000
	shortens := len(item) == 2 && item[0].Is(":") && number > 2
	if i > 1 {
		if left, right := operands(item, i-1); testsForEmpty(left, item[i-1], right) {
			return false
		}
	}
	return !shortens && number < large
}

func isSize(value syntax.Item) bool { return value.At(0).Is("len") || value.Last().Is("length size") }

// testsForEmpty spots "len(a) > 0". Without such a guard the code mostly does the same, for nothing.
func testsForEmpty(left syntax.Item, operator syntax.Node, right syntax.Item) bool {
	return isSize(left) && operator.Is(">") && len(right) == 1 && right[0].Text == "0"
}

// looksAhead spots "i + 2 < text.length". What lies past the end mostly fails the next condition anyway.
func looksAhead(left, right syntax.Item) bool { return left.Index("+") > 0 && isSize(right) }

// addsEllipsis spots a branch that shortens a text for display.
func addsEllipsis(s *statement) bool {
	isEllipsis := func(n syntax.Node) bool { return n.Text == `"..."` || n.Text == `"…"` }
	return slices.ContainsFunc(s.body, func(item syntax.Item) bool { return item.Has(isEllipsis) })
}

// picksOperand spots "if a > b { a = b }" and "a > b ? a : b", where either of two equal values will do.
func picksOperand(s *statement, item, left, right syntax.Item) bool {
	isOperand := func(value syntax.Item) bool {
		if value.At(0).Is("-") && right.String() == "0 " {
			value = value[1:] // zero has no sign
		}
		return len(value) > 0 && (value.String() == left.String() || value.String() == right.String())
	}
	if question := item.Index("?"); question >= 0 {
		colon := item.Index(":")
		return colon > question && isOperand(item[question+1:colon]) && isOperand(item[colon+1:])
	}
	if condition, otherwise := item.Index("if"), item.Index("else"); condition > 0 && otherwise > condition {
		first := item[item[:condition].Index("return =")+1 : condition]
		return isOperand(first) && isOperand(item[otherwise+1:])
	}
	body := s.body
	if len(body) == 0 && s.nodes[0].Is("if") && len(s.nodes) > 2 {
		body = []syntax.Item{s.nodes[2:]}
	}
	if len(body) != 1 {
		return false
	}
	if equals := body[0].Index("="); equals > 0 {
		return isOperand(body[0][:equals]) && isOperand(body[0][equals+1:])
	}
	return body[0][0].Is("return") && isOperand(body[0][1:])
}
