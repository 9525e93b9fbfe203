package golang

import (
	"go/parser"
	"go/token"
	"go/version"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// maxScannedFiles bounds the search for imports. A package that it misses is built in the repository's own cache.
const maxScannedFiles = 2000

// standardLibrary builds and vets a test that only imports packages, which caches them as any other test needs them.
var standardLibrary = lang.SharedBuild{
	Uses: importedPackages,
	List: `go list std | grep -vE '(^|/)(internal|vendor)(/|$)'`,
	Script: func(packages []string) string {
		return `go mod init shared; { echo package shared; printf 'import _ "%s"\n' ` + lang.QuoteAll(packages) +
			`; } >shared_test.go; ` + buildScript
	},
}

// importedPackages lists none for a tree that will be built by another Go than the installed one.
func importedPackages(tree *lang.Tree, machine lang.Machine) []string {
	modules := tree.DirsWith("go.mod")
	if len(modules) == 0 {
		return nil
	}
	declared, _ := parseModFile(tree.Read(modules[0], "go.mod"))
	installed := installedVersion(machine)
	if slices.ContainsFunc(declared, func(wanted string) bool { return version.Compare(wanted, installed) > 0 }) {
		return nil
	}
	sources := slices.DeleteFunc(slices.Clone(tree.Files), func(file string) bool {
		return path.Ext(file) != ".go" || lang.IsAuxiliary(path.Dir(file))
	})
	packages := map[string]bool{"testing": true}
	for _, file := range sources[:min(len(sources), maxScannedFiles)] {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, tree.Read(".", file), parser.ImportsOnly)
		if err != nil {
			continue
		}
		for _, imported := range parsed.Imports {
			packages[strings.Trim(imported.Path.Value, "\"`")] = true
		}
	}
	return slices.Sorted(maps.Keys(packages))
}

func installedVersion(machine lang.Machine) string {
	installed, _, _ := strings.Cut(machine.Ask("go", "env", "GOVERSION"), " ")
	return installed
}
