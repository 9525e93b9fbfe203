package setup

import (
	"go/version"
	"regexp"
	"slices"
	"strings"
)

var (
	goRequires = regexp.MustCompile(`(?m)^\s*require\b`)
	goDeclares = regexp.MustCompile(`(?m)^\s*(?:go\s+|toolchain\s+go)(\d[\w.]*)`)
	goTool     = regexp.MustCompile(`^\w[\w.~/-]*@[\w.+-]+$`)
)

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
		if manifest != nil {
			// With -exec, the tests are built and vetted as usual, and `true` runs in their place.
			t.plan.Builds = append(t.plan.Builds, Command{Script: "go test -exec=true -count=1 ./... || true; go vet ./...", Dir: dir, Key: hash(manifest), language: golang})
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

// goTools fetches what `go run x@v` needs.
func (t *tree) goTools() (commands []Command) {
	for _, check := range t.Checks {
		for _, call := range check.Calls {
			if len(call) < 3 || call[0] != "go" || !oneOf(call[1], "run install") {
				continue
			}
			i := 2 + slices.IndexFunc(call[2:], func(word string) bool { return !strings.HasPrefix(word, "-") })
			if !goTool.MatchString(call[i]) {
				continue
			}
			commands = append(commands, Command{Name: "go install " + call[i], Dir: ".", HomeOnly: true,
				Script: `GOTOOLCHAIN=auto GOBIN="` + toolsDir + `/go-bin" go install ` + call[i]})
			// Go asks a proxy about the module on every run, and its downloads can serve as one.
			t.plan.offline = appendNew(t.plan.offline, `GOPROXY="file://$HOME/go/pkg/mod/cache/download" GOSUMDB=off`)
			if !slices.ContainsFunc(t.plan.path, func(dir string) bool { return strings.HasPrefix(dir, toolsDir+"/go1") }) {
				t.plan.offline = appendNew(t.plan.offline, "GOTOOLCHAIN=auto")
			}
		}
	}
	return commands
}
