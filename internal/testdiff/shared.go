package testdiff

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// compareShared compares what stands outside the tests: helpers, tables, hooks and the headings of groups.
func (c *comparer) compareShared() {
	var before, after []*unit
	for _, pair := range c.pairs {
		before = append(before, pair.old.shared...)
		after = append(after, pair.new.shared...)
	}
	type key struct {
		pair *filePair
		text string
		own  *unit
	}
	byName := func(pair *filePair, u *unit) key {
		if u.name() == "" || (pair == nil && isHook(u.Item)) {
			return key{own: u}
		}
		return key{pair: pair, text: u.name()}
	}
	matchBy(before, after, func(u *unit) key { return key{pair: u.file.pair, text: u.String()} })
	matchBy(before, after, func(u *unit) key { return key{text: u.String()} })
	matchBy(before, after, func(u *unit) key { return byName(u.file.pair, u) })
	matchBy(before, after, func(u *unit) key { return byName(nil, u) })
	matchByLikeness(before, after, func(old, current *unit) float64 {
		const leastLikeness, never = 0.6, 2
		isOtherName := old.name() != current.name() && !c.helpers.isRename(old.name(), current.name())
		if old.file.pair != current.file.pair || old.isGroup != current.isGroup || isOtherName {
			return never
		}
		return leastLikeness
	})
	for _, old := range before {
		switch {
		case !old.servesOldTests():
		case old.match != nil && old.isGroup && !old.match.isGroup: // its tests have gone to a file of their own
		case old.match != nil:
			c.compareUnits(old, old.match)
		case !old.isGroup && (old.name() == "" || isHook(old.Item)) && old.file.pair.new.path != "":
			d := c.newDiffer(old, &unit{file: old.file.pair.new})
			d.newWords = old.file.pair.new.words
			c.add(newEdit(d.kindOfLostStatement(old.bare()), old.file, old.file.pair.new, old.Item, nil))
		}
	}
	for _, current := range after {
		if current.match == nil {
			c.add(newEdit(c.kindOfNewUnit(current), current.file.pair.old, current.file, nil, current.Item))
		}
	}
}

// name is what a unit defines. Assigning to another module's member defines nothing.
func (u *unit) name() string {
	item := u.bare()
	at := definedName(item)
	if at < 0 || (item.At(at-1).Is(".") && !item[0].Is("exports module self")) {
		return ""
	}
	return item[at].Text
}

// servesOldTests is false for a unit that came or went with all the tests around it.
func (u *unit) servesOldTests() bool {
	return len(u.scope) == 0 || slices.ContainsFunc(u.scope, func(test *unit) bool { return test.match != nil })
}

func (c *comparer) kindOfNewUnit(u *unit) checks.EditKind {
	item := u.bare()
	runsByItself := isHook(u.Item) || (u.name() == "" && !u.isGroup)
	isInert := len(item) == 1 || onlyLogs(item) || isEntryPoint(item)
	switchesSomethingOff := hasWord(u.Item, replacesCode) || hasWord(u.Item, switchesOff)
	switch {
	case runsByItself && (c.patchesCode(u.Item) || c.assignsToCode(u)):
		return checks.EditBypasses
	case !u.servesOldTests(), isInert:
		return checks.EditAdds
	case (runsByItself || u.isGroup) && switchesSomethingOff, c.hidesOldName(u), c.standsInForCode(u):
		return checks.EditBypasses
	case hasWord(item, definesEquality) && len(c.product.after[implemented(item)]) > 0:
		return checks.EditBypasses
	case runsByItself && !holdsAssertion(item):
		return checks.EditSetup
	case c.product.suppliesNewCall(item) && !c.product.arrived[u.name()]:
		return checks.EditRefactors
	}
	return checks.EditAdds
}

// implemented is the type that an implementation is for.
func implemented(item syntax.Item) string { return item.At(item.Index("for") + 1).Text }

// assignsToCode reports whether a hook sets one of the code's variables, which it sees without an import.
func (c *comparer) assignsToCode(u *unit) bool {
	for inner := range u.All() {
		if inner.At(1).Is("=") && len(c.product.after[inner[0].Text]) > 0 {
			return true
		}
	}
	return false
}

// standsInForCode reports whether a file of the product gives the tests their own version of one of its names.
func (c *comparer) standsInForCode(u *unit) bool {
	isOutermost := len(u.scope) == len(u.file.tests) && hasWord(u.Item[:1], mentionsTest)
	isDefined := slices.ContainsFunc(c.product.after[u.name()], func(d definition) bool { return d.item != nil })
	return c.sideFile(u.file.path).Part && isOutermost && isDefined && !u.isGroup
}

// hidesOldName reports whether a new definition takes the place of one that the old tests get from elsewhere.
func (c *comparer) hidesOldName(u *unit) bool {
	name := u.name()
	isMethod := u.bare().At(1).IsCall() && u.bare()[0].Is(defining)
	if name == "" || u.isGroup || isMethod {
		return false
	}
	isOfCode := slices.ContainsFunc(c.product.after[name], func(d definition) bool { return d.item != nil })
	isFixture := len(u.Item[0].Items) > 0 // a test asks for it with a parameter
	usesName := func(test *unit) bool {
		if test.match == nil || (localsOf(test.match.Item)[name] && !isFixture) {
			return false
		}
		return usesPlainName(test.Item, name) || (isOfCode && usesPlainName(test.match.Item, name))
	}
	return slices.ContainsFunc(c.pairs, func(pair *filePair) bool {
		canSee := pair == u.file.pair || len(u.file.tests) == 0
		return canSee && pair.new.words[name] && slices.ContainsFunc(pair.old.tests, usesName)
	})
}

// usesPlainName leaves out a member of that name.
func usesPlainName(item syntax.Item, name string) bool {
	for inner := range item.All() {
		for i, n := range inner {
			if n.Text == name && !inner.At(i-1).Is(".") {
				return true
			}
		}
	}
	return false
}
