package golang

import (
	"cmp"
	"path"
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	packageAtVersion = regexp.MustCompile(`^\w[\w.~/-]*@[\w.+-]+$`)
	majorSuffix      = regexp.MustCompile(`/v\d+$`)
	lintConfigV2     = regexp.MustCompile(`(?m)^\s*"?version"?\s*[:=]\s*["']?2`)
)

// fetchPinnedTools builds the programs that a check runs, that the machine lacks and that a workflow installs.
func fetchPinnedTools(p *lang.Planner) (commands []lang.Command) {
	for _, call := range p.Calls() {
		if !p.Lacks(call.Program()) {
			continue
		}
		for _, tool := range pinnedTools(p) {
			name, _, _ := strings.Cut(tool, "@")
			if path.Base(majorSuffix.ReplaceAllString(name, "")) != call.Program() {
				continue
			}
			bin := lang.ToolsDir + "/go-" + digest.Of(tool)[:12]
			p.AddPath(bin)
			script := `CGO_ENABLED=0 GOFLAGS= GOTOOLCHAIN=auto GOBIN="` + bin + `" go install ` + tool
			commands = append(commands, p.Cached(lang.FetchTool("go install "+call.Program(), script))...)
			break
		}
	}
	return commands
}

// pinnedTools lists what the workflows install, each as package@version.
func pinnedTools(p *lang.Planner) (tools []string) {
	add := func(tool string) {
		if packageAtVersion.MatchString(tool) {
			tools = append(tools, tool)
		}
	}
	for _, job := range p.Jobs() {
		for _, action := range job.Actions {
			version := cmp.Or(action.With["version"], "latest")
			switch action.Name {
			case "golangci/golangci-lint-action":
				add(golangciLint(p.Tree, version))
			case "dominikh/staticcheck-action":
				add("honnef.co/go/tools/cmd/staticcheck@" + version)
			}
		}
		for _, call := range job.Calls {
			args, _ := call.After("go install")
			for _, arg := range args {
				add(arg)
			}
		}
	}
	return tools
}

// golangciLint names a release. Its major version is part of the path, and "latest" goes by the configuration's.
func golangciLint(tree *lang.Tree, version string) string {
	if version != "latest" {
		version = "v" + strings.TrimPrefix(version, "v")
	}
	settings := tree.Text(".", ".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")
	hasOldSettings := settings != "" && !lintConfigV2.MatchString(settings)
	if strings.HasPrefix(version, "v1") || (version == "latest" && hasOldSettings) {
		return "github.com/golangci/golangci-lint/cmd/golangci-lint@" + version
	}
	return "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@" + version
}
