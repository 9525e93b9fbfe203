package node

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// fetchPinnedTools gets the programs that a check runs, that neither the
// machine nor a manifest has, and that a workflow installs with `npm install -g`.
func fetchPinnedTools(p *lang.Planner, declared map[string]bool) (commands []lang.Command) {
	for _, call := range p.Calls() {
		program := call.Program()
		if !p.Lacks(program) || declared[program] || lang.OneOf(program, "pnpm yarn bun") {
			continue
		}
		for _, spec := range globalInstalls(p.Jobs()) {
			name := packageSpec.FindStringSubmatch(spec)[1]
			if declared[name] || programOf(name) != program {
				continue
			}
			prefix := lang.ToolsDir + "/npm-" + digest.Of(spec)[:12]
			p.AddPath(prefix + "/bin")
			script := `cd /; npm install --global --no-audit --no-fund --prefix "` + prefix + `" ` + spec
			commands = append(commands, p.Cached(lang.FetchTool("npm install "+spec, script))...)
			break
		}
	}
	return commands
}

// programOf guesses the name of a package's program.
func programOf(name string) string {
	if name == "typescript" {
		return "tsc"
	}
	return path.Base(strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(name, "-cli"), "/cli"), "@"))
}

func globalInstalls(jobs []lang.Job) (specs []string) {
	for _, job := range jobs {
		for _, call := range job.Calls {
			find := func(words string) int {
				return slices.IndexFunc(call.Words, func(word string) bool { return lang.OneOf(word, words) })
			}
			isGlobal := find("-g --global global") >= 0
			at := find("install i add")
			if !lang.OneOf(call.Program(), "npm pnpm yarn bun") || !isGlobal || at < 0 {
				continue
			}
			for _, word := range call.Words[at+1:] {
				if packageSpec.MatchString(word) {
					specs = append(specs, word)
				}
			}
		}
	}
	return specs
}
