package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A toolchain tells one language's programs and files from the others'.
type toolchain struct{ program, projectFile, testFile *regexp.Regexp }

var toolchains = ecosystem.List(func(l lang.Language) []toolchain {
	return []toolchain{{
		program:     l.Exactly(lang.RunsAlone, lang.NeedsArguments),
		projectFile: l.Exactly(lang.ProjectFile),
		testFile:    l.Exactly(lang.TestFile),
	}}
})

// OnlyFolder returns the folder that a script must have been run in, because the root
// lacks what it needs and exactly one project has it. Otherwise it returns "".
func OnlyFolder(script string, tree *lang.Tree) string {
	all, _ := Calls(script)
	if len(all) == 0 || slices.ContainsFunc(all, func(call Call) bool { return lang.OneOf(call[0], "cd pushd") }) {
		return ""
	}
	named := namedPaths(all)
	namesPathIn := func(dir string) bool { return existsIn(tree.Files, dir, named) }
	if namesPathIn(".") {
		return ""
	}
	call := all[0]
	tools, projects := call.projects(tree)
	if hasFile := filter(projects, namesPathIn); len(hasFile) == 1 && slices.ContainsFunc(named, looksLikeFile) {
		return hasFile[0]
	}
	if taskRunner.MatchString(call.Program()) {
		projects = call.projectsWithTask(tree, tools, projects)
	} else if len(projects) == 1 && tools.hasTestsOutside(tree, projects[0]) {
		return ""
	}
	if len(projects) != 1 || projects[0] == "." || call.file() != "" {
		return ""
	}
	return projects[0]
}

// NeedsRoot reports whether a script names a path that exists from the root, and none that exists from dir.
func NeedsRoot(script, dir string, files []string) bool {
	all, _ := Calls(script)
	named := namedPaths(all)
	return existsIn(files, ".", named) && !existsIn(files, dir, named)
}

func namedPaths(calls []Call) (named []string) {
	for _, call := range calls {
		named = append(named, call.namedPaths()...)
	}
	return named
}

func existsIn(files []string, dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return exists(files, path.Join(dir, name)) })
}

// exists reports whether a path is one of the files, or a folder above one.
func exists(files []string, name string) bool {
	name = path.Clean(name)
	return slices.ContainsFunc(files, func(file string) bool {
		rest, ok := strings.CutPrefix(file, name)
		return ok && (rest == "" || rest[0] == '/')
	})
}

func filter(dirs []string, keep func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !keep(dir) })
}

func looksLikeFile(word string) bool { return strings.ContainsAny(word, "./") }

// namedPaths lists the words that may be paths.
// It leaves out the task in `npm run test`, which a folder may be named like.
func (c Call) namedPaths() (paths []string) {
	task := c.task()
	for i, word := range c {
		isName := (i == 0 && !strings.Contains(word, "/")) || (i == 1 && !looksLikeFile(word)) || word == task
		word = word[strings.LastIndex(word, "=")+1:]
		word, _, _ = strings.Cut(word, "::")
		word = strings.TrimSuffix(word, "/...")
		if !isName && path.Clean(word) != "." && !strings.HasPrefix(word, "-") {
			paths = append(paths, word)
		}
	}
	return paths
}

// task returns what a task runner is asked to run, unless an option before it may change where that is looked up.
func (c Call) task() string {
	words := c[1:]
	if len(words) > 1 && lang.OneOf(words[0], "run run-script") {
		words = words[1:]
	}
	if !taskRunner.MatchString(c.Program()) || len(words) == 0 || strings.HasPrefix(words[0], "-") {
		return ""
	}
	return words[0]
}

// projects lists the folders that hold a project in the language of the call's program, or in any if that is unknown.
func (c Call) projects(tree *lang.Tree) (tools toolchain, dirs []string) {
	name := strings.TrimRight(c.Program(), ".0123456789")
	candidates := toolchains
	if i := slices.IndexFunc(toolchains, func(t toolchain) bool { return t.program.MatchString(name) }); i >= 0 {
		tools = toolchains[i]
		candidates = toolchains[i : i+1]
	} else if c.file() == "" {
		return tools, nil
	}
	for _, file := range tree.Files {
		marksProject := func(t toolchain) bool { return t.projectFile.MatchString(path.Base(file)) }
		if slices.ContainsFunc(candidates, marksProject) && !lang.IsAuxiliary(path.Dir(file)) {
			dirs = lang.AppendNew(dirs, path.Dir(file))
		}
	}
	return tools, dirs
}

// projectsWithTask narrows the projects to those that define the call's task. It keeps them
// all if none does, as for a task that is built in, or if the root may get its tasks from other files.
func (c Call) projectsWithTask(tree *lang.Tree, tools toolchain, projects []string) []string {
	const maxProjects = 50
	rootMayInclude := targetRunner.MatchString(c.Program()) && slices.Contains(projects, ".")
	if c.task() == "" || rootMayInclude || len(projects) < 2 || len(projects) > maxProjects {
		return projects
	}
	definition := regexp.MustCompile(`(?m)(^|")` + regexp.QuoteMeta(strings.ToValidUTF8(c.task(), "")) + `"?\s*:`)
	defines := func(dir string) bool {
		return slices.ContainsFunc(tree.Files, func(file string) bool {
			name := path.Base(file)
			isProjectFile := path.Dir(file) == dir && tools.projectFile.MatchString(name)
			return isProjectFile && definition.Match(tree.Read(dir, name))
		})
	}
	if slices.Contains(projects, ".") && defines(".") {
		return projects
	}
	if found := filter(projects, defines); len(found) > 0 {
		return found
	}
	return projects
}

// hasTestsOutside tells that a runner which needs no project, such as pytest, has work at the root too.
func (t toolchain) hasTestsOutside(tree *lang.Tree, dir string) bool {
	return t.testFile != nil && slices.ContainsFunc(tree.Files, func(file string) bool {
		return !lang.Within(file, dir) && t.testFile.MatchString(path.Base(file)) && !lang.IsAuxiliary(path.Dir(file))
	})
}
