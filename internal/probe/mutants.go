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
			case canSwap && isWorthSwapping(s, item, i):
				mutants = append(mutants, m.replace(swap.kind, item[i:i+1], swap.text))
			case n.Kind == syntax.Number:
				value, _ := strconv.Atoi(n.Text) // only a plain whole number reads back the same
				if strconv.Itoa(value) == n.Text && isWorthRaising(item, i, value) {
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
