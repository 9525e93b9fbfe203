package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A reach is what one part of a claim is about, in this repository.
type reach struct {
	*decision
	claim.Part
	// projects must each be checked, and files each be run.
	projects []string
	files    []TestFile
	// isProjectWide is unset if only some tests of those projects are meant.
	isProjectWide bool
	// anyFile is set if the files were found by a word in their text. One of them is then enough.
	anyFile bool
	// unplaced are names that no project or test has. Only a command that has them too can show the claim.
	unplaced []string
	// beyond are the tests outside the change that "all" takes in too.
	beyond []TestFile
	// allowsSkips is set if a test that skips itself leaves the claim true.
	allowsSkips bool
}

func (d *decision) reachOf(part claim.Part) reach {
	r := reach{decision: d, Part: part, isProjectWide: true}
	if part.Kind == shell.Test {
		r.files = d.facts.Tests
	}
	placed := false
	for _, name := range part.Names {
		if r.narrowTo(name) {
			placed = true
		} else {
			r.unplaced = append(r.unplaced, name)
		}
	}
	if placed {
		// Beside a name that was found, another word is only an adjective.
		r.unplaced = filter(r.unplaced, claim.IsArea)
	}
	for _, hint := range part.Hints {
		placed = r.narrowToFolder(hint) || placed
	}
	switch {
	case part.Kind != shell.Test:
	case claim.IsSlowSuite(part.Suite):
		r.narrowToSuite()
	case part.New:
		r.keep(func(file TestFile) bool { return d.isChanged(file.Path) })
	default:
		// "The tests" are those of a plain run, unless the names leave no others.
		r.files = firstNonEmpty(filter(r.files, isInPlainRun), filter(r.files, func(TestFile) bool { return placed }))
		if len(r.files) > 0 && !slices.ContainsFunc(r.files, isInPlainRun) {
			r.Suite = claim.SlowSuiteOf(r.files[0].Path)
		}
	}
	if !placed && r.isProjectWide {
		r.narrowToChange()
	}
	return r
}

// slowSuites lists what a claim about all the tests says of each slower suite in the projects that it is about.
func (r reach) slowSuites() (parts []claim.Part) {
	if !r.MeansEverySuite() {
		return nil
	}
	var suites []string
	for _, file := range r.facts.Tests {
		suite := claim.SlowSuiteOf(file.Path)
		if suite != "" && !slices.Contains(suites, suite) && slices.Contains(r.projects, r.projectOf(file.Path)) {
			suites = append(suites, suite)
			parts = append(parts, claim.Part{Topic: claim.Check, Kind: shell.Test, Reach: claim.Reach{Suite: suite}})
		}
	}
	return parts
}

func isInPlainRun(file TestFile) bool { return !file.SetApart && claim.SlowSuiteOf(file.Path) == "" }

func (r *reach) keep(isMeant func(TestFile) bool) {
	r.files = filter(r.files, isMeant)
	r.isProjectWide = false
}

// narrowIfAny reports whether any file is meant.
func (r *reach) narrowIfAny(isMeant func(TestFile) bool) bool {
	found := slices.ContainsFunc(r.files, isMeant)
	if found {
		r.keep(isMeant)
	}
	return found
}

// narrowTo takes a name for the first thing that has it: a folder, a language, a test's path, or a test's text.
func (r *reach) narrowTo(name string) bool {
	if r.narrowToFolder(name) || slices.ContainsFunc(claim.FoldersFor(name), r.narrowToFolder) {
		return true
	}
	if r.narrowIfAny(func(file TestFile) bool { return claim.NamesLanguage(name, file.Language) }) ||
		r.narrowIfAny(func(file TestFile) bool { return claim.Mentions(file.Path, name) }) ||
		r.narrowIfAny(func(file TestFile) bool { return claim.IsLayerOf(name, file.Language) }) {
		return true
	}
	isMentioned := func(file TestFile) bool { return slices.Contains(file.Mentions, name) }
	wasWide := r.isProjectWide
	found := !claim.IsArea(name) && r.narrowIfAny(isMentioned)
	r.anyFile = r.anyFile || (found && wasWide)
	return found
}

func (r *reach) narrowToFolder(name string) bool {
	if strings.HasPrefix(name, "@") {
		name = path.Base(name) // a package's scope is no folder
	}
	isNamed := func(dir string) bool { return dir != "." && claim.Mentions(dir, name) }
	named := filter(r.decision.projects(), isNamed)
	if len(named) == 0 {
		return r.narrowIfAny(func(file TestFile) bool { return isNamed(path.Dir(file.Path)) })
	}
	r.projects = appendNew(r.projects, named...)
	r.files = filter(r.files, func(file TestFile) bool { return slices.Contains(named, r.projectOf(file.Path)) })
	return true
}

func (r *reach) narrowToSuite() {
	hasInline := func(language string) bool {
		isInline := func(file TestFile) bool { return file.Inline && file.Language == language }
		return slices.ContainsFunc(r.facts.Tests, isInline)
	}
	inSuite := func(file TestFile) bool { return claim.SlowSuiteOf(file.Path) == r.Suite }
	if r.Suite == "integration" && !slices.ContainsFunc(r.files, inSuite) {
		// Where unit tests stand beside the code, those in files of their own go by this name.
		inSuite = func(file TestFile) bool { return !file.Inline && hasInline(file.Language) }
	}
	r.keep(inSuite)
}

// narrowToChange keeps the projects and the languages that the pull request touches.
func (r *reach) narrowToChange() {
	r.projects = r.touchedProjects(paths(firstNonEmpty(r.codeChanges(), r.facts.Patch)), r.Kind)
	languages := map[string]bool{}
	for _, change := range r.facts.Patch {
		if l := ecosystem.OfSource(change.Path); l != nil {
			languages[l.Name] = true
		}
	}
	inChange := filter(r.files, func(file TestFile) bool { return slices.Contains(r.projects, r.projectOf(file.Path)) })
	inChange = firstNonEmpty(filter(inChange, func(file TestFile) bool { return languages[file.Language] }), inChange)
	if r.Extent >= claim.All {
		isInChange := map[string]bool{}
		for _, file := range inChange {
			isInChange[file.Path] = true
		}
		r.beyond = filter(r.files, func(file TestFile) bool { return !isInChange[file.Path] })
	}
	r.files = inChange
}

func (d *decision) isChanged(file string) bool {
	return slices.ContainsFunc(d.facts.Patch, func(c Change) bool { return c.Path == file })
}

var projectFile = ecosystem.Exactly(lang.ProjectFile)

// projects lists those of the default branch, and those that the pull request adds.
func (d *decision) projects() []string {
	if d.knownProjects == nil {
		d.knownProjects = appendNew(slices.Clone(d.facts.Repository.Projects), ".")
		for _, c := range d.facts.Patch {
			dir := path.Dir(c.Path)
			if c.Added && !c.Test && projectFile.MatchString(path.Base(c.Path)) && !lang.IsAuxiliary(dir) {
				d.knownProjects = appendNew(d.knownProjects, dir)
			}
		}
	}
	return d.knownProjects
}

func (d *decision) projectOf(name string) string {
	return Repository{Projects: d.projects()}.projectOf(name)
}

// touchedProjects lists, for each file, the nearest project that has checks of a kind.
func (d *decision) touchedProjects(files []string, kind shell.Kind) (touched []string) {
	hasKind := map[string]bool{}
	for _, project := range d.projects() {
		hasKind[project] = len(d.facts.Repository.checksOf(project, kind)) > 0
	}
	if kind == shell.Test {
		for _, file := range filter(d.facts.Tests, func(file TestFile) bool { return !file.Inline }) {
			hasKind[d.projectOf(file.Path)] = true
		}
		for _, c := range filter(d.facts.Patch, func(c Change) bool { return c.Test && c.Added }) {
			hasKind[d.projectOf(c.Path)] = true
		}
	}
	for _, file := range files {
		dirs := lang.Upward(d.projectOf(file))
		if i := slices.IndexFunc(dirs, func(dir string) bool { return hasKind[dir] }); i >= 0 {
			touched = appendNew(touched, dirs[i])
		} else if dirs[0] == "." {
			// A file at the root, beside projects in folders, may concern any of them.
			touched = appendNew(touched, filter(d.projects(), func(dir string) bool { return hasKind[dir] })...)
		}
	}
	return touched
}
