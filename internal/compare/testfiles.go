package compare

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// ReadTestFiles fills in the details of the files that are wanted.
func ReadTestFiles(tree *lang.Tree, files []checks.TestFile, wanted func(checks.TestFile) bool) {
	settings := newRunnerSettings(tree)
	read := 0
	for i := range files {
		file := &files[i]
		file.SetApart = settings.leavesOut(file.Path)
		if read == maxFiles || !wanted(*file) {
			continue
		}
		read++
		source := tree.Read(".", file.Path)
		file.SetApart = file.SetApart || setsApart.Match(source)
		file.MaySkip = maySkip.Match(source)
		for _, test := range testrun.Declared(file.Path, source) {
			file.Declared++
			file.MayRepeat = file.MayRepeat || test.MayRepeat
			if test.Skipped {
				file.Skipped = append(file.Skipped, test.Name)
			}
		}
	}
}

// TestFiles leaves out helpers: where a language's tests are named like tests, its other files are none.
func TestFiles(tracked []string) (files []checks.TestFile) {
	hasNamedTests := map[string]bool{}
	for _, file := range tracked {
		l := ecosystem.OfSource(file)
		if l == nil || lang.IsAuxiliary(path.Dir(file)) || strings.Contains(path.Dir(file), "fixture") {
			continue
		}
		isTest := testrun.RoleOf(file) == testrun.Test
		if isTest || testrun.MayHoldOwnTests(file) {
			files = append(files, checks.TestFile{Path: file, Language: l.Name, Inline: !isTest})
			hasNamedTests[l.Name] = hasNamedTests[l.Name] || ecosystem.IsTestFile(file)
		}
	}
	// Beside other tests, a script such as scripts/test-docker.sh only starts them.
	startsTests := func(file checks.TestFile) bool { return path.Ext(file.Path) == ".sh" && !inTestFolder(file.Path) }
	if others := slices.DeleteFunc(slices.Clone(files), startsTests); len(others) > 0 {
		files = others
	}
	return slices.DeleteFunc(files, func(file checks.TestFile) bool {
		mayBeTest := ecosystem.IsTestFile(file.Path) || testrun.MayHoldOwnTests(file.Path)
		return hasNamedTests[file.Language] && !mayBeTest
	})
}

func inTestFolder(file string) bool { return strings.Contains(path.Dir(file), "test") }

// pathList is the value of a setting: a list in brackets, or the rest of a line and the indented lines after it.
const pathList = `\s*(\[[^\]]*\]|.*(?:\n[ \t]+[\w./*-]+[ \t]*$)*)`

var (
	setsApart = regexp.MustCompile(ecosystem.Pattern(lang.SetsTestsApart))
	maySkip   = regexp.MustCompile(`(?i)skip|@disabled|#\[ignore`)
	includes  = regexp.MustCompile(`(?m)` + ecosystem.Pattern(lang.IncludesTests) + pathList)
	excludes  = regexp.MustCompile(`(?m)` + ecosystem.Pattern(lang.ExcludesTests) + pathList)
	// otherSettings are those of coverage, which has lists of the same names.
	otherSettings = regexp.MustCompile(`coverage["']?\s*:\s*\{[^}]*\}`)
	listedPath    = regexp.MustCompile(`[\w<>./*@{}+-]+`)
)

// runnerSettings reads the configuration of the test runners.
type runnerSettings struct {
	tree *lang.Tree
	// files are those of every runner, by folder.
	files    map[string][]string
	byFolder map[string]string
}

func newRunnerSettings(tree *lang.Tree) runnerSettings {
	s := runnerSettings{tree: tree, files: map[string][]string{}, byFolder: map[string]string{}}
	for _, file := range tree.Files {
		if testrun.RoleOf(file) == testrun.Config {
			s.files[path.Dir(file)] = append(s.files[path.Dir(file)], file)
		}
	}
	return s
}

// leavesOut reports whether the nearest configuration that chooses tests seems not to choose a file.
func (s runnerSettings) leavesOut(file string) bool {
	for _, dir := range lang.Upward(path.Dir(file)) {
		text := s.in(dir, ecosystem.OfSource(file))
		relative := strings.TrimPrefix(file, dir+"/")
		included := valuesOf(includes, text)
		excluded := valuesOf(excludes, text)
		if len(included)+len(excluded) == 0 {
			continue
		}
		holdsFile := func(glob string) bool { return mayHold(glob, relative) }
		isIncluded := len(included) == 0 || slices.ContainsFunc(included, holdsFile)
		return !isIncluded || claim.Excludes(strings.Join(excluded, " "), relative)
	}
	return false
}

func (s runnerSettings) in(dir string, l *lang.Language) string {
	key := l.Name + " " + dir
	if _, known := s.byFolder[key]; !known {
		var names []string
		for _, file := range s.files[dir] {
			if l.Exactly(lang.RunnerConfig).MatchString(path.Base(file)) {
				names = append(names, path.Base(file))
			}
		}
		s.byFolder[key] = otherSettings.ReplaceAllString(s.tree.Text(dir, names...), "")
	}
	return s.byFolder[key]
}

func valuesOf(setting *regexp.Regexp, text string) (values []string) {
	for _, m := range setting.FindAllStringSubmatch(text, -1) {
		values = append(values, listedPath.FindAllString(m[len(m)-1], -1)...)
	}
	return values
}

// mayHold compares only the folders before a glob's first wildcard.
func mayHold(glob, file string) bool {
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "<rootDir>"), "/")
	if wildcard := strings.IndexAny(glob, "*{@+"); wildcard >= 0 {
		glob = path.Dir(glob[:wildcard] + "x")
	}
	return lang.Within(file, glob)
}
