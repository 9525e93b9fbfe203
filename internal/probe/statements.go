package probe

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/syntax"
)

const (
	// controlWords start a statement whose block is no function's body.
	controlWords = "if elif else for while do switch select match case default try catch except finally with"
	// markerWords only say where a block belongs.
	markerWords = "else try finally do default"
)

// A statement is a simple one, or the heading of a branch or a loop.
type statement struct {
	surroundings
	start syntax.Node
	// nodes are its own, and body those of its block.
	nodes syntax.Item
	body  []syntax.Item
	// expressions are its nodes and the elements of its lists, apart from those that nobody would test.
	expressions []syntax.Item
	lines       []int
}

// surroundings say what the code around a statement makes of it.
type surroundings struct {
	// function names the definitions that it is in, such as "Cart.total".
	function string
	// functionLine is where the innermost one starts.
	functionLine int
	// runs is unset among declarations, such as a class's fields.
	runs         bool
	handlesError bool
	// isIncidental is set where nobody would test a detail, as in a call that logs.
	isIncidental bool
	// sorts is set in a function that compares two items, where equal ones may come in any order.
	sorts bool
	// isResult is set for the expression that is a short function's whole body. isNamed is set if it has a name.
	isResult, isNamed bool
}

type walker struct {
	*lang.Probing
	found []*statement
}

// outline is an item's tokens outside any brackets, with each opening bracket.
func outline(item syntax.Item) string {
	texts := make([]string, len(item))
	for i, n := range item {
		texts[i] = n.Text
	}
	return strings.Join(texts, " ")
}

func isBlock(n syntax.Node) bool { return n.Kind == syntax.Block }

func (w *walker) statements(items []syntax.Item, around surroundings) {
	for i, item := range items {
		isLabel := len(item) == 2 && item.Last().Is(":")
		isDirective := len(item) == 1 && item[0].Kind == syntax.String
		isDecorator := item[0].Is("@") && !slices.ContainsFunc(item, isBlock)
		switch {
		case isLabel, isDirective, isDecorator, w.Declaration.MatchString(outline(item)):
		case startsBranch(item):
			w.branches(item, around)
		default:
			own := around
			own.isIncidental = around.isIncidental || (around.function != "" && w.isOnlyLogged(item, items[i+1:]))
			w.simple(item, nil, own)
		}
	}
}

func startsBranch(item syntax.Item) bool {
	if item[0].Is("async") && len(item) > 1 {
		item = item[1:]
	}
	hasBlock := slices.ContainsFunc(item, isBlock)
	return item[0].Is(controlWords) && (hasBlock || item[0].Is("if else case default")) && !item.At(1).Is("= .")
}

var errorCondition = regexp.MustCompile(`(?i)\w*err(or)? != nil( \{)?$`)

// branches reads each heading of a statement, such as "if a" and "else if b", and the block after it.
func (w *walker) branches(item syntax.Item, around surroundings) {
	for len(item) > 0 {
		end := slices.IndexFunc(item, isBlock)
		if end < 0 {
			end = len(item)
		}
		heading := item[:end]
		body := item.At(end).Items
		item = item[min(end+1, len(item)):]

		inside := around
		catches := heading.At(0).Is("catch except")
		inside.handlesError = around.handlesError || catches || errorCondition.MatchString(outline(heading))
		if colon := heading.Index(":"); heading.At(0).Is("case") && colon >= 0 {
			heading = heading[colon:]
		}
		for heading.At(0).Is(markerWords + " :") {
			heading = heading[1:]
		}
		// In some languages the brace after a case's colon was taken for the start of a value.
		if len(heading) == 1 && heading[0].Text == "{" {
			body = asStatements(heading[0])
		} else if len(heading) == 1 && heading[0].Is("switch") {
			w.conditions(heading[0], body, around)
		} else if len(heading) > 0 && !catches && !w.onlyDeclares(heading) {
			w.simple(heading, body, around)
		}
		w.statements(body, inside)
	}
}

// conditions reads the cases of a switch that has no value. Coverage knows them only as parts of that switch.
func (w *walker) conditions(start syntax.Node, body []syntax.Item, around surroundings) {
	for _, item := range body {
		if colon := item.Index(":"); item[0].Is("case") && colon > 1 {
			s := &statement{surroundings: around, start: start, nodes: item[:colon]}
			w.expression(s, s.nodes, around)
			if len(s.lines) > 0 {
				w.found = append(w.found, s)
			}
		}
	}
}

func (w *walker) onlyDeclares(heading syntax.Item) bool {
	isBare := len(heading) == 1 && heading[0].Is(controlWords)
	return isBare || (!heading[0].Is(controlWords+" async") && w.Declaration.MatchString(outline(heading)))
}

// asStatements cuts the elements of a list at the semicolons, and where a line starts with a word after a whole value.
func asStatements(list syntax.Node) (items []syntax.Item) {
	for _, element := range list.Items {
		var item syntax.Item
		for _, n := range element {
			startsLine := n.Line > item.Last().EndLine && n.Kind == syntax.Word && item.Last().Kind != syntax.Symbol
			if len(item) > 0 && (n.Is(";") || startsLine) {
				items = append(items, item)
				item = nil
			}
			if !n.Is(";") {
				item = append(item, n)
			}
		}
		if len(item) > 0 {
			items = append(items, item)
		}
	}
	return items
}

func (w *walker) simple(item syntax.Item, body []syntax.Item, around surroundings) {
	s := &statement{surroundings: around, start: item[0], nodes: item, body: body}
	s.handlesError = s.handlesError || item[0].Is("throw raise panic")
	s.isIncidental = s.isIncidental || w.isIncidentalStatement(item) || (len(body) > 0 && w.allIncidental(body))
	if item[0].Is("return") || around.isResult {
		s.lines = []int{item[0].Line} // even if only a function or an empty list follows
	}
	w.expression(s, item, s.surroundings)
	if around.runs && len(s.lines) > 0 {
		w.found = append(w.found, s)
	}
}

// expression adds an item to a statement. A function in it has statements of its own, and its heading does not run.
func (w *walker) expression(s *statement, item syntax.Item, around surroundings) {
	if at := slices.IndexFunc(item, func(n syntax.Node) bool { return isBlock(n) || n.Is("=>") }); at >= 0 {
		w.function(item[:at], item[at:], around)
		return
	}
	around.isIncidental = around.isIncidental || setsIncidentalValue(item)
	if !around.isIncidental {
		s.expressions = append(s.expressions, item)
	}
	for i, n := range item {
		if n.Kind != syntax.Symbol && n.Kind != syntax.List && !slices.Contains(s.lines, n.Line) {
			s.lines = append(s.lines, n.Line)
		}
		inside := around
		if n.IsCall() {
			name := callee(item[:i])
			inside.isIncidental = around.isIncidental || w.isIncidentalCall(name)
			inside.sorts = around.sorts || comparesItems.MatchString(name)
		}
		for _, element := range n.Items {
			w.expression(s, element, inside)
		}
	}
}

// function reads a definition, whose body starts with a block or an arrow.
func (w *walker) function(heading, body syntax.Item, around surroundings) {
	isType := heading.Last().Is("struct interface")
	hasFields := heading.Index("class") >= 0 && !heading.Last().Is(":")
	inside := surroundings{runs: !hasFields, handlesError: around.handlesError}
	inside.function = strings.Trim(around.function+"."+definedName(heading), ".")
	inside.functionLine = heading.At(0).Line
	inside.sorts = around.sorts || comparesItems.MatchString(outline(heading))
	switch {
	case isType:
	case isBlock(body[0]):
		w.statements(body[0].Items, inside)
	case isBlock(body.At(1)):
		w.statements(body[1].Items, inside)
	case len(body) > 1 && around.runs && !isTypeOfFunction(heading):
		inside.isResult = true
		inside.isNamed = heading.Index("=") >= 0
		inside.isIncidental = around.isIncidental
		w.simple(body[1:], nil, inside)
	}
}

// definedName is empty for a function that has none.
func definedName(heading syntax.Item) string {
	for i, n := range heading {
		next := heading.At(i + 1)
		isNamed := heading.At(i-1).Is("class function") || next.Kind == syntax.List || next.Is("= := : <")
		if n.Kind == syntax.Word && isNamed && !n.Is("func function async return") {
			return n.Text
		}
	}
	return ""
}

// isTypeOfFunction spots `let done: () => void` and `x as () => void`. An object's `done: () => x` looks the same.
func isTypeOfFunction(heading syntax.Item) bool {
	isDeclared := heading.At(0).Is("let const var") && heading.Index("=") < 0
	return isDeclared || heading.Index("as") >= 0
}

// callee is the name with dots that an item ends in, such as "self.log.info".
func callee(item syntax.Item) string {
	name := ""
	for i := len(item) - 1; i >= 0 && item[i].Kind == syntax.Word; i -= 2 {
		name = item[i].Text + name
		if !item.At(i - 1).Is(".") {
			break
		}
		name = "." + name
	}
	return name
}
