package compare

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// compareTests lists the tests that are not as on the base. One that has only moved is the same.
func (c *comparer) compareTests() {
	for _, file := range c.Side.Files {
		if file.Role == checks.SideTests {
			c.compareTestFile(file)
		}
	}
	for _, test := range c.Side.Tests {
		switch test.How {
		case checks.WasMoved:
		case checks.WasRemoved:
			c.noteRemoved(test)
		case checks.WasReplaced:
			c.note(test.Path, test.Title, checks.WasAdded)
			c.note(test.OldPath, test.OldTitle, checks.WasReplaced)
		default:
			c.note(test.Path, test.Title, test.How)
		}
		c.MayRepeat = c.MayRepeat || (test.MayRepeat && test.How != checks.WasMoved && test.How != checks.WasRenamed)
		c.MayLoseCases = c.MayLoseCases || test.Shorter
	}
}

// compareTestFile notes what holds for all the tests of a file.
func (c *comparer) compareTestFile(file checks.SideFile) {
	before := c.Before.Read(".", file.Path)
	after := c.After.Read(".", file.Path)
	old := testrun.Declared(file.Path, before)
	// A file of bare assertions, or in a language that is not known, may hold any number of tests.
	declaresNone := len(old) == 0 && len(testrun.Declared(file.Path, after)) == 0
	if file.Unread || (declaresNone && ecosystem.IsTestFile(file.Path)) {
		c.Unread = append(c.Unread, file.Path)
	}
	if setsApart.Match(after) && !setsApart.Match(before) {
		for _, test := range old {
			c.note(file.Path, test.Name, checks.WasSkipped)
		}
	}
}

// noteRemoved allows for a new table, which can take the place of any number of tests.
func (c *comparer) noteRemoved(removed checks.SourceTest) {
	isNewTable := func(test checks.SourceTest) bool {
		isNew := test.How == checks.WasAdded || test.How == checks.WasReplaced
		return isNew && test.MayRepeat && test.Path == removed.OldPath
	}
	how := checks.WasRemoved
	if slices.ContainsFunc(c.Side.Tests, isNewTable) {
		how = checks.WasReplaced
	}
	c.note(removed.OldPath, removed.OldTitle, how)
}

func (c *comparer) note(file, name string, how checks.How) {
	difference := checks.Difference{Path: file, Name: name, How: how}
	if how != checks.WasSkipped || !slices.Contains(c.Tests, difference) {
		c.Tests = append(c.Tests, difference)
	}
}
