package compare

import (
	"regexp"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// maxPaired bounds the tests that are compared two by two.
const maxPaired = 300

type declared struct {
	lang.DeclaredTest
	file string
}

// compareTests follows each test by name through the changed files, and then by its code.
func (c *comparer) compareTests() {
	var before, after []declared
	mayHoldTests := func(change checks.Change) bool {
		return (change.Test && ecosystem.OfSource(change.Path) != nil) || testrun.MayHoldOwnTests(change.Path)
	}
	for _, file := range c.readable(mayHoldTests) {
		old := declaredIn(c.Before, file)
		current := declaredIn(c.After, file)
		// A file of bare assertions, or in a language that is not known, may hold any number of tests.
		if len(old)+len(current) == 0 && ecosystem.IsTestFile(file) {
			c.Unread = append(c.Unread, file)
		}
		before = append(before, old...)
		after = append(after, current...)
	}
	sameTest := func(a, b declared) bool { return a.Name == b.Name && a.Body == b.Body }
	sameName := func(a, b declared) bool { return a.Name == b.Name && a.file == b.file }
	moved := func(a, b declared) bool { return a.Name == b.Name }
	renamed := func(a, b declared) bool { return a.Body == b.Body }
	for _, isSame := range []func(a, b declared) bool{sameTest, sameName, moved, renamed} {
		before, after = c.pair(before, after, isSame)
	}
	for _, test := range after {
		c.note(test, checks.WasAdded)
	}
	for _, test := range before {
		// A table can take the place of any number of tests, and an edited copy that of one.
		successor := slices.IndexFunc(after[:min(len(after), maxPaired)], func(next declared) bool {
			return isSimilar(test.Body, next.Body) || (next.MayRepeat && next.file == test.file)
		})
		if successor < 0 {
			c.note(test, checks.WasRemoved)
			continue
		}
		c.note(test, checks.WasReplaced)
		if !after[successor].MayRepeat {
			after = slices.Delete(after, successor, successor+1)
		}
	}
}

func declaredIn(tree *lang.Tree, file string) (all []declared) {
	source := tree.Read(".", file)
	isSetApart := setsApart.Match(source)
	for _, test := range testrun.Declared(file, source) {
		test.Skipped = test.Skipped || isSetApart
		all = append(all, declared{test, file})
	}
	return all
}

// pair notes how the tests that match have changed, and returns the others.
func (c *comparer) pair(before, after []declared, isSame func(a, b declared) bool) (oldRest, newRest []declared) {
	for _, old := range before {
		i := slices.IndexFunc(after, func(current declared) bool { return isSame(old, current) })
		if i < 0 {
			oldRest = append(oldRest, old)
			continue
		}
		switch current := after[i]; {
		case current.Skipped && !old.Skipped:
			c.note(current, checks.WasSkipped)
		case current.Body != old.Body:
			c.note(current, checks.WasChanged)
			c.MayLoseCases = c.MayLoseCases || (old.MayRepeat && len(current.Body) < len(old.Body))
		case current.Name != old.Name:
			c.note(current, checks.WasRenamed)
		}
		after = slices.Delete(after, i, i+1)
	}
	return oldRest, after
}

func (c *comparer) note(test declared, how checks.How) {
	c.Tests = append(c.Tests, checks.Difference{Path: test.file, Name: test.Name, How: how})
	c.MayRepeat = c.MayRepeat || (test.MayRepeat && (how == checks.WasAdded || how == checks.WasChanged))
}

var token = regexp.MustCompile(`\w+`)

// isSimilar reports whether two tests have nearly all their words in common.
func isSimilar(a, b string) bool {
	const leastShare = 0.8
	inA := map[string]bool{}
	for _, word := range token.FindAllString(a, -1) {
		inA[word] = true
	}
	shared := map[string]bool{}
	for _, word := range token.FindAllString(b, -1) {
		if inA[word] {
			shared[word] = true
		}
	}
	return float64(len(shared)) >= leastShare*float64(len(inA))
}
