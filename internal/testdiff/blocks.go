package testdiff

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// compareBlock compares statements, or decorators.
func (d *differ) compareBlock(old, current []syntax.Item, at place) {
	matches := align(old, current)
	// What comes after a test's last old statement cannot change what that statement finds.
	end := len(current)
	isTestBody := at.isBody && d.old.test.Name != "" && at.old.Text != decoratorMark
	for isTestBody && slices.Contains(matches, match{-1, end - 1}) {
		end--
	}
	inner := place{resolves: at.resolves}
	for _, m := range matches {
		switch {
		case m.new < 0:
			near := at
			near.new = nodeNear(current, m.old, at.new)
			d.record(d.kindOfLostStatement(old[m.old]), old[m.old], nil, near)
		case m.old >= 0:
			d.compareStatement(old[m.old], current[m.new], inner)
		case m.new >= end && !d.patchesCode(current[m.new]) && !current[m.new][0].Is("except rescue finally"):
			d.record(checks.EditAdds, nil, current[m.new], at)
		default:
			d.record(d.kindOfNewStatement(current[m.new]), nil, current[m.new], at)
		}
	}
}

// nodeNear is where a removed statement would have stood.
func nodeNear(statements []syntax.Item, index int, block syntax.Node) syntax.Node {
	if len(statements) == 0 {
		return block
	}
	return statements[min(index, len(statements)-1)][0]
}

func (d *differ) kindOfNewStatement(statement syntax.Item) checks.EditKind {
	isFresh := d.definesOnlyNewNames(statement)
	isFunction := isFresh && statement.Index(defining+" =>") >= 0
	switch {
	case isFresh && d.product.suppliesNewCall(statement):
		return checks.EditRefactors
	case setsOuterVariable(statement, d.new) && d.new.test.Name != "":
		return checks.EditBypasses
	case hasWord(statement, replacesCode), d.patchesCode(statement), hasWord(statement, switchesOff) && !isFunction:
		return checks.EditBypasses
	case isFresh, isDecorator(statement), isImport(statement), onlyLogs(statement), asserts(statement):
		return checks.EditAdds
	case statement.Index(titledCalls) >= 0 && holdsAssertion(statement):
		return checks.EditAdds // a subtest
	case statement[0].Is(control) && d.onlyAdds(statement.Last().Items):
		return checks.EditAdds
	case assignmentIn(statement) >= 0 && !statement[0].Is(declaring) && statement.Index(":=") < 0:
		return checks.EditBypasses // it changes a value that the old statements use
	}
	return checks.EditSetup
}

func (d *differ) onlyAdds(statements []syntax.Item) bool {
	doesMore := func(statement syntax.Item) bool { return d.kindOfNewStatement(statement) != checks.EditAdds }
	return len(statements) > 0 && !slices.ContainsFunc(statements, doesMore)
}

// definesOnlyNewNames reports whether a statement makes a variable or a function that the old unit did not know.
func (d *differ) definesOnlyNewNames(statement syntax.Item) bool {
	defined := statement[:1] // a field
	if end := statement.Index("= :="); end > 0 {
		defined = statement[:end]
	} else if at := definedName(statement); at >= 0 {
		defined = statement[at : at+1]
	} else if statement[0].Is(declaring) {
		defined = statement[:min(2, len(statement))]
	}
	found := false
	for n := range defined.Tokens() {
		if n.Kind != syntax.Word || n.Is(declaring+" err _") {
			continue
		}
		isType := n.Start > defined[0].Start && defined.Index(":") > 0
		if (d.oldWords[n.Text] && !isType) || (!d.newLocals[n.Text] && definedName(statement) < 0) {
			return false
		}
		found = true
	}
	return found && defined.Index(".") < 0 && !statement[0].Is(control)
}

func (d *differ) kindOfLostStatement(statement syntax.Item) checks.EditKind {
	checksLostError := statement[0].Is("if") && statement.At(1).Is("err") && !d.newWords["err"]
	switch {
	case d.testsRemovedCode(statement):
		return checks.EditRefactors
	case isOutput(statement):
		return checks.EditExpectation
	case holdsAssertion(statement) && !checksLostError:
		return checks.EditExpectation
	case onlyLogs(statement), isImport(statement), hasWord(statement, switchesOff), holdsAssertion(statement):
		return checks.EditAdds
	}
	// A variable that nothing uses any more made no difference.
	if at := definedName(statement); at >= 0 && !d.newWords[statement[at].Text] && !statement.At(at-1).Is(".") {
		return checks.EditAdds
	}
	return checks.EditSetup
}

// patchesCode reports whether some test code assigns to a name that the changed code defines.
func (c *comparer) patchesCode(item syntax.Item) bool {
	return assignsTo(item, func(name string) bool { return len(c.product.after[name]) > 0 })
}

// patchesOldCode is for a new test, which may well set a variable that is new too, or that has not changed.
func (c *comparer) patchesOldCode(test *unit) bool {
	isOld := func(name string) bool { return c.product.isRewritten(name) && !c.product.arrived[name] }
	setsVariable := func(statement syntax.Item) bool {
		return setsOuterVariable(statement, test) && isOld(statement[0].Text)
	}
	return assignsTo(test.Item, isOld) || slices.ContainsFunc(statementsIn(test.Item), setsVariable)
}

// setsOuterVariable reports whether a statement assigns to a name that its unit does not declare.
// Where indentation makes the blocks, an assignment declares the name.
func setsOuterVariable(statement syntax.Item, u *unit) bool {
	declares := func(other syntax.Item) bool {
		end := other.Index("= :=")
		if end < 0 {
			end = len(other)
		}
		isDeclaration := other.At(end).Is(":=") || other[0].Is(declaring) || (end == 2 && other[1].Kind == syntax.Word)
		return isDeclaration && wordsOf(other[:end])[statement[0].Text]
	}
	return statement.At(1).Is("=") && !statement[0].Is("_") && !u.file.isIndented &&
		!slices.ContainsFunc(statementsIn(u.Item), declares)
}

// assignsTo leaves out what the test code has made itself.
func assignsTo(item syntax.Item, isWanted func(name string) bool) bool {
	locals := localsOf(item)
	for inner := range item.All() {
		end := assignmentIn(inner)
		if end < 2 || locals[inner[0].Text] || inner[0].Is(testHandles+" "+declaring+" "+control) {
			continue
		}
		isTarget := func(n syntax.Node) bool { return isWanted(n.Text) || isWord(n, replacesCode) }
		if inner[0].Kind == syntax.Word && slices.ContainsFunc(inner[:end], isTarget) && inner[:end].Index(", :") < 0 {
			return true
		}
	}
	return false
}
