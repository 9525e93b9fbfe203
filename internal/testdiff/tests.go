package testdiff

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// compareTests follows each declared test by its title, and then by its code.
func (c *comparer) compareTests() {
	var before, after []*unit
	for _, pair := range c.pairs {
		before = append(before, pair.old.tests...)
		after = append(after, pair.new.tests...)
	}
	type key struct {
		pair        *filePair
		title, code string
	}
	for _, keyOf := range []func(*unit) key{
		func(u *unit) key { return key{u.file.pair, u.test.Name, u.String()} },
		func(u *unit) key { return key{nil, u.test.Name, u.String()} },
		func(u *unit) key { return key{u.file.pair, u.test.Name, ""} },
		func(u *unit) key { return key{nil, u.test.Name, ""} },
		func(u *unit) key { return key{nil, "", u.String()} },
		func(u *unit) key { return key{nil, "", c.withoutRenamed(u.Item)} },
	} {
		matchBy(before, after, keyOf)
	}
	known := slices.DeleteFunc(slices.Clone(before), isUnmatched)
	const leastLikeness = 0.7
	matchByLikeness(before, after, func(old, current *unit) float64 {
		const always, never = 0, 2
		switch {
		case c.differInOneValue(old.Item, current.Item):
			return always
		case c.testsRemovedCode(old.Item):
			return never // a new test that looks the same is about other code
		}
		return leastLikeness
	})
	for _, old := range before {
		if old.match == nil {
			c.noteRemoved(old)
			continue
		}
		c.compareUnits(old, old.match)
		c.noteMatched(old, slices.Contains(known, old))
	}
	for _, current := range after {
		if current.match == nil {
			c.noteAdded(current)
		}
	}
}

func isUnmatched(u *unit) bool { return u.match == nil }

// matchBy matches, in their order, the units that are left and have the same key.
func matchBy[K comparable](before, after []*unit, keyOf func(*unit) K) {
	waiting := map[K][]*unit{}
	for _, current := range after {
		if current.match == nil {
			key := keyOf(current)
			waiting[key] = append(waiting[key], current)
		}
	}
	for _, old := range before {
		if old.match != nil {
			continue
		}
		if key := keyOf(old); len(waiting[key]) > 0 {
			old.match = waiting[key][0]
			old.match.match = old
			waiting[key] = waiting[key][1:]
		}
	}
}

// matchByLikeness matches each unit that is left with the one that is most like it, if that is enough.
func matchByLikeness(before, after []*unit, least func(old, current *unit) float64) {
	before = slices.DeleteFunc(slices.Clone(before), func(u *unit) bool { return u.match != nil })
	after = slices.DeleteFunc(slices.Clone(after), func(u *unit) bool { return u.match != nil })
	if len(before)*len(after) > maxCompared {
		return
	}
	bags := map[*unit]bag{}
	for _, u := range slices.Concat(before, after) {
		bags[u] = bagOf(u.Item)
	}
	for _, old := range before {
		best := 0.0
		for _, current := range after {
			score := bags[old].likeness(bags[current])
			if current.match == nil && score > best && score >= least(old, current) {
				old.match = current
				best = score
			}
		}
		if old.match != nil {
			old.match.match = old
		}
	}
}

// differInOneValue reports whether two tests are the same, apart from one literal and the names
// which the code has lost or gained. That is how a bent test looks after a rename.
func (c *comparer) differInOneValue(old, current syntax.Item) bool {
	before := slices.Collect(old.Tokens())
	after := slices.Collect(current.Tokens())
	if len(before) != len(after) {
		return false
	}
	values := 0
	for i, n := range before {
		switch {
		case n.Text == after[i].Text, c.product.isRename(n.Text, after[i].Text):
		case isLiteral(n):
			values++
		default:
			return false
		}
	}
	return values == 1
}

// withoutRenamed is the same for two items that differ only in names which the code has lost or gained.
func (c *comparer) withoutRenamed(item syntax.Item) string {
	return word.ReplaceAllStringFunc(item.String(), func(name string) string {
		if c.product.gone[name] || c.product.arrived[name] {
			return "_"
		}
		return name
	})
}

func (c *comparer) noteAdded(u *unit) {
	c.Tests = append(c.Tests, checks.SourceTest{
		Path: u.file.path, Title: u.test.Name, How: checks.WasAdded, MayRepeat: u.test.MayRepeat,
	})
	if c.patchesOldCode(u) || u.bare().Index("only") >= 0 {
		c.add(newEdit(checks.EditBypasses, u.file.pair.old, u.file, nil, u.Item))
	}
	for _, other := range u.file.tests {
		if other.match != nil && u.takesPlaceOf(other) {
			edit := newEdit(checks.EditBypasses, other.match.file, u.file, other.match.Item, u.Item)
			edit.Test = other.match.test.Name
			c.add(edit)
		}
	}
}

// takesPlaceOf reports whether a new test will run under an old one's name: it is a second function
// of that name, or stands where the old one stood.
func (u *unit) takesPlaceOf(other *unit) bool {
	if other.test.Name != u.test.Name {
		return false
	}
	if other.group == u.group {
		return u.bare().Index(defining) >= 0 && u.bare().Index("=>") < 0
	}
	return other.match.group == u.group
}

func (c *comparer) noteRemoved(u *unit) {
	test := checks.SourceTest{OldPath: u.file.path, OldTitle: u.test.Name, How: checks.WasRemoved}
	test.WithCode = c.wentWithCode(u)
	c.Tests = append(c.Tests, test)
	edit := newEdit(checks.EditExpectation, u.file, u.file.pair.new, u.Item, nil)
	edit.Test = u.test.Name
	if test.WithCode {
		edit.Kind = checks.EditRefactors
	}
	// It is shown at the test that followed it.
	for _, next := range u.file.tests[slices.Index(u.file.tests, u):] {
		if next.match != nil && next.match.file == u.file.pair.new {
			edit.Line = next.match.Item[0].Line
			break
		}
	}
	c.Edits = append(c.Edits, edit)
}

// noteMatched is told whether the two are surely the same test, or only alike.
func (c *comparer) noteMatched(old *unit, isSure bool) {
	current := old.match
	test := checks.SourceTest{
		OldPath: old.file.path, OldTitle: old.test.Name, Path: current.file.path, Title: current.test.Name,
		MayRepeat: current.test.MayRepeat, Shorter: old.test.MayRepeat && bagOf(current.Item).size < bagOf(old.Item).size,
	}
	switch {
	case !isSure:
		test.How = checks.WasReplaced
	case current.test.Skipped && !old.test.Skipped:
		test.How = checks.WasSkipped
	case current.String() != old.String():
		test.How = checks.WasChanged
	case test.Title != test.OldTitle:
		test.How = checks.WasRenamed
	case test.Path != test.OldPath:
		test.How = checks.WasMoved
	default:
		return
	}
	c.Tests = append(c.Tests, test)
}
