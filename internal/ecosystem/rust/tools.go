package rust

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var crateSpec = regexp.MustCompile(`^(\w[\w-]*)(@\d[\w.-]*)?$`)

// ownSubcommands come with a toolchain.
const ownSubcommands = "test build check clippy fmt doc run bench fetch metadata tree package install"

// fetchPinnedTools builds the programs and Cargo subcommands that a check
// runs, that the machine lacks and that a workflow installs from crates.io.
func fetchPinnedTools(p *lang.Planner) (commands []lang.Command) {
	for _, call := range p.Calls() {
		program := programOf(call)
		if !p.Lacks(program) {
			continue
		}
		for _, crate := range pinnedCrates(p.Jobs()) {
			name, _, _ := strings.Cut(crate, "@")
			if strings.TrimSuffix(name, "-cli") != program {
				continue
			}
			root := lang.ToolsDir + "/cargo-" + digest.Of(crate)[:12]
			p.AddPath(root + "/bin")
			// The project's toolchain file has no say in /. An optimised build would take several times as long.
			script := `cd /; cargo install --locked --debug --root "` + root + `" ` + crate
			commands = append(commands, p.Cached(lang.FetchTool("cargo install "+crate, script))...)
			break
		}
	}
	return commands
}

// programOf is the program that a call needs, which for `cargo x` is cargo-x.
func programOf(call lang.Call) string {
	args, _ := call.After("cargo")
	for _, word := range args {
		if lang.OneOf(word, ownSubcommands) {
			break
		}
		if !strings.HasPrefix(word, "+") && !strings.HasPrefix(word, "-") {
			return "cargo-" + word
		}
	}
	return call.Program()
}

// pinnedCrates lists what the workflows install, each as name or name@version.
func pinnedCrates(jobs []lang.Job) (crates []string) {
	add := func(crate, version string) {
		crate = strings.TrimSuffix(strings.TrimSpace(crate), "@latest")
		if strings.HasPrefix(crate, "nextest") {
			crate = "cargo-" + crate // the action's short name
		}
		if version != "" {
			crate += "@" + strings.TrimPrefix(version, "=")
		}
		if crateSpec.MatchString(crate) {
			crates = append(crates, crate)
		}
	}
	for _, job := range jobs {
		for _, action := range job.Actions {
			if action.Name != "taiki-e/install-action" {
				continue
			}
			// It installs programs of other languages too, whose names may be a stranger's on crates.io.
			for tool := range strings.SplitSeq(action.With["tool"]+","+action.Ref, ",") {
				tool = strings.TrimSpace(tool)
				if strings.HasPrefix(tool, "cargo-") || strings.HasPrefix(tool, "nextest") {
					add(tool, "")
				}
			}
		}
		for _, call := range job.Calls {
			words, ok := call.After("cargo install")
			if !ok {
				words, _ = call.After("cargo binstall")
			}
			var names []string
			var version string
			fromRegistry := true
			for _, arg := range lang.ParseArguments(words, "--version --vers --features -F --root --bin") {
				switch arg.Option {
				case "":
					names = append(names, arg.Value)
				case "--version", "--vers":
					version = arg.Value
				case "--git", "--path", "--registry", "--index":
					fromRegistry = false
				}
			}
			for _, name := range names {
				if fromRegistry {
					add(name, version)
				}
			}
		}
	}
	return crates
}
