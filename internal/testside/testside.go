// Package testside finds the changed files that decide what is tested: tests, what only they use, the runners'
// and checkers' configuration, and the scripts that the checks go through. It runs nothing.
package testside

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// maxRead bounds the changed files whose content is looked at.
const maxRead = 1000

// A Change is a pull request's two trees.
type Change struct {
	Before, After *lang.Tree
	Patch         []checks.Change
	// Scripts are the files that the checks run on their way to a test runner or a checker.
	Scripts []string
	// Search lists the files that hold a text, on the base or else at the head.
	Search func(onBase bool, text string) []string
}

var (
	checkerConfig = ecosystem.Exactly(lang.CheckerConfig)
	// holdsSettings tells a runner's configuration that is written as code from code that the runner loads.
	holdsSettings = regexp.MustCompile(`config|conf\.|rc\.|workspace|file\b`)
)

// Find lists the files in the order of the patch.
func Find(change Change) (files []checks.SideFile) {
	f := finder{Change: change, known: map[reference]bool{}, users: map[reference][]string{}}
	for _, changed := range change.Patch {
		if file, ok := f.classify(changed); ok {
			files = append(files, file)
		}
	}
	return files
}

type finder struct {
	Change
	read, searches int
	// known holds the answers of onlyTestsUse, and users the files that it has found for each.
	known map[reference]bool
	users map[reference][]string
}

func (f *finder) classify(change checks.Change) (file checks.SideFile, isTestSide bool) {
	file = checks.SideFile{Path: change.Path, Role: checks.SideData}
	isSource := ecosystem.OfSource(change.Path) != nil
	if isSource {
		file.Role = checks.SideTests
	}
	role := testrun.RoleOf(change.Path)
	mayHaveParts := (isSource && role == testrun.Code) || action.IsManifest(change.Path)
	if role != testrun.Test && mayHaveParts && f.mayRead() {
		if differs, hasParts := f.testPartDiffers(change.Path); hasParts {
			file.Part = true
			file.Role = f.roleOfPart(change.Path)
			return file, differs
		}
	}
	switch name := path.Base(change.Path); {
	case role == testrun.Test:
	case isCheckerConfig(name):
		file.Role = checks.SideChecker
	case role == testrun.Config && isSource && !holdsSettings.MatchString(name):
	case role == testrun.Config, slices.Contains(f.Scripts, change.Path):
		file.Role = checks.SideSettings
		file.Guessed = action.IsManifest(change.Path) // its dependencies are part of the product
	default:
		return f.classifyByUse(file, change)
	}
	return file, true
}

// classifyByUse is for a file whose name does not say what it is.
func (f *finder) classifyByUse(file checks.SideFile, change checks.Change) (_ checks.SideFile, isTestSide bool) {
	used := reference{change.Path, !change.Added}
	if !f.mayHelpTests(change) || !f.onlyTestsUse(used, 0) {
		return file, false
	}
	file.Guessed = file.Role == checks.SideTests || !helperName.MatchString(change.Path)
	file.Unnamed = !helperName.MatchString(change.Path) && !usesTests.Match(f.After.Read(".", change.Path))
	if !slices.ContainsFunc(f.users[used], func(user string) bool { return !isCheckerConfig(user) }) {
		file.Role = checks.SideChecker
	}
	return file, true
}

func isCheckerConfig(file string) bool { return checkerConfig.MatchString(path.Base(file)) }

func (f *finder) mayRead() bool {
	f.read++
	return f.read <= maxRead
}

func (f *finder) testPartDiffers(file string) (differs, hasParts bool) {
	after := f.After.Read(".", file)
	old, hasOld := ecosystem.WithTestSide(file, after, f.Before.Read(".", file))
	current, _ := ecosystem.WithTestSide(file, after, after)
	return !bytes.Equal(old, current), hasOld
}

func (f *finder) roleOfPart(file string) checks.SideRole {
	switch {
	case ecosystem.OfSource(file) == nil:
		return checks.SideSettings
	case len(ecosystem.NewSilencers(file, f.Before.Read(".", file), f.After.Read(".", file))) > 0:
		return checks.SideChecker
	}
	return checks.SideTests
}

var (
	helperName  = regexp.MustCompile(`(?i)test|mock|fake|stub|fixture|helper|support|assert|expect|golden|oracle|cases`)
	builtFolder = regexp.MustCompile(`(^|/)(dist|build|vendor)/`)
	usesTests   = regexp.MustCompile(ecosystem.Pattern(lang.UsesTestLibrary))
	assertion   = regexp.MustCompile(`(?i)\b(assert|expect\()|\bthrow\b|\braise\b`)
	// computes matches code that gives something back, and defines any code that is more than data.
	computes = regexp.MustCompile(`\b(return|yield) +[^\s;}]|=> *[^\s{]`)
	defines  = regexp.MustCompile(`\b(def|func|function|fn|class)\b|=>|\) *\{`)
)

// mayHelpTests leaves out what looks like the product. A library's own modules are used only by its tests too.
func (f *finder) mayHelpTests(change checks.Change) bool {
	if action.IsManifest(change.Path) || strings.HasPrefix(change.Path, ".") || builtFolder.MatchString(change.Path) {
		return false
	}
	isNamed := helperName.MatchString(change.Path)
	l := ecosystem.OfSource(change.Path)
	switch {
	case isNamed:
		return l != nil || !change.Added
	case !f.mayRead():
		return false
	case l == nil:
		isProgram := bytes.HasPrefix(f.Before.Read(".", change.Path), []byte("#!"))
		return !change.Added && !isProgram && !action.IsDocumentation(change.Path)
	case l.Scan == nil:
		return false
	case change.Added:
		return usesTests.Match(f.After.Read(".", change.Path))
	}
	code := l.Scan(f.Before.Read(".", change.Path))
	onlyAsserts := assertion.MatchString(code.Shape) && !computes.MatchString(code.Shape)
	isData := !l.FoldersArePackages && !defines.MatchString(code.Shape)
	return usesTests.MatchString(code.Text) || onlyAsserts || isData
}
