package python

import (
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// installDependencies fills .venv, or returns nil if there is nothing to install.
func (p project) installDependencies() []lang.Command {
	checksUse := func(program string) bool { return p.Has(p.dir, "pyproject.toml") && runs(p.ownCalls(), program) }
	pip := p.pipArguments()
	hasDependencies := pip != ""
	hasUVLock := p.Manifest(p.dir, "uv.lock") != nil
	isUVWorkspace := len(p.manifest.Tool.UV.Workspace.Members) > 0

	var commands []lang.Command
	switch {
	case hasUVLock && (hasDependencies || isUVWorkspace), p.manifest.Project != nil && checksUse("uv"):
		commands = append(p.fetchManager("uv"), p.uvSync())
	case p.manifest.Tool.Poetry != nil && (hasDependencies || checksUse("poetry")),
		p.Has(p.dir, "poetry.lock") && hasDependencies:
		commands = append(p.fetchManager("poetry"), p.poetryInstall(pip))
	case hasDependencies:
		if checksUse("pdm") {
			commands = p.fetchManager("pdm") // `pdm run` takes .venv as it finds it
		}
		commands = append(commands, p.command("pip install", p.newVenv()+pipInstall+pip))
	default:
		return nil
	}
	commands[len(commands)-1].Script += p.ensurePytest()
	return commands
}

func (p project) poetryInstall(pipArguments string) lang.Command {
	script := p.newVenv() + "poetry install --no-interaction" + p.poetrySelection()
	if pins := p.poetryPins(); len(pins) > 0 {
		constrain := `export PIP_CONSTRAINT="$(mktemp)"; printf '%s\n' ` + lang.QuoteAll(pins) + ` >"$PIP_CONSTRAINT"`
		script = constrain + "\n" + script
	}
	if pipArguments != "" {
		// Poetry knows nothing of the machine's package mirror.
		script += " || " + pipInstall + pipArguments
	}
	return p.command("poetry install", script)
}

// poetrySelection repeats the extras and groups that a check or its workflow installs.
func (p project) poetrySelection() (flags string) {
	for _, call := range slices.Concat(p.workflowCalls(), p.ownCalls()) {
		words, ok := call.After("poetry install")
		if !ok {
			words, _ = call.After("poetry sync")
		}
		for _, arg := range lang.ParseArguments(words, "--with --only -E --extras") {
			switch {
			case !p.owns(call.Dir), !lang.IsLiteral(arg.Value):
			case lang.OneOf(arg.Option, "--all-extras --all-groups"):
				flags += " " + arg.Option
			case lang.OneOf(arg.Option, "--with --only"):
				flags += " --with " + lang.Quote(arg.Value)
			case lang.OneOf(arg.Option, "-E --extras"):
				flags += " --extras " + lang.Quote(arg.Value)
			}
		}
	}
	return flags
}

// poetryPins lists the locked versions, for pip. A package that is locked twice, or from elsewhere, is left free.
func (p project) poetryPins() (pins []string) {
	var lock struct {
		Package []struct {
			Name, Version string
			Source        struct{ Type string }
		}
	}
	_ = toml.Unmarshal(p.Manifest(p.dir, "poetry.lock"), &lock) // Poetry reports a broken lock file
	times := map[string]int{}
	for _, locked := range lock.Package {
		times[locked.Name]++
	}
	for _, locked := range lock.Package {
		fromIndex := slices.Contains([]string{"", "legacy"}, locked.Source.Type)
		if times[locked.Name] == 1 && fromIndex {
			pins = append(pins, locked.Name+"=="+locked.Version)
		}
	}
	return pins
}
