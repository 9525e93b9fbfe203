package setup

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/handoff-gate/handoff/internal/shell"
)

// pythonInstall fills dir/.venv, or returns nothing if there is nothing to install.
func (t *tree) pythonInstall(dir string, p pyproject, versions []string) []Command {
	uses := func(program string) bool {
		return t.has(dir, "pyproject.toml") && t.anyCheckCalls(program)
	}
	var commands []Command
	switch pip := t.pipArguments(dir, p); {
	case t.file(dir, "uv.lock") != nil && (pip != "" || len(p.Tool.UV.Workspace.Members) > 0) || uses("uv") && p.Project != nil:
		commands = append(t.pythonManager(dir, "uv"), t.uvSync(dir, p, versions))
	case p.Tool.Poetry != nil && (pip != "" || uses("poetry")) || t.has(dir, "poetry.lock") && pip != "":
		script := t.newVenv(versions) + "poetry install --no-interaction"
		if pins := t.poetryPins(dir); pins != "" {
			script = `export PIP_CONSTRAINT="$(mktemp)"; printf '%s\n' ` + pins + ` >"$PIP_CONSTRAINT"` + "\n" + script
		}
		if pip != "" {
			// Poetry knows nothing of the machine's package mirror.
			script += " || " + pipInstall + pip
		}
		commands = append(t.pythonManager(dir, "poetry"), Command{Name: "poetry install", Dir: dir, Script: script})
	case pip != "":
		commands = []Command{{Name: "pip install", Dir: dir, Script: t.newVenv(versions) + pipInstall + pip}}
	default:
		return nil
	}
	if slices.ContainsFunc(t.Files, func(name string) bool { return within(name, dir) && pythonTest.MatchString(name) }) {
		// The machine's own pytest would not see the environment. Tests may well run without it.
		commands[len(commands)-1].Script += "\n" + ensure("pytest") + " || venv borrow"
	}
	return commands
}

func (t *tree) pythonManager(dir, program string) []Command {
	if t.Has(program) {
		return nil
	}
	home := toolsDir + "/" + program
	t.plan.path = appendNew(t.plan.path, home+"/only")
	return []Command{{Name: "fetching " + program, Dir: dir, HomeOnly: true, Script: `mkdir -p "` + home + `/only"; cd "` + home + `"; ` +
		t.venv("create", nil) + pipInstall + program + "; ln -sf ../.venv/bin/" + program + " only/"}}
}

// poetryPins lists the locked versions, for pip. A package that is locked twice, or from elsewhere, is left free.
func (t *tree) poetryPins(dir string) string {
	var lock struct {
		Package []struct {
			Name, Version string
			Source        struct{ Type string }
		}
	}
	_ = toml.Unmarshal(t.file(dir, "poetry.lock"), &lock) // Poetry reports a broken lock
	times := map[string]int{}
	for _, p := range lock.Package {
		times[p.Name]++
	}
	var pins []string
	for _, p := range lock.Package {
		if times[p.Name] == 1 && (p.Source.Type == "" || p.Source.Type == "legacy") {
			pins = append(pins, p.Name+"=="+p.Version)
		}
	}
	return quoteAll(pins)
}

func (t *tree) uvSync(dir string, p pyproject, versions []string) Command {
	flags := " --all-packages"
	for _, extra := range p.testExtras() {
		flags += " --extra " + extra
	}
	for _, group := range forTests(p.Groups) {
		flags += " --group " + group
	}
	t.plan.offline = appendNew(t.plan.offline, "UV_NO_SYNC=1")
	selections := []string{flags}
	for _, check := range t.Checks {
		if chosen := uvSelection.FindAllString(check.Script, -1); chosen != nil && check.calls("uv") && check.enters(dir) {
			selections = appendNew(selections, " --all-packages "+strings.Join(chosen, " "))
		}
	}
	// The interpreter is already chosen.
	script := t.newVenv(versions) + "export UV_PYTHON=$PWD/.venv/bin/python"
	for _, flags := range selections {
		script += "\nuv sync --inexact" + flags
		if t.has(dir, "uv.lock") {
			// A lock names the hosts of its files. The same versions may be on the machine's mirror.
			script += " --frozen || uv export --frozen --no-hashes" + flags + " | uv pip install -r -"
			t.plan.offline = appendNew(t.plan.offline, "UV_FROZEN=1")
		}
	}
	return Command{Name: "uv sync", Dir: dir, Script: script}
}

// pipArguments is empty for a project with no dependencies.
func (t *tree) pipArguments(dir string, p pyproject) string {
	var args []string
	for _, name := range t.Files {
		rest := strings.TrimPrefix(name, dir+"/")
		if path.Ext(name) == ".txt" && within(name, dir) && requirementsFile.MatchString(rest) && requirement.Match(t.file(dir, rest)) {
			args = append(args, "-r "+rest)
		}
	}
	for _, name := range p.testRequirements() {
		args = append(args, shell.Quote(name))
	}
	extras := p.testExtras()
	needs := len(args)+len(extras) > 0 || p.Project != nil && (len(p.Project.Dependencies) > 0 || slices.Contains(p.Project.Dynamic, "dependencies"))
	if poetry := p.Tool.Poetry; poetry != nil {
		needs = needs || slices.ContainsFunc(slices.Collect(maps.Keys(poetry.Dependencies)), func(name string) bool { return name != "python" })
	}
	needs = needs || needsInstall.Match(slices.Concat(t.file(dir, "pyproject.toml"), t.file(dir, "setup.py"), t.file(dir, "setup.cfg"))) || t.readsOwnMetadata(dir)
	if setupRequires.Match(slices.Concat(t.file(dir, "setup.py"), t.file(dir, "setup.cfg"))) {
		needs, extras = true, strings.Fields("test tests testing dev") // pip only warns of an unknown extra
	}
	if !needs || p.Project == nil && p.Tool.Poetry == nil && !t.has(dir, "setup.py") {
		return strings.Join(args, " ")
	}
	project := "."
	if len(extras) > 0 {
		project += "[" + strings.Join(extras, ",") + "]"
	}
	editable := strings.Join(append([]string{"-e " + shell.Quote(project)}, args...), " ")
	if p.Project == nil {
		return editable
	}
	// An application may list its dependencies and yet be no package that can be built.
	for _, name := range p.Project.Dependencies {
		args = append(args, shell.Quote(name))
	}
	for _, extra := range p.testExtras() {
		list, _ := p.Project.Extras[extra].([]any)
		for _, name := range texts(list) {
			args = append(args, shell.Quote(name))
		}
	}
	if len(args) == 0 || p.Build.Requires != nil {
		return editable
	}
	return editable + " || " + pipInstall + strings.Join(args, " ")
}
