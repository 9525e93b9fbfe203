package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// A Kind is a sort of fault. Of those that fit a line, the first is taken.
type Kind int

// The kinds.
const (
	Boundary Kind = iota
	Operator
	Negation
	DroppedCall
	Constant
	// WrongResult shows a function whose result no test looks at, such as a stub.
	WrongResult
)

// A Mutant is one small fault.
type Mutant struct {
	Kind Kind
	Line int
	// Point is the start of its statement.
	Point lang.Point
	// Old and New are as a reader sees them. New is empty for a dropped call.
	Old, New string

	start, end int
	text       string
}

// Apply returns a file with some faults in it. Of two that overlap, it takes the later.
func Apply(content []byte, mutants ...Mutant) []byte {
	lastFirst := func(a, b Mutant) int { return b.start - a.start }
	untouched := len(content)
	for _, m := range slices.SortedFunc(slices.Values(mutants), lastFirst) {
		if m.end <= untouched {
			content = slices.Concat(content[:m.start], []byte(m.text), content[m.end:])
			untouched = m.start
		}
	}
	return content
}

// swaps says what an operator or a word becomes.
var swaps = map[string]struct {
	kind Kind
	text string
}{
	"<": {Boundary, "<="}, "<=": {Boundary, "<"}, ">": {Boundary, ">="}, ">=": {Boundary, ">"},

	"+": {Operator, "-"}, "-": {Operator, "+"}, "*": {Operator, "/"}, "/": {Operator, "*"},
	"+=": {Operator, "-="}, "-=": {Operator, "+="}, "*=": {Operator, "/="}, "/=": {Operator, "*="},
	"&&": {Operator, "||"}, "||": {Operator, "&&"}, "and": {Operator, "or"}, "or": {Operator, "and"},

	"==": {Negation, "!="}, "!=": {Negation, "=="}, "===": {Negation, "!=="}, "!==": {Negation, "==="},

	"true": {Constant, "false"}, "false": {Constant, "true"}, "True": {Constant, "False"}, "False": {Constant, "True"},
}

type mutator struct {
	*lang.Probing
	content []byte
}

func (m mutator) mutantsOf(s *statement) (mutants []Mutant) {
	if s.isIncidental || s.handlesError || errorCondition.MatchString(outline(s.nodes)) {
		return nil
	}
	for _, item := range s.expressions {
		for i, n := range item {
			swap, canSwap := swaps[n.Text]
			switch {
			case canSwap && m.isWorthSwapping(s, item, i):
				mutants = append(mutants, m.replace(swap.kind, item[i:i+1], swap.text))
			case n.Kind == syntax.Number:
				if value, err := strconv.Atoi(n.Text); err == nil && strconv.Itoa(value) == n.Text {
					mutants = append(mutants, m.replace(Constant, item[i:i+1], strconv.Itoa(value+1)))
				}
			}
		}
	}
	if condition := conditionOf(s.nodes); len(condition) > 0 && len(s.expressions) > 0 {
		mutants = append(mutants, m.negate(condition))
	}
	call := s.nodes
	if call[0].Is("await") {
		call = call[1:]
	}
	if isCall(call) && !s.isResult && !call.Has(isArrow) && s.nodes.Last().End <= len(m.content) {
		dropped := m.replace(DroppedCall, s.nodes, fmt.Sprintf(m.Dropped, m.text(s.nodes)))
		dropped.New = ""
		mutants = append(mutants, dropped)
	}
	if result := resultOf(s); len(result) > 0 && (m.ReturnsAnything || (len(result) == 1 && isString(result[0]))) {
		mutants = append(mutants, m.replace(WrongResult, result, wrongResult))
	}
	return slices.DeleteFunc(mutants, func(mutant Mutant) bool { return mutant.Old == mutant.New })
}

const wrongResult = `"wrong"`

// resultOf is the value that a statement returns. A short function with no name may return one only by the way.
func resultOf(s *statement) syntax.Item {
	result := s.nodes
	switch {
	case result[0].Is("return"):
		result = result[1:]
	case !s.isResult || !s.isNamed:
		return nil
	}
	isLong := result.Last().EndLine > result.At(0).Line || result.Has(isArrow)
	if len(s.expressions) == 0 || isLong || result.At(0).Is("this self undefined") {
		return nil
	}
	return result
}

func isArrow(n syntax.Node) bool { return n.Is("=> func function") }

func (m mutator) text(nodes syntax.Item) string {
	return string(m.content[nodes[0].Start:min(nodes.Last().End, len(m.content))])
}

func (m mutator) replace(kind Kind, nodes syntax.Item, text string) Mutant {
	old := m.text(nodes)
	return Mutant{
		Kind: kind, Line: nodes[0].Line, Old: lang.OneLine(old), New: lang.OneLine(text),
		start: nodes[0].Start, end: nodes[0].Start + len(old), text: text,
	}
}

// conditionOf is empty unless the nodes are the heading of an if.
func conditionOf(nodes syntax.Item) syntax.Item {
	if !nodes[0].Is("if elif") || len(nodes) < 2 {
		return nil
	}
	if nodes[1].IsCall() && len(nodes[1].Items) == 1 && !nodes.Last().Is(":") && nodes.At(2).Kind != syntax.Symbol {
		return nodes[1].Items[0]
	}
	condition := nodes[max(1, nodes.Index(";")+1):]
	if condition.Last().Is(":") {
		condition = condition[:len(condition)-1]
	}
	return condition
}

func (m mutator) negate(condition syntax.Item) Mutant {
	if condition[0].Is("! not") && len(condition) > 1 && condition.Index("&& || and or") < 0 {
		return m.replace(Negation, condition, m.text(condition[1:]))
	}
	return m.replace(Negation, condition, fmt.Sprintf(m.Negated, m.text(condition)))
}

// isWorthSwapping leaves out a symbol that is no operator, and a swap that is likely to change nothing.
func (m mutator) isWorthSwapping(s *statement, item syntax.Item, i int) bool {
	n := item[i]
	kind := swaps[n.Text].kind
	if kind == Constant {
		// A flag's first value is often overwritten before it is read.
		isFirstValue := i == len(item)-1 && (item[0].Is("let var") || item.At(i-1).Is(":="))
		return !item[0].Is("while") && !item.At(i-1).Is(".") && !isFirstValue
	}
	if !isBinary(item, i) {
		return false
	}
	left, right := operands(item, i)
	switch {
	case kind == Boundary:
		return !s.sorts && !testsForEmpty(left, n, right) && !picksOperand(s, item, left, right)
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

// testsForEmpty spots "len(a) > 0". Without such a guard the code mostly does the same, for nothing.
func testsForEmpty(left syntax.Item, operator syntax.Node, right syntax.Item) bool {
	isSize := left.At(0).Is("len") || left.Last().Is("length size")
	return isSize && operator.Is(">") && len(right) == 1 && right[0].Text == "0"
}

// picksOperand spots "if a > b { a = b }" and "a > b ? a : b", where it makes no difference which of two equals is taken.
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

// Order puts first the mutants to try first. It takes turns among the kinds and the files, so that a few show much.
// A statement gets a second mutant only after all others have had one.
func Order(mutants []Mutant) []Mutant {
	type group struct {
		kind Kind
		path string
	}
	turns := map[Mutant]int{}
	inGroup := map[group]int{}
	inStatement := map[lang.Point]int{}
	for _, m := range mutants {
		turns[m] = inStatement[m.Point]*len(mutants) + inGroup[group{m.Kind, m.Point.Path}]
		if m.Kind == WrongResult {
			turns[m]++ // most tests notice it
		}
		inGroup[group{m.Kind, m.Point.Path}]++
		inStatement[m.Point]++
	}
	return slices.SortedStableFunc(slices.Values(mutants), func(a, b Mutant) int {
		return cmp.Or(turns[a]-turns[b], int(a.Kind-b.Kind))
	})
}
