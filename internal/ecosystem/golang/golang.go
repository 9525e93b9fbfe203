// Package golang holds what Handoff knows about Go.
package golang

import (
	"path"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// Language is Go.
var Language = lang.Language{
	Name:         "Go",
	PrintVersion: "go version",
	Patterns: lang.Patterns{
		lang.CompilesTests: {`go test( .*)? -c`},
		lang.RunsTests:     {`go( -C \S+)? test|gotestsum|ginkgo`},
		lang.Lints:         {`go( -C \S+)? vet|golangci-lint|staticcheck|revive|(gofmt|gofumpt|goimports)( .*)? -[ld]`},
		lang.Compiles:      {`go( -C \S+)? build`},
		lang.HasInit:       {`golangci-lint`},
		lang.AddsPackage:   {`go get`},
		lang.Prepares:      {`go (mod (download|tidy$|vendor)|get)`},
		lang.Serves:        {`air|go run (\S*/)?server(\.\w+|/main\.go)?$`},
		lang.Launcher:      {`go tool`},
		lang.ListsFiles:    {`gofmt|gofumpt|goimports`},
		lang.Disarmed:      {`go test(?: .*)? (-list|-n|-count[= ]0|-exec[= ](?:/bin/)?true)(?:=.*)?`},
		lang.FormatsByTask: {`go`},
		lang.Edits:         {`(gofmt|gofumpt|goimports) (.* )?-w( |$)|go (get|mod tidy)`},

		lang.NamedLinter:     {`golangci(-lint)?|staticcheck|vet|gofmt|gofumpt|goimports`},
		lang.NamedLanguage:   {`go|golang`},
		lang.NamedLayer:      {`back-?end`},
		lang.OwnProgram:      {`go|gofmt|golangci-lint|staticcheck|gotestsum`},
		lang.RunsAlone:       {`staticcheck|govulncheck|gotestsum`},
		lang.NeedsArguments:  {`go|gofmt|gofumpt|goimports|golangci-lint`},
		lang.AlsoEnglish:     {`go`},
		lang.Subcommand:      {`go (test|vet|build|run|fmt|mod|generate|install|get|list|tool|work|version|env|-.*)`},
		lang.TaskRunner:      {`mage`},
		lang.DisarmingOption: {`--issues-exit-code[= ]0`},

		lang.ProjectFile:   {`go\.mod`},
		lang.CheckerConfig: {`\.golangci\.(ya?ml|toml|json)|staticcheck\.conf|\.?revive\.toml`},
		lang.TestFile:      {`.+_test\.go`},
		lang.SourceFile:    {`.+\.go`},
		lang.LockFile:      {`go\.(work\.)?sum`},
		lang.GeneratedFile: {`.+\.(pb|gen)\.go|zz_generated.*\.go|.+_gen\.go`},

		lang.UsesTestLibrary: {`\btesting\.(T|TB)\b|/testify/`},
		// The systems that the sandbox does satisfy are left out.
		lang.SetsTestsApart: {`(?m)^//go:build (?:[^!glu]|g[^o]|l[^i]|u[^n]|un[^i]|uni[^x])`},

		lang.CannotStart: {
			`go: (cannot find main module|go\.mod file not found)|no Go files in |pattern \S+: directory prefix `,
		},
		lang.ErrorLine: {`ok\s`},
		lang.NotDownloaded: {
			`module lookup disabled by GOPROXY=off|reading file:///home/sandbox/go/pkg/mod/cache/download/`,
		},
		lang.NoNetwork:    {`dial (?:tcp|udp).*: lookup `},
		lang.ImportFailed: {`no required module provides|missing go\.sum`},
	},
	Names: lang.Names{
		lang.Manifests:           "go.mod go.sum go.work go.work.sum gopkg.toml gopkg.lock",
		lang.ManifestPaths:       "**/vendor/modules.txt",
		lang.TestHooks:           "init TestMain SetupTest SetupSuite",
		lang.HomeCaches:          "go",
		lang.CredentialVariables: "GOENV",
		lang.InstallationMarks:   "pkg/tool",
		lang.RootVariables:       "GOROOT",
		lang.ImageCacheVariables: "GOPATH",
	},
	Env: lang.Env{
		lang.Online:  {"GOTOOLCHAIN": "auto"},
		lang.Offline: {"GOTOOLCHAIN": "local", "GOPROXY": "off"},
		// A toolchain is fetched by a command of its own, so that setup and checks use the same one.
		lang.WithMirrors: {"GOTOOLCHAIN": "local"},
		lang.OnHost:      {"GOTOOLCHAIN": "local"},
	},
	MissingTools: []lang.MissingTool{{
		Pattern: `(?m)^go: \S+ requires (go >= \S+)`,
		Cause:   "it needs %s, which is newer than the installed Go",
		Certain: true,
	}},
	Mirror: lang.Mirror{Query: []string{"go", "env"}, Configure: configureMirror, ForceProxy: forceProxy},

	FindChecks: findChecks,
	CheckActions: map[string]string{
		"golangci/golangci-lint-action": "golangci-lint run {args}",
		"dominikh/staticcheck-action":   "staticcheck ./...",
	},
	TestsCompile: true,
	Complete:     complete,
	Install:      install,
	SharedBuild:  &standardLibrary,
	Follow:       followGenerators,

	Runners: []lang.Runner{{
		Command: `go( -C \S+)? test|gotestsum`, ByPackage: true, Selects: "-run -test.run", Excludes: "-skip",
		Valued: `-tags -count -timeout -p -parallel -cpu -coverprofile -covermode -coverpkg -ldflags -gcflags -mod -o
			-shuffle -bench -benchtime -vet -exec -C --format -f --junitfile --jsonfile`,
	}},
	Scan:         scanner.Scan,
	FindTests:    tests.Find,
	PublicAPI:    publicAPI,
	Dependencies: dependencies,

	CleanOutput:        func(lines []string) []string { return dropPassingLogs(unwrapJSON(lines)) },
	Recorder:           recorder,
	Probing:            &probing,
	Readers:            []lang.Reader{{Read: readGoTest, Priority: 1}},
	CountTests:         `export GOFLAGS="${GOFLAGS:+$GOFLAGS }-v"; `,
	IsProductCode:      isProductCode,
	FoldersArePackages: true,
}

var (
	fixtureFolder = regexp.MustCompile(`(^|/)(testdata|tests?|e2e)/`)
	generateLine  = regexp.MustCompile(`(?m)^//go:generate (.*)`)
)

// isProductCode holds for most folders, because a package may well be called "fixtures".
func isProductCode(file string) bool {
	return path.Ext(file) == ".go" && !fixtureFolder.MatchString(file)
}

func findChecks(tree *lang.Tree, dir string) []lang.Task {
	if !tree.Has(dir, "go.mod") {
		return nil
	}
	return []lang.Task{
		{Tool: "go", Name: "test", Run: "go test ./..."},
		{Tool: "go", Name: "vet", Run: "go vet ./..."},
		{Tool: "go", Name: "fmt", Run: "gofmt -l .", OnDemand: true},
	}
}

var namesNoPackage = regexp.MustCompile(`^go (build|test|vet)( -[\w=]+)*$`)

// complete reads "go vet" as all packages, in a folder that is no package itself.
func complete(tree *lang.Tree, dir, script string) string {
	isOwnFile := func(file string) bool { return path.Ext(file) == ".go" && path.Dir(file) == dir }
	if namesNoPackage.MatchString(script) && !tree.HasBelow(dir, isOwnFile) {
		return script + " ./..."
	}
	return script
}

func followGenerators(tree *lang.Tree, from lang.Check) []lang.Check {
	if !strings.Contains(from.Script, "go generate") {
		return nil
	}
	var scripts []lang.Check
	for _, file := range tree.Files {
		if path.Ext(file) != ".go" || !lang.Within(file, from.Dir) || lang.IsAuxiliary(path.Dir(file)) {
			continue
		}
		for _, m := range generateLine.FindAllSubmatch(tree.Read(".", file), -1) {
			scripts = append(scripts, lang.Check{Dir: from.Dir, Script: string(m[1])})
		}
	}
	return scripts
}
