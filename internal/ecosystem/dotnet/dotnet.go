// Package dotnet holds what Handoff knows about .NET. It does not install its dependencies.
package dotnet

import (
	"path"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// Language is C# and F#.
var Language = lang.Language{
	Name: ".NET",
	Patterns: lang.Patterns{
		lang.RunsTests:     {`dotnet test`},
		lang.Compiles:      {`dotnet build`},
		lang.Formats:       {`dotnet format`},
		lang.Prepares:      {`dotnet restore`},
		lang.Serves:        {`dotnet watch`},
		lang.FormatsByTask: {`dotnet`},

		lang.NeedsArguments: {`dotnet`},

		lang.ProjectFile: {`.+\.(slnx?|[cf]sproj)`},
		lang.SourceFile:  {`.+\.[cf]s`},
	},
	Names: lang.Names{
		lang.Manifests: `*.{csproj,fsproj,vbproj,nuspec} packages.config packages.lock.json directory.packages.props
			nuget.config paket.dependencies paket.lock`,
		lang.RootVariables: "DOTNET_ROOT",
	},
	FindChecks:  findChecks,
	Runners:     []lang.Runner{{Command: `dotnet test`, Selects: "--filter", IgnoresOperands: true}},
	Scan:        lang.NewScanner(lang.Syntax{Comment: lang.SlashComment, Text: lang.QuotedText}).Scan,
	RunsMembers: func(tree *lang.Tree, dir, _ string) bool { return hasFile(tree, dir, "*.sln*") },
}

func findChecks(tree *lang.Tree, dir string) []lang.Task {
	if !hasFile(tree, dir, "*.sln*") && !hasFile(tree, dir, "*[Tt]est*.[cf]sproj") {
		return nil
	}
	return []lang.Task{{Tool: "dotnet", Name: "test", Run: "dotnet test"}}
}

func hasFile(tree *lang.Tree, dir, glob string) bool {
	return tree.HasBelow(dir, func(file string) bool {
		matches, _ := path.Match(glob, path.Base(file)) // the globs are ours
		return matches && path.Dir(file) == dir
	})
}
