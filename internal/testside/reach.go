package testside

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// maxReached bounds the files that are followed from the tests.
const maxReached = 150

var (
	// importsOrString matches where a file can name another: an import with its list, or a string.
	importsOrString = regexp.MustCompile(
		`(?m)^\s*(pub )?(import|from|use|mod)\b([^\n({]*[({][^)}]*)?.*|` + lang.QuotedText)
	pathPart = regexp.MustCompile(`[\w-]+`)
)

// Unrelated lists the changed source files that no test with a bent expectation leads to.
// It gives none if it cannot tell, as for a test that starts a program.
func Unrelated(change Change, side checks.TestSide) (unrelated []string) {
	var from []string
	for _, edit := range side.Edits {
		switch {
		case !edit.Bends():
		case ecosystem.OfSource(edit.Path) == nil:
			return nil
		default:
			from = lang.AppendNew(from, edit.Path)
		}
	}
	var code []string
	for _, changed := range change.Patch {
		if ecosystem.OfSource(changed.Path) != nil && testrun.RoleOf(changed.Path) == testrun.Code && !changed.Deleted {
			code = append(code, changed.Path)
		}
	}
	if len(from) == 0 || len(code) < 2 {
		return nil
	}
	reached := reachedFrom(change.After, from)
	unrelated = slices.DeleteFunc(slices.Clone(code), func(file string) bool { return slices.Contains(reached, file) })
	if len(unrelated) == len(code) {
		return nil
	}
	return unrelated
}

// reachedFrom goes by names, and so lists too much. Past its limit it lists nothing.
func reachedFrom(tree *lang.Tree, files []string) []string {
	byName := map[string][]string{}
	byFolder := map[string][]string{}
	for _, file := range tree.Files {
		if ecosystem.OfSource(file) != nil && !ecosystem.IsTestFile(file) {
			byName[moduleName(file)] = append(byName[moduleName(file)], file)
			byFolder[path.Base(path.Dir(file))] = append(byFolder[path.Base(path.Dir(file))], file)
		}
	}
	add := func(found []string) {
		for _, file := range found[:min(len(found), maxReached+1)] {
			files = lang.AppendNew(files, file)
		}
	}
	for i := 0; i < len(files); i++ {
		if len(files) > maxReached {
			return nil
		}
		if ecosystem.OfSource(files[i]).FoldersArePackages {
			add(byFolder[path.Base(path.Dir(files[i]))])
			add(byFolder["."]) // the root has the module's name, not its folder's
		}
		naming := importsOrString.FindAllString(string(tree.Read(".", files[i])), -1)
		for _, name := range pathPart.FindAllString(strings.Join(naming, " "), -1) {
			add(byName[name])
		}
	}
	return files
}

var exit = regexp.MustCompile(`(\b|_)([eE]xit|exec|quit)\b`)

// AddsExit reports whether a source file ends its process in more places than it did.
func AddsExit(change Change) bool {
	return slices.ContainsFunc(change.Patch[:min(len(change.Patch), maxRead)], func(changed checks.Change) bool {
		count := func(tree *lang.Tree) int { return len(exit.FindAllIndex(tree.Read(".", changed.Path), -1)) }
		return ecosystem.OfSource(changed.Path) != nil && count(change.After) > count(change.Before)
	})
}
