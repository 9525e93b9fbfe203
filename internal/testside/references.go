package testside

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/testrun"
)

const (
	maxSearches = 40
	// maxDepth bounds a chain of helpers, and maxUsers the other files that are read to see if they use one.
	maxDepth = 3
	maxUsers = 30
)

var packageFiles = ecosystem.Names(lang.PackageFiles, "")

// A reference is a file of the base, or else of the head.
type reference struct {
	path   string
	onBase bool
}

// onlyTestsUse reports whether the test side refers to a file, and no other code does.
func (f *finder) onlyTestsUse(file reference, depth int) bool {
	if answer, known := f.known[file]; known || depth > maxDepth {
		return answer
	}
	f.known[file] = false // for files that refer to each other
	users := f.usersOf(file)
	f.users[file] = users
	isProduct := func(user string) bool {
		if testrun.RoleOf(user) != testrun.Code || slices.Contains(f.Scripts, user) || isCheckerConfig(user) {
			return false
		}
		return !helperName.MatchString(user) || !f.onlyTestsUse(reference{user, file.onBase}, depth+1)
	}
	f.known[file] = len(users) > 0 && !slices.ContainsFunc(users, isProduct)
	return f.known[file]
}

// usersOf lists the code that names a file. Data that nothing names may be found through its folder.
func (f *finder) usersOf(file reference) []string {
	if ecosystem.OfSource(file.path) != nil {
		return f.filesNaming(file, moduleName(file.path))
	}
	users := f.filesNaming(file, path.Base(file.path))
	dir := path.Dir(file.path)
	// A test may name one of the files that the product takes from a folder, as with templates.
	if len(users) > 0 && !helperName.MatchString(file.path) {
		return append(users, f.filesNaming(file, path.Base(dir))...)
	}
	for ; len(users) == 0 && dir != "."; dir = path.Dir(dir) {
		users = f.filesNaming(file, path.Base(dir))
	}
	return users
}

// moduleName is what an import of a source file has to say.
func moduleName(file string) string {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	l := ecosystem.OfSource(file)
	if slices.Contains(packageFiles, name) || (l.FoldersArePackages && name == strings.ToLower(name)) {
		return path.Base(path.Dir(file))
	}
	return name
}

// filesNaming finds a name as a part of a path in a string, or on the line of an import.
func (f *finder) filesNaming(file reference, name string) (users []string) {
	if f.searches++; f.searches > maxSearches || name == "." {
		return nil
	}
	tree := f.After
	if file.onBase {
		tree = f.Before
	}
	quoted := regexp.QuoteMeta(name)
	naming := regexp.MustCompile(`(?m)["'/=` + "`" + `]` + quoted + `(\.\w+)?(["'/ ` + "`" + `]|\r?$)|` +
		`^\W*(import|from|use|mod|go:embed|source)\b.*\b` + quoted + `\b`)
	read := 0
	for _, other := range f.Search(file.onBase, name) {
		isCode := ecosystem.OfSource(other) != nil || testrun.RoleOf(other) == testrun.Config || isCheckerConfig(other)
		if other == file.path || !isCode || action.IsManifest(other) {
			continue
		}
		if read++; read > maxUsers || naming.Match(tree.Read(".", other)) {
			users = append(users, other)
		}
	}
	return users
}
