package checks

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/statement"
	"github.com/handoff-gate/handoff/internal/words"
)

func having(differences []Difference, ways ...How) []Difference {
	return filter(differences, func(d Difference) bool { return slices.Contains(ways, d.How) })
}

// contradictedBy words differences, as in "the test `a` was removed". The noun names one of them.
func contradictedBy(noun string, differences []Difference) fact {
	f := contradicted("")
	var clauses []string
	for _, how := range []How{WasRemoved, WasSkipped, WasChanged, WasRenamed, WasAdded} {
		var names []string
		for _, d := range having(differences, how) {
			names = append(names, d.Name)
			f.paths = append(f.paths, d.Path)
		}
		switch len(names) {
		case 0:
		case 1:
			clauses = append(clauses, "the "+noun+" "+listed(names)+" was "+string(how))
		default:
			clauses = append(clauses, listed(names)+" were "+string(how))
		}
	}
	f.found = strings.Join(clauses, ", and ")
	return f
}

// unlessUnread confirms a statement if all the files that it is about were read.
func (d *decision) unlessUnread(found string, isAbout func(Change) bool) fact {
	for _, c := range filter(d.facts.Patch, isAbout) {
		if slices.Contains(d.facts.Comparison.Unread, c.Path) {
			return notChecked(code(c.Path) + " changed, and Handoff cannot read such a file for this")
		}
	}
	return confirmed(found)
}

func isTest(c Change) bool    { return c.Test }
func isOldTest(c Change) bool { return c.Test && !c.Added }

func (d *decision) compareTests(kind statement.Kind, subject statement.Subject) fact {
	tests := d.facts.Comparison.Tests
	ways := map[statement.Kind][]How{
		statement.NoneAdded:   {WasAdded},
		statement.NoneRemoved: {WasRemoved},
		statement.NoneSkipped: {WasSkipped},
		statement.Unchanged:   {WasRemoved, WasSkipped, WasChanged},
	}[kind]
	replaced := having(tests, WasReplaced)
	// The runner's configuration, or a helper, can drop or bend a test without touching it.
	isEdited := func(c Change) bool {
		isUnchanged := kind == statement.Unchanged && isOldTest(c) && !slices.ContainsFunc(tests,
			func(test Difference) bool { return test.Path == c.Path })
		return isUnchanged || (c.Runner && !action.IsManifest(c.Path) && kind != statement.NoneAdded)
	}
	switch offending := having(tests, ways...); {
	case len(ways) == 0:
		return notChecked("")
	case len(offending) > 0 && (kind != statement.NoneAdded || len(replaced) == 0):
		return contradictedBy("test", offending)
	case len(replaced) > 0 && kind != statement.NoneSkipped:
		return notChecked("the test " + code(replaced[0].Name) + " is gone, and a new one may have taken its place")
	case kind == statement.NoneRemoved && d.facts.Comparison.MayLoseCases:
		return notChecked("a test with a table or a loop has become shorter, and may have lost cases")
	case slices.ContainsFunc(d.facts.Patch, isEdited):
		return notChecked(listed(paths(filter(d.facts.Patch, isEdited))) + " changed, which the tests depend on")
	case kind == statement.Unchanged && subject.Class == statement.Tests && len(tests) > 0:
		return notChecked("the old tests are the same, beside " + words.Count(len(tests), "new or renamed test"))
	case kind == statement.NoneAdded:
		return d.unlessUnread("no test is new", isTest)
	case kind == statement.NoneRemoved:
		return d.unlessUnread("every test of the base is still there", isOldTest)
	case kind == statement.NoneSkipped:
		return d.unlessUnread("no test is newly marked as skipped", isOldTest)
	}
	return d.unlessUnread("the tests of the base are the same", isOldTest)
}

func (d *decision) compareAddedTests(s statement.Statement) fact {
	comparison := d.facts.Comparison
	inPlace := func(file string) bool {
		return all(s.Subjects, func(place statement.Subject) bool {
			return place.Class != statement.Path || d.goesBy(Change{Path: file}, place)
		})
	}
	tests := filter(comparison.Tests, func(test Difference) bool { return inPlace(test.Path) })
	added := having(tests, WasAdded)
	found := words.Count(len(added), "test") + " added"
	// A case in a table, an assertion or a step in CI may be called a test too.
	mayAddCases := slices.ContainsFunc(d.facts.Patch, func(c Change) bool {
		isOtherTest := strings.Contains(strings.ToLower(c.Path), "test") || covers(action.Action{Kind: action.ChangeCI}, c)
		isData := c.Test && ecosystem.OfSource(c.Path) == nil
		isUncounted := s.Count == 0 || s.IsLoose || isData || slices.Contains(comparison.Unread, c.Path) || !c.Test
		isEdit := !c.Deleted && inPlace(c.Path) && !slices.Contains(comparison.CommentsOnly, c.Path)
		return isEdit && (c.Test || isOtherTest) && isUncounted
	})
	isAsDescribed := func(test Difference) bool {
		text := test.Path + " " + test.Name
		hasName := func(name string) bool { return claim.Mentions(text, name) }
		return (s.Suite == "" || slices.Contains(claim.SuitesIn(text), s.Suite)) && all(s.Names, hasName)
	}
	edited := len(having(tests, WasChanged, WasRenamed))
	switch claimed := max(s.Count, 1); {
	case len(added) >= claimed && slices.ContainsFunc(added, isAsDescribed):
		return confirmed(found)
	case len(added) >= claimed:
		return notChecked(found + ", whose names do not show what they are for")
	case mayAddCases, comparison.MayRepeat && len(tests) > 0, len(added)+edited >= claimed:
		return notChecked(found + ", and others may be among the changed ones")
	case len(added) == 0 && len(s.Subjects) > 1:
		return contradicted("no test was added there")
	case len(added) == 0:
		return contradicted("no test was added")
	}
	return contradicted("git shows only " + found)
}

func (d *decision) compareDependencies(kind statement.Kind, class statement.Class) fact {
	differences := filter(d.facts.Comparison.Dependencies, func(dependency Difference) bool {
		return !dependency.Dev || class == statement.Dependencies
	})
	found := "the manifests ask for the same packages"
	switch kind {
	case statement.NoneAdded:
		differences = having(differences, WasAdded)
		found = "no manifest asks for a new package"
	case statement.NoneRemoved:
		differences = having(differences, WasRemoved)
		found = "no manifest drops a package"
	case statement.Unchanged:
		isLock := func(c Change) bool { return action.IsLockFile(c.Path) }
		if locks := filter(d.facts.Patch, isLock); len(differences) == 0 && len(locks) > 0 {
			return notChecked(found + ", and " + listed(paths(locks)) + " changed")
		}
	default:
		return notChecked("")
	}
	if len(differences) > 0 {
		return contradictedBy("dependency", differences)
	}
	return d.unlessUnread(found, func(c Change) bool { return action.IsManifest(c.Path) })
}

func (d *decision) compareAPI(kind statement.Kind, class statement.Class) fact {
	all := d.facts.Comparison.API
	var offending []Difference
	switch {
	case kind == statement.NoneAdded:
		offending = having(all, WasAdded)
	case kind == statement.NoneRemoved, class == statement.Compatibility:
		offending = having(all, WasRemoved)
	case class == statement.API:
		offending = having(all, WasRemoved, WasChanged)
	default:
		offending = all
	}
	switch {
	case len(offending) > 0:
		return contradictedBy("export", offending)
	case kind == statement.Unchanged && len(all) > 0:
		return notChecked(contradictedBy("export", all).found)
	}
	return d.unlessUnread("the exported names and their parameters agree", func(c Change) bool {
		return !c.Test && ecosystem.OfSource(c.Path) != nil
	})
}
