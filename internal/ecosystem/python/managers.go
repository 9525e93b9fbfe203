package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

var uvSelection = regexp.MustCompile(`--all-(?:extras|groups)\b|--(?:extra|group)[ =][\w.-]+`)

// installDependencies fills .venv, or returns nil if there is nothing to install.
func (p project) installDependencies() []lang.Command {
	checksUse := func(program string) bool { return p.Has(p.dir, "pyproject.toml") && p.AnyCheckRuns(program) }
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
		commands = append(commands, p.command("pip install", p.newVenv()+pipInstall+pip))
	default:
		return nil
	}
	if p.HasBelow(p.dir, pytestFile.MatchString) {
		// The machine's own pytest would not see the environment. Tests may well run without it.
		commands[len(commands)-1].Script += "\n" + ensure("pytest") + " || venv borrow"
	}
	return commands
}

// fetchManager gets a package manager that the machine lacks. Only its own program goes on PATH.
func (p project) fetchManager(program string) []lang.Command {
	if p.Installed(program) {
		return nil
	}
	home := path.Join(lang.ToolsDir, program)
	p.AddPath(home + "/only")
	script := `mkdir -p "` + home + `/only"; cd "` + home + `"; ` +
		p.venv("create", nil) + pipInstall + program + "; ln -sf ../.venv/bin/" + program + " only/"
	return []lang.Command{lang.Fetch("fetching "+program, p.dir, script)}
}

func (p project) poetryInstall(pipArguments string) lang.Command {
	script := p.newVenv() + "poetry install --no-interaction"
	if pins := p.poetryPins(); len(pins) > 0 {
		constrain := `export PIP_CONSTRAINT="$(mktemp)"; printf '%s\n' ` + quoteAll(pins) + ` >"$PIP_CONSTRAINT"`
		script = constrain + "\n" + script
	}
	if pipArguments != "" {
		// Poetry knows nothing of the machine's package mirror.
		script += " || " + pipInstall + pipArguments
	}
	return p.command("poetry install", script)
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

func (p project) uvSync() lang.Command {
	flags := " --all-packages"
	for _, extra := range p.manifest.testExtras() {
		flags += " --extra " + extra
	}
	for _, group := range testGroups(p.manifest.Groups) {
		flags += " --group " + group
	}
	p.SetOfflineEnv("UV_NO_SYNC=1")
	selections := []string{flags}
	for _, check := range p.Checks {
		chosen := uvSelection.FindAllString(check.Script, -1)
		if chosen != nil && check.Runs("uv") && check.Enters(p.dir) {
			selections = lang.AppendNew(selections, " --all-packages "+strings.Join(chosen, " "))
		}
	}
	// The interpreter is already chosen.
	script := p.newVenv() + "export UV_PYTHON=$PWD/.venv/bin/python"
	for _, flags := range selections {
		script += "\nuv sync --inexact" + flags
		if p.Has(p.dir, "uv.lock") {
			// A lock file names the hosts of its files. The same versions may be on the machine's mirror.
			script += " --frozen || uv export --frozen --no-hashes" + flags + " | uv pip install -r -"
			p.SetOfflineEnv("UV_FROZEN=1")
		}
	}
	return p.command("uv sync", script)
}
