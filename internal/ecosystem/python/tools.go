package python

import (
	"path"
	"slices"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// tools are run by the name of their package.
var tools = []string{"pytest", "ruff", "mypy", "flake8", "black", "isort", "pylint", "coverage", "tox"}

// managers make environments, so they must not be installed in one.
const managers = "uv poetry pdm"

// fetchProgram installs a package in an environment of its own. Only the program of its name goes on PATH.
func fetchProgram(p *lang.Planner, requirement string) []lang.Command {
	program := packageName(requirement)
	home := path.Join(lang.ToolsDir, program+"-"+digest.Of(requirement)[:8])
	p.AddPath(home + "/only")
	programs := program
	if program == "uv" {
		programs = "{uv,uvx}"
	}
	script := `mkdir -p "` + home + `/only"; cd "` + home + `"; ` + project{Planner: p}.venv("create", nil) +
		pipInstall + lang.Quote(requirement) + "; ln -sf ../.venv/bin/" + programs + " only/"
	return p.Cached(lang.FetchTool("fetching "+program, script))
}

// fetchManager gets a package manager if the machine lacks it, or if the project insists on a version.
func (p project) fetchManager(program string) []lang.Command {
	version := ""
	if program == "uv" {
		version = parsePyproject(p.Manifest(".", "pyproject.toml")).requiredUV()
	}
	if version == "" && p.Installed(program) {
		return nil
	}
	return fetchProgram(p.Planner, program+version)
}

// missingTools lists the programs that calls run, that the machine lacks and that a workflow installs with pip.
func missingTools(p *lang.Planner, calls []lang.Call) (requirements []string) {
	for _, call := range calls {
		program := call.Program()
		if p.Lacks(program) && !lang.OneOf(program, managers) {
			if requirement := pinnedTools(p)[program]; requirement != "" {
				requirements = lang.AppendNew(requirements, requirement)
			}
		}
	}
	return requirements
}

// ensure puts a tool in .venv.
func ensure(requirement string) string {
	return "[ -x .venv/bin/" + packageName(requirement) + " ] || " + pipInstall + lang.Quote(requirement)
}

// ensurePytest ends a script that fills .venv. The machine's own pytest would not see the environment.
func (p project) ensurePytest() string {
	if !p.HasBelow(p.dir, pytestFile.MatchString) && !runs(p.ownCalls(), "pytest") {
		return ""
	}
	return "\n" + ensure("pytest") + " || venv borrow" // tests may well run without it
}

// installTools installs the tools that a check runs and its project may not list, in the workflow's version.
func (p project) installTools(hasVenv bool) (commands []lang.Command) {
	calls := p.ownCalls()
	requirements := missingTools(p.Planner, calls)
	for _, tool := range tools {
		isListed := slices.ContainsFunc(requirements, func(r string) bool { return packageName(r) == tool })
		if runs(calls, tool) && !isListed {
			requirements = append(requirements, tool)
		}
	}
	for _, requirement := range requirements {
		tool := packageName(requirement)
		if hasVenv && requirement == tool && tool != "pytest" {
			if pinned := pinnedTools(p.Planner)[tool]; pinned != "" {
				requirement = pinned
			}
		}
		asModule := slices.ContainsFunc(calls, func(c lang.Call) bool {
			at := slices.Index(c.Words, tool)
			return at > 0 && c.Words[at-1] == "-m"
		})
		var script string
		switch {
		case hasVenv && tool == "pytest": // ensurePytest sees to it
		case hasVenv || !p.Installed(tool):
			script = p.newVenv() + ensure(requirement)
		case asModule:
			// The machine's program may belong to another interpreter.
			found := "python3 -c 'import " + tool + "' 2>/dev/null"
			script = "if " + found + "; then exit; fi\n" +
				p.venv("create", p.versions) + "venv borrow; " + found + " || " + ensure(tool)
		}
		if script != "" {
			commands = append(commands, p.command("pip install "+tool, script))
		}
	}
	return commands
}

// prepareTox makes the environments of each call of tox, which then finds them ready.
func (p project) prepareTox() (commands []lang.Command) {
	for _, call := range p.ownCalls() {
		if call.Program() != "tox" {
			continue
		}
		words := call.Words[1:]
		if at := slices.Index(words, "--"); at >= 0 {
			words = words[:at]
		}
		script := `export PIP_FIND_LINKS="` + wheelhouse + `"; mkdir -p "$PIP_FIND_LINKS"; tox run --notest`
		for _, arg := range lang.ParseArguments(words, "-e -f -m -c --conf") {
			if lang.OneOf(arg.Option, "-e -f -m -c --conf") && lang.IsLiteral(arg.Value) {
				script += " " + arg.Option + " " + lang.Quote(arg.Value)
			}
		}
		p.manifests("tox.ini", "tox.toml")
		commands = append(commands, lang.Command{Name: "tox --notest", Dir: call.Dir, Script: script})
	}
	return commands
}

// hidePackages moves the packages out of the tree, for the linters that would read all of .venv.
// It comes last, because installers do not expect the link.
func (p project) hidePackages() []lang.Command {
	readsAll := func(c lang.Call) bool { return lang.OneOf(c.Program(), "flake8 pycodestyle pyflakes yamllint bandit") }
	if p.Unconfined || !slices.ContainsFunc(p.ownCalls(), readsAll) {
		return nil
	}
	const script = `for folder in .venv/lib/python*; do
	[ ! -d "$folder" ] || { moved=$(mktemp -d ~/packages-XXXXXX)/lib; mv "$folder" "$moved"; ln -s "$moved" "$folder"; }
done`
	return []lang.Command{p.command("moving the packages", script)}
}
