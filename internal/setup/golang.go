package setup

import (
	"go/version"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
)

var (
	goRequires = regexp.MustCompile(`(?m)^\s*require\b`)
	goDeclares = regexp.MustCompile(`(?m)^\s*(?:go\s+|toolchain\s+go)(\d[\w.]*)`)
	goTool     = regexp.MustCompile(`\bgo[ \t]+(?:run|install)(?:[ \t]+(?:-tags[ \t]+\S+|-\S+))*[ \t]+["']?(\w[\w.~/-]*@[\w.+-]+)(?:$|[\s"';&|)])`)

	goWholeGraph = regexp.MustCompile(`\bgo[ \t]+(?:mod[ \t]+(?:tidy|vendor|verify|why|graph|download.* all)|list.* -m|work[ \t]+sync)\b`)
)

// goFromDownloads serves Go's downloads as its proxy, which it asks about `x@v` on every run.
const goFromDownloads = `GOPROXY="file://$HOME/go/pkg/mod/cache/download" GOSUMDB=off`

func (t *tree) golang() {
	var commands []Command
	newest, newestDir := "", ""
	for _, dir := range t.projects(golang, "go.mod", "go.work") {
		manifest := t.file(dir, "go.mod")
		t.file(dir, "go.sum")
		for _, m := range goDeclares.FindAllSubmatch(slices.Concat(manifest, []byte("\n"), t.file(dir, "go.work")), -1) {
			if declared := "go" + string(m[1]); version.Compare(declared, newest) > 0 {
				newest, newestDir = declared, dir
			}
		}
		if goRequires.Match(manifest) && !t.has(dir, "vendor/modules.txt") {
			commands = append(commands, Command{Name: "go mod download", Script: "go mod download", Dir: dir, HomeOnly: true})
		}
		if goRequires.Match(manifest) {
			commands = append(commands, t.goGraph(dir)...)
		}
		if manifest != nil {
			// With -exec, the tests are built and vetted as usual, and `true` runs in their place.
			t.plan.Builds = append(t.plan.Builds, Command{Script: "go test -exec=true -count=1 ./... || true; go vet ./...", Dir: dir, Key: digest.Of(manifest), language: golang})
		}
	}
	// Go has fetched toolchains since 1.21.
	if version.Compare(newest, "go1.21") > 0 && version.Compare(newest, t.GoVersion()) > 0 {
		link := toolsDir + "/" + newest
		t.plan.path = append(t.plan.path, link+"/bin")
		// The installed Go may do; if not, it says so itself.
		commands = slices.Insert(commands, 0, Command{Name: "fetching " + newest, Dir: newestDir, HomeOnly: true,
			Script: `if root=$(GOTOOLCHAIN=auto go env GOROOT); then mkdir -p "` + toolsDir + `"; ln -sfn "$root" "` + link + `"; fi`})
	}
	t.add(golang, append(commands, t.goTools()...))
}

// goGraph fetches what `go mod tidy` and its like need beyond the build: the dependencies of the dependencies' tests.
func (t *tree) goGraph(dir string) []Command {
	if !slices.ContainsFunc(t.reached(), func(c Check) bool { return goWholeGraph.MatchString(c.Script) }) {
		return nil
	}
	t.plan.offline = appendNew(t.plan.offline, goFromDownloads)
	// On a copy of go.mod, so that the check finds it as untidy as it was. The check reports its own errors.
	return []Command{{Name: "go mod tidy", Dir: dir, HomeOnly: true, Script: `copy=$(mktemp -d); cp go.mod "$copy"; [ ! -e go.sum ] || cp go.sum "$copy"
export GOWORK=off; go mod download -modfile="$copy/go.mod" all || true; go mod tidy -e -modfile="$copy/go.mod"; rm -r "$copy"`}}
}

// goTools fetches what `go run x@v` needs.
func (t *tree) goTools() (commands []Command) {
	for _, check := range t.reached() {
		for _, m := range goTool.FindAllStringSubmatch(check.Script, -1) {
			commands = append(commands, Command{Name: "go install " + m[1], Dir: ".", HomeOnly: true,
				Script: `GOTOOLCHAIN=auto GOBIN="` + toolsDir + `/go-bin" go install ` + m[1]})
			t.plan.offline = appendNew(t.plan.offline, goFromDownloads)
			if !slices.ContainsFunc(t.plan.path, func(dir string) bool { return strings.HasPrefix(dir, toolsDir+"/go1") }) {
				t.plan.offline = appendNew(t.plan.offline, "GOTOOLCHAIN=auto")
			}
		}
	}
	return commands
}
