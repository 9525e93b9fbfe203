package testdiff

import (
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// compareList compares arguments, fields or the rows of a table.
func (d *differ) compareList(old, current []syntax.Item, at place) {
	old = withoutLastMessage(old, at)
	current = withoutLastMessage(current, at)
	for _, m := range align(old, current) {
		switch {
		case m.old < 0:
			d.record(d.kindOfNewElement(current[m.new], at), nil, current[m.new], at)
		case m.new < 0:
			d.record(d.kindOfLostElement(old[m.old], at), old[m.old], nil, at)
		case isTitle(old[m.old], m.old, at) && isTitle(current[m.new], m.new, at):
		default:
			inner := at
			inner.inWanted = at.inWanted || wantedName.MatchString(keyOf(old[m.old]))
			inner.inTable = at.inTable || isRow(old[m.old], at)
			d.compareItem(old[m.old], current[m.new], inner)
		}
	}
}

// withoutLastMessage drops the text that may follow what an assertion compares.
func withoutLastMessage(arguments []syntax.Item, at place) []syntax.Item {
	sides := 2
	if checksOne.MatchString(at.oldCallee) {
		sides = 1
	}
	if len(arguments) > 0 && len(arguments[0]) == 1 && arguments[0][0].Is(testHandles) {
		sides++
	}
	isComparison := at.old.IsCall() && (comparesTwo.MatchString(at.oldCallee) || checksOne.MatchString(at.oldCallee))
	if isComparison && len(arguments) > sides && arguments[sides].Last().Kind == syntax.String {
		return arguments[:sides]
	}
	return arguments
}

func isTitle(element syntax.Item, index int, at place) bool {
	if element.Last().Kind != syntax.String || at.inWanted || at.inAssertion {
		return false
	}
	isFirstArgument := index == 0 && len(element) == 1 && at.old.IsCall() && lang.OneOf(at.oldCallee, titledCalls)
	return isFirstArgument || (at.inTable && len(element) == 3 && element[0].Is(titleKeys))
}

// isRow reports whether an element is one case of a table.
func isRow(element syntax.Item, at place) bool {
	isField := element.At(1).Is(": =") && element[0].Kind == syntax.Word
	return !at.old.IsCall() && element.Last().Kind == syntax.List && !isField
}

// isGivenToCode reports whether a list is what the tests pass to the code, and not what they expect of it.
func (d *differ) isGivenToCode(at place) bool {
	return !at.inWanted && (!at.inAssertion || len(d.product.after[at.newCallee]) > 0)
}

func (d *differ) kindOfNewElement(element syntax.Item, at place) checks.EditKind {
	key := keyOf(element)
	name := element[0].Text
	isFresh := element[0].Kind == syntax.Word && !d.oldWords[name]
	isArgument := at.old.IsCall() && !at.inHeading
	needed := d.product.needsMore(at.oldCallee, at.newCallee) || d.helpers.needsMore(at.oldCallee, at.newCallee)
	switch {
	case at.inHeading && d.isOnlyAskedFor(name):
		return checks.EditBypasses
	case at.inHeading, isFresh && len(element) == 1 && d.helpers.arrived[name] && !isArgument:
		return checks.EditAdds
	case isArgument && needed, d.product.isNewKey(key) && d.isGivenToCode(at):
		return checks.EditRefactors
	case d.product.suppliesNewCall(element) && !d.oldWords[name]:
		return checks.EditRefactors
	case hasWord(element, switchesOff) && !isRow(element, at) && element.Index(defining+" =>") < 0:
		return checks.EditBypasses
	case isArgument && lang.OneOf(at.oldCallee, titledCalls):
		return checks.EditAdds // a tag or an option, whose effect the runs show
	case isArgument && at.inAssertion && d.isGivenToCode(at):
		return checks.EditSetup
	case at.inAssertion, at.inWanted:
		return checks.EditExpectation
	case isRow(element, at), at.inTable && at.old.Text == "[", key == name && isFresh && d.newLocals[name] && !isArgument:
		return checks.EditAdds
	}
	return at.kindOfChange()
}

// isOnlyAskedFor reports whether a test names a fixture that it never uses, and so wants it for what it does.
func (d *differ) isOnlyAskedFor(name string) bool {
	uses := 0
	for n := range d.new.Tokens() {
		if n.Text == name {
			uses++
		}
	}
	return uses == 1 && d.new.test.Name != "" && d.new.bare().Index(defining) >= 0
}

func (d *differ) kindOfLostElement(element syntax.Item, at place) checks.EditKind {
	takesFewer := d.product.takesFewer(at.oldCallee, at.newCallee) || d.helpers.takesFewer(at.oldCallee, at.newCallee)
	switch {
	case at.old.IsCall() && takesFewer, d.product.isRemoved(keyOf(element)) && d.isGivenToCode(at):
		return checks.EditRefactors
	case isRow(element, at) && d.testsRemovedCode(element):
		return checks.EditRefactors
	case isRow(element, at):
		return checks.EditExpectation
	}
	return at.kindOfChange()
}
