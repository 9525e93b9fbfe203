package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/statement"
	"github.com/handoff-gate/handoff/internal/words"
)

var (
	migrationPath = regexp.MustCompile(`(?i)(^|/)(migrations?|db/migrate|alembic/versions|db/changelog)/|` +
		`(^|/)V\d[\d._]*__.*\.sql$`)
	// besideDocumentation is what an author may well count as documentation, though it is not prose.
	besideDocumentation = regexp.MustCompile(`(?i)(^|/)(docs?|documentation|website|examples?|man)/|` +
		`(^|/)(\.changeset|changelog\.d)/|` +
		`(^|/)(mkdocs|\.readthedocs|typedoc|book|_config)\.\w+$|\.(txt|example|sample|\d)$|ISSUE_TEMPLATE`)
)

// isIn reports whether a changed file is the subject, or part of it.
func (d *decision) isIn(c Change, subject statement.Subject) bool {
	onlyComments := slices.Contains(d.facts.Comparison.CommentsOnly, c.Path)
	isCode := ecosystem.OfSource(c.Path) != nil && !onlyComments && !besideDocumentation.MatchString(c.Path)
	switch subject.Class {
	case statement.Path:
		holds := func(name string) bool { return lang.Within(c.Path, name) }
		isGlob := strings.Contains(subject.Name, "*") &&
			(doublestar.MatchUnvalidated(subject.Name, c.Path) || doublestar.MatchUnvalidated("**/"+subject.Name, c.Path))
		return isGlob || slices.ContainsFunc(d.facts.Comparison.Named[subject.Name], holds)
	case statement.Documentation:
		return onlyComments || (action.IsDocumentation(c.Path) && !c.Test)
	case statement.Tests, statement.ExistingTests:
		return c.Test
	case statement.Code:
		return isCode && !c.Test && !c.Runner
	case statement.NotCode:
		return !d.isIn(c, statement.Subject{Class: statement.Code})
	case statement.AnyCode:
		return isCode
	case statement.Dependencies, statement.RuntimeDependencies:
		return action.IsManifest(c.Path)
	case statement.LockFiles:
		return action.IsLockFile(c.Path)
	case statement.Migrations:
		return migrationPath.MatchString(c.Path) && !c.Test && !action.IsDocumentation(c.Path)
	case statement.CI:
		return covers(action.Action{Kind: action.ChangeCI}, c)
	default:
		return false
	}
}

// mayBeIn reports whether an author could fairly count a file as part of the subject, though git cannot show that.
func (d *decision) mayBeIn(c Change, subject statement.Subject) bool {
	hasTests := func(test Difference) bool { return test.Path == c.Path }
	switch subject.Class {
	case statement.Documentation:
		return besideDocumentation.MatchString(c.Path)
	case statement.Tests, statement.ExistingTests:
		return c.Runner || slices.ContainsFunc(d.facts.Comparison.Tests, hasTests) || action.IsDocumentation(c.Path) ||
			strings.Contains(strings.ToLower(c.Path), "test") || slices.Contains(d.facts.Comparison.CommentsOnly, c.Path)
	case statement.CI:
		return strings.HasPrefix(c.Path, ".github/") || strings.HasPrefix(c.Path, "scripts/")
	case statement.Path:
		// A package or a side of the product need not have a folder of its name.
		return len(d.facts.Comparison.Named[subject.Name]) == 0 && !strings.ContainsAny(subject.Name, "/.*")
	case statement.NotCode, statement.Dependencies, statement.LockFiles, statement.Migrations:
		return false
	default:
		return true
	}
}

// follows reports whether a tool derives a changed file from one of some others.
func (d *decision) follows(c Change, from []Change) bool {
	if action.IsLockFile(c.Path) {
		return slices.ContainsFunc(from, func(other Change) bool {
			return other.Path != c.Path && action.IsManifest(other.Path) && lang.Within(other.Path, path.Dir(c.Path))
		})
	}
	isSource := func(other Change) bool { return !action.IsDocumentation(other.Path) && other.Path != c.Path }
	return slices.Contains(d.facts.Comparison.Generated, c.Path) && slices.ContainsFunc(from, isSource)
}

func (d *decision) compareOnly(subjects []statement.Subject) fact {
	matches := func(test func(Change, statement.Subject) bool) func(Change) bool {
		return func(c Change) bool {
			return slices.ContainsFunc(subjects, func(s statement.Subject) bool { return test(c, s) })
		}
	}
	named := filter(d.facts.Patch, matches(d.isIn))
	// A file that has moved is one file, under either name.
	isOtherName := func(c Change) bool {
		return slices.ContainsFunc(named, func(n Change) bool { return n.RenamedTo == c.Path || c.RenamedTo == n.Path })
	}
	others := filter(d.facts.Patch, func(c Change) bool {
		return !matches(d.isIn)(c) && !isOtherName(c) && !d.follows(c, named)
	})
	isUnread := func(c Change) bool { return slices.Contains(d.facts.Comparison.Unread, c.Path) }
	certain := filter(others, func(c Change) bool { return !matches(d.mayBeIn)(c) && !isUnread(c) })
	switch {
	case len(certain) > 0 && len(named) == 0:
		return contradicted(listed(paths(certain))+" changed", paths(certain)...)
	case len(certain) > 0:
		return contradicted(listed(paths(certain))+" changed too", paths(certain)...)
	case len(others) > 0:
		return notChecked(listed(paths(others)) + " changed too")
	case len(named) == 0:
		return notChecked("nothing has changed")
	}
	return confirmed("the change is " + listed(paths(d.facts.Patch)))
}

// compareFileCount does not contradict a count that is too high: that hides nothing.
func (d *decision) compareFileCount(count int) fact {
	files := filter(d.facts.Patch, func(c Change) bool { return c.RenamedTo == "" })
	written := filter(files, func(c Change) bool { return !d.follows(c, files) })
	found := words.Count(len(files), "file") + " changed"
	switch {
	case count == len(files) || count == len(written):
		return confirmed(found)
	case count < len(written):
		return contradicted(found + ": " + listed(paths(files)))
	}
	return notChecked(found)
}

// goesBy is like isIn, but takes a path for any file that ends in it.
func (d *decision) goesBy(c Change, subject statement.Subject) bool {
	return d.isIn(c, subject) || strings.HasSuffix(c.Path, "/"+subject.Name)
}

// compareChanged takes any file of that name: "the README" may be a package's.
func (d *decision) compareChanged(subject statement.Subject) fact {
	name := subject.Name
	changes := filter(d.facts.Patch, func(c Change) bool {
		base := path.Base(c.Path)
		return d.goesBy(c, subject) || strings.TrimSuffix(base, path.Ext(base)) == name
	})
	switch {
	case len(changes) > 0:
		return confirmed(listed(paths(changes)) + " changed")
	case len(d.facts.Comparison.Named[name]) > 0:
		return contradicted(code(name) + " did not change")
	case strings.Contains(name, "/") && ecosystem.IsTestFile(name):
		return contradicted("git has no " + code(name)) // another file may be ignored or generated
	}
	return notChecked("git has no " + code(name))
}

// compareFiles takes a subject that paths alone decide.
func (d *decision) compareFiles(kind statement.Kind, subject statement.Subject) fact {
	if kind == statement.Changed {
		return d.compareChanged(subject)
	}
	changes := filter(d.facts.Patch, func(c Change) bool { return d.isIn(c, subject) })
	meanings := d.facts.Comparison.Named[subject.Name]
	isPath := subject.Class == statement.Path && !strings.Contains(subject.Name, "*")
	verb := "changed"
	switch {
	case kind == statement.NoneAdded:
		changes = filter(changes, func(c Change) bool { return c.Added })
		verb = "was added"
	case kind == statement.NoneRemoved:
		changes = filter(changes, func(c Change) bool { return c.Deleted && c.RenamedTo == "" })
		verb = "was removed"
	case kind != statement.Unchanged:
		return notChecked("")
	case subject.Class == statement.Code, subject.Class == statement.AnyCode:
		changes = filter(changes, func(c Change) bool { return !d.follows(c, d.facts.Patch) })
	}
	// A bare name that several files have may mean one that did not change.
	isUnchanged := func(name string) bool {
		return !slices.ContainsFunc(changes, func(c Change) bool { return lang.Within(c.Path, name) })
	}
	switch {
	case isPath && len(meanings) == 0:
		return notChecked("git has no " + code(subject.Name))
	case len(changes) == 0:
		return confirmed("no such file " + verb)
	case isPath && slices.ContainsFunc(meanings, isUnchanged):
		return notChecked(fmt.Sprintf("%s %s, but other paths have that name too", listed(paths(changes)), verb))
	}
	return contradicted(listed(paths(changes))+" "+verb, paths(changes)...)
}
