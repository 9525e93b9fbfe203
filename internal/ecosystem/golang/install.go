package golang

import (
	"bytes"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	// proxyFromDownloads serves Go's downloads as its proxy, which it asks about `x@v` on every run.
	proxyFromDownloads = `GOPROXY="file://$HOME/go/pkg/mod/cache/download" GOSUMDB=off`
	// buildScript builds and vets the tests as usual, and runs `true` in their place.
	buildScript = "go test -exec=true -count=1 ./... || true; go vet ./..."
	// graphScript fetches what `go mod tidy` needs beyond the build: the dependencies of the dependencies' tests.
	// It works on a copy of go.mod, so that the check finds the file as untidy as it was.
	graphScript = `copy=$(mktemp -d); cp go.mod "$copy"; [ ! -e go.sum ] || cp go.sum "$copy"
export GOWORK=off; go mod download -modfile="$copy/go.mod" all || true; ` +
		`go mod tidy -e -modfile="$copy/go.mod"; rm -r "$copy"`
)

var (
	toolAtVersion = regexp.MustCompile(`\bgo[ \t]+(?:run|install)(?:[ \t]+(?:-tags[ \t]+\S+|-\S+))*` +
		`[ \t]+["']?(\w[\w.~/-]*@[\w.+-]+)(?:$|[\s"';&|)])`)
	usesWholeGraph = regexp.MustCompile(
		`\bgo[ \t]+(?:mod[ \t]+(?:tidy|vendor|verify|why|graph|download.* all)|list.* -m|work[ \t]+sync)\b`)
)

func install(p *lang.Planner) []lang.Command {
	var commands []lang.Command
	var newest, newestDir string
	needsGraph := func(c lang.Check) bool { return usesWholeGraph.MatchString(c.Script) }
	for _, dir := range p.Projects("go.mod", "go.work") {
		manifest := p.Manifest(dir, "go.mod")
		p.Manifest(dir, "go.sum")
		versions, hasRequirements := parseModFile(manifest)
		workVersions, _ := parseModFile(p.Manifest(dir, "go.work"))
		for _, declared := range append(versions, workVersions...) {
			if version.Compare(declared, newest) > 0 {
				newest = declared
				newestDir = dir
			}
		}
		if hasRequirements && !p.Has(dir, "vendor/modules.txt") {
			commands = append(commands, lang.Fetch("go mod download", dir, "go mod download"))
		}
		if hasRequirements && slices.ContainsFunc(p.Scripts(), needsGraph) {
			p.SetOfflineEnv(proxyFromDownloads)
			commands = append(commands, lang.Fetch("go mod tidy", dir, graphScript))
		}
		if manifest != nil {
			p.Builds = append(p.Builds, lang.Command{Script: buildScript, Dir: dir, Key: digest.Of(manifest)})
		}
	}
	toolchain := fetchToolchain(p, newest, newestDir)
	tools := fetchTools(p)
	if len(tools) > 0 && len(toolchain) == 0 {
		p.SetOfflineEnv("GOTOOLCHAIN=auto") // a tool may have fetched a newer Go for itself
	}
	return slices.Concat(toolchain, commands, tools, fetchPinnedTools(p))
}

// parseModFile reads a go.mod or go.work file: the versions of Go that it declares, and whether it requires a module.
func parseModFile(text []byte) (versions []string, hasRequirements bool) {
	file, err := modfile.ParseLax("go.mod", text, nil)
	if err != nil {
		// Go itself may be able to complete it, and otherwise says what is wrong.
		return nil, bytes.Contains(text, []byte("require"))
	}
	if file.Go != nil {
		versions = append(versions, "go"+file.Go.Version)
	}
	// ParseLax accepts directives of later releases, but leaves the toolchain in the syntax tree.
	for _, statement := range file.Syntax.Stmt {
		if line, ok := statement.(*modfile.Line); ok && len(line.Token) == 2 && line.Token[0] == "toolchain" {
			release, _, _ := strings.Cut(line.Token[1], "-") // a suffix may be any text
			versions = append(versions, release)
		}
	}
	return versions, len(file.Require) > 0
}

// fetchToolchain gets the Go that dir declares, if the installed one is older.
func fetchToolchain(p *lang.Planner, declared, dir string) []lang.Command {
	if version.Compare(declared, "go1.21") <= 0 {
		return nil // Go could not fetch toolchains before then
	}
	if version.Compare(declared, installedVersion(p.Machine)) <= 0 {
		return nil
	}
	link := lang.ToolsDir + "/" + declared
	p.AddPath(link + "/bin")
	// If this fails, the installed Go may still do. If it does not, it says so itself.
	script := `if root=$(GOTOOLCHAIN=auto go env GOROOT); then ` +
		`mkdir -p "` + lang.ToolsDir + `"; ln -sfn "$root" "` + link + `"; fi`
	return []lang.Command{lang.Fetch("fetching "+declared, dir, script)}
}

// fetchTools gets what `go run x@v` needs.
func fetchTools(p *lang.Planner) (commands []lang.Command) {
	for _, check := range p.Scripts() {
		for _, m := range toolAtVersion.FindAllStringSubmatch(check.Script, -1) {
			name := "go install " + m[1]
			script := `GOTOOLCHAIN=auto GOBIN="` + lang.ToolsDir + `/go-bin" ` + name
			commands = append(commands, lang.Fetch(name, ".", script))
			p.SetOfflineEnv(proxyFromDownloads)
		}
	}
	return commands
}
