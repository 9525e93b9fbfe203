package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/shell"
)

// isNamedBy reports whether a command is made for what the claim names: its tool, its suite or an unplaced name.
func (r reach) isNamedBy(w witness) bool {
	isLanguage := func(name string) bool {
		return slices.ContainsFunc(w.Scopes, func(s Scope) bool {
			return claim.NamesLanguage(name, s.Language) || claim.IsLayerOf(name, s.Language)
		})
	}
	hasNames := all(r.unplaced, func(name string) bool { return w.names(name) || isLanguage(name) })
	hasSuite := !claim.IsSlowSuite(r.Suite) || w.namesSuite(r.Suite)
	return r.needsName() && hasNames && hasSuite && all(r.Tools, w.names)
}

func (r reach) needsName() bool {
	return len(r.Tools) > 0 || len(r.unplaced) > 0 || claim.IsSlowSuite(r.Suite)
}

// concerns reports whether a command checks any of what the claim is about.
func (r reach) concerns(w witness) bool {
	scopes := w.scopes(r.Kind)
	inProject := func(s Scope) bool {
		return slices.ContainsFunc(r.projects, func(project string) bool { return r.inProject(w, s, project) })
	}
	runsFile := func(file TestFile) bool { return r.runs(w, file) }
	switch {
	case len(scopes) == 0, !all(r.Tools, w.names):
		return false
	case r.isNamedBy(w):
		return len(r.projects) == 0 || len(r.Names) == 0 || slices.ContainsFunc(scopes, inProject)
	case len(r.unplaced) > 0:
		return false
	case slices.ContainsFunc(r.files, runsFile), slices.ContainsFunc(r.beyond, runsFile), r.isFilterOf(w):
		return true
	case !r.isProjectWide, r.Kind == shell.Test && all(scopes, Scope.namesSlowSuite) && len(r.files) > 0:
		return false
	}
	return len(r.projects) == 0 || slices.ContainsFunc(scopes, inProject)
}

// isFilterOf reports whether a command picks its tests by the claim's own names, as `pytest -k parser` does.
func (r reach) isFilterOf(w witness) bool {
	return !r.isProjectWide && slices.ContainsFunc(w.scopes(shell.Test), func(s Scope) bool {
		inFilter := func(name string) bool { return claim.Mentions(s.Filter, name) }
		isNewTest := func(test Difference) bool { return test.How != WasAdded || claim.Mentions(s.Filter, test.Name) }
		picksNew := r.New && len(r.facts.Comparison.Tests) > 0 && all(r.facts.Comparison.Tests, isNewTest)
		return s.Filter != "" && (picksNew || slices.ContainsFunc(r.Names, inFilter))
	})
}

// gap names something that the claim is about and that none of the commands checks, or is empty.
func (r reach) gap(commands []witness) string {
	commands = filter(commands, r.concerns)
	isNamed := slices.ContainsFunc(commands, func(w witness) bool {
		return r.isNamedBy(w) && (r.Kind != shell.Test || r.Extent == claim.Some || w.isUnfiltered())
	})
	switch {
	case len(commands) == 0:
		return r.subject()
	case r.Kind != shell.Test && isNamed && len(r.Names) == len(r.unplaced):
		return r.uncheckedProject(commands, r.projectsOf(commands))
	case r.Kind != shell.Test:
		return r.uncheckedProject(commands, r.projects)
	case slices.ContainsFunc(commands, r.isFilterOf):
		return ""
	case isNamed && (len(r.files) == 0 || r.isProjectWide || r.Extent == claim.Some):
		return ""
	case r.needsName() && len(r.files) == 0, !r.isProjectWide && len(r.files) == 0:
		return r.subject()
	}
	missed := r.notRun(commands, r.files)
	switch {
	case r.anyFile && len(missed) < len(r.files):
		return ""
	case r.isProjectWide && r.Extent == claim.Some:
		return r.uncheckedProject(commands, r.projects)
	case len(missed) > 0:
		return code(missed[0].Path)
	case r.isProjectWide:
		return r.uncheckedProject(filter(commands, r.isWhole), r.projects)
	}
	return ""
}

// isWhole reports whether a command leaves none of a project's tests out. Where the files are known, they decide.
func (r reach) isWhole(w witness) bool { return len(r.files) > 0 || w.isUnfiltered() }

func (r reach) notRun(commands []witness, files []TestFile) []TestFile {
	return filter(files, func(file TestFile) bool {
		return !slices.ContainsFunc(commands, func(w witness) bool { return r.runs(w, file) || r.isPlainFor(w, file) })
	})
}

// isPlainFor reports whether "all the tests" may mean a project's plain test command, whatever files that leaves out.
func (r reach) isPlainFor(w witness, file TestFile) bool {
	return r.isProjectWide && w.isPlain && slices.ContainsFunc(w.scopes(shell.Test), func(s Scope) bool {
		return (s.Language == "" || s.Language == file.Language) && r.inProject(w, s, r.projectOf(file.Path))
	})
}

// projectsOf keeps the projects that the commands are for: a tool says nothing about a project in another language.
func (r reach) projectsOf(commands []witness) []string {
	return filter(r.projects, func(project string) bool {
		usesTool := func(own RepositoryCheck) bool { return r.isNamedBy(ownWitness(own)) }
		return slices.ContainsFunc(r.facts.Repository.checksOf(project, r.Kind), usesTool) || r.checks(commands, project)
	})
}

func (r reach) uncheckedProject(commands []witness, projects []string) string {
	if len(commands) == 0 {
		return r.subject()
	}
	for _, project := range projects {
		if !r.checks(commands, project) {
			return "the project in " + code(project)
		}
	}
	if r.Kind == shell.Test {
		return ""
	}
	// A linter that is given some files says nothing about the others that changed.
	for _, change := range r.facts.Patch {
		if l := ecosystem.OfSource(change.Path); l != nil && !change.Deleted && !change.Test {
			if r.leavesOut(commands, change.Path, l.Name) {
				return code(change.Path)
			}
		}
	}
	return ""
}

func (r reach) checks(commands []witness, project string) bool {
	return slices.ContainsFunc(commands, func(w witness) bool {
		return slices.ContainsFunc(w.scopes(r.Kind), func(s Scope) bool { return r.inProject(w, s, project) })
	})
}

// leavesOut reports whether every command for a file's language and project names other files.
func (r reach) leavesOut(commands []witness, file, language string) bool {
	tried := false
	for _, w := range commands {
		for _, s := range w.scopes(r.Kind) {
			if (s.Language != "" && s.Language != language) || !r.inProject(w, s, r.projectOf(file)) {
				continue
			}
			if w.isOwn || s.holds(file) {
				return false
			}
			tried = true
		}
	}
	return tried
}

// subject words what the claim is about.
func (r reach) subject() string {
	switch names := slices.Concat(r.Tools, r.unplaced); {
	case len(names) > 0:
		return listed(names)
	case claim.IsSlowSuite(r.Suite):
		return "the " + r.Suite + " tests"
	case r.New && len(r.files) == 0:
		return "a new test"
	case !r.isProjectWide && len(r.files) > 0:
		return code(r.files[0].Path)
	}
	checked := map[shell.Kind]string{
		shell.Test: "the tests", shell.Lint: "linting", shell.Build: "the build", shell.Types: "the types",
	}[r.Kind]
	if len(r.projects) == 0 || slices.Contains(r.projects, ".") {
		return checked
	}
	return checked + " in " + listed(r.projects)
}
