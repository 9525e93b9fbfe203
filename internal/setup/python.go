package setup

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	// pythonTools are run by the name of their package.
	pythonTools = "pytest ruff mypy flake8 black isort pylint coverage"
	testGroups  = "test tests testing dev develop development lint typing"
	newVenv     = "python3 -m venv .venv; "
	pipInstall  = ".venv/bin/python -m pip install "
)

type poetryGroup struct{ Dependencies map[string]any }

type pyproject struct {
	Project *struct {
		Dependencies, Dynamic []string
		Extras                map[string]any `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry *struct {
			Dependencies map[string]any
			Dev          map[string]any `toml:"dev-dependencies"`
			Group        map[string]poetryGroup
		}
		UV struct {
			Dev       []string `toml:"dev-dependencies"`
			Workspace struct{ Members []string }
		}
	}
}

var (
	requirementsFile = regexp.MustCompile(`^(?:requirements(?:[-_./](?:base|common|dev|development|tests?|testing))?|(?:dev|tests?)[-_/]requirements)\.txt$`)
	requirement      = regexp.MustCompile(`(?m)^\s*[^#\s]`)
	setupRequires    = regexp.MustCompile(`install_requires|extras_require`)
	pythonTest       = regexp.MustCompile(`(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$`)
)

func (t *tree) python() {
	var commands []Command
	var venvs []string
	workspaces := map[string][]string{}
	dirs := t.projects(python, "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "requirements-test.txt")
	for _, dir := range dirs {
		var p pyproject
		_ = toml.Unmarshal(t.file(dir, "pyproject.toml"), &p) // the check itself reports a broken manifest
		// The requirements of a project's docs or tests are not a project.
		covered := oneOf(path.Base(dir), "doc docs") || oneOf(path.Base(dir), "test tests requirements") && slices.Contains(venvs, path.Dir(dir))
		for root, patterns := range workspaces {
			covered = covered || member(root, dir, patterns)
		}
		if covered {
			continue
		}
		workspaces[dir] = p.Tool.UV.Workspace.Members
		if install := t.pythonInstall(dir, p); install != nil {
			commands, venvs = append(commands, install...), append(venvs, dir)
		} else if slices.ContainsFunc(t.Files, func(name string) bool { return within(name, path.Join(dir, "src")) && path.Ext(name) == ".py" }) {
			t.plan.sources = append(t.plan.sources, path.Join(dir, "src"))
		}
	}
	t.add(python, append(commands, t.pythonTools(dirs, venvs)...))
}

// pythonInstall fills dir/.venv, or returns nothing if there is nothing to install.
func (t *tree) pythonInstall(dir string, p pyproject) []Command {
	uses := func(program string) bool {
		return t.has(dir, "pyproject.toml") && slices.ContainsFunc(t.Checks, func(c Check) bool { return c.calls(program) })
	}
	var commands []Command
	switch pip := t.pipArguments(dir, p); {
	case t.file(dir, "uv.lock") != nil && (pip != "" || len(p.Tool.UV.Workspace.Members) > 0) || uses("uv") && p.Project != nil:
		commands = append(t.pythonManager(dir, "uv"), t.uvSync(dir, p))
	case p.Tool.Poetry != nil && (pip != "" || uses("poetry")) || t.has(dir, "poetry.lock") && pip != "":
		t.file(dir, "poetry.lock")
		script := newVenv + "poetry install --no-interaction"
		if pip != "" {
			// Poetry knows nothing of the machine's package mirror.
			script += " || " + pipInstall + pip
		}
		commands = append(t.pythonManager(dir, "poetry"), Command{Name: "poetry install", Dir: dir, Script: script})
	case pip != "":
		commands = []Command{{Name: "pip install", Dir: dir, Script: newVenv + pipInstall + pip}}
	default:
		return nil
	}
	if slices.ContainsFunc(t.Files, func(name string) bool { return within(name, dir) && pythonTest.MatchString(name) }) {
		// The machine's own pytest would not see the environment. Tests may well run without it.
		commands[len(commands)-1].Script += "\n" + ensure("pytest") + " || true"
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
		newVenv + pipInstall + program + "; ln -sf ../.venv/bin/" + program + " only/"}}
}

func (t *tree) uvSync(dir string, p pyproject) Command {
	flags := " --all-packages"
	for _, extra := range p.testExtras() {
		flags += " --extra " + extra
	}
	for _, group := range forTests(p.Groups) {
		flags += " --group " + group
	}
	t.plan.offline = appendNew(t.plan.offline, "UV_NO_SYNC=1")
	c := Command{Name: "uv sync", Dir: dir, Script: "uv sync" + flags}
	if t.has(dir, "uv.lock") {
		// A lock names the hosts of its files. The same versions may be on the machine's mirror.
		c.Script += " --frozen || uv export --frozen --no-hashes" + flags + " | uv pip install -r -"
	}
	return c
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
		args = append(args, quote(name))
	}
	extras := p.testExtras()
	needs := len(args)+len(extras) > 0 || p.Project != nil && (len(p.Project.Dependencies) > 0 || slices.Contains(p.Project.Dynamic, "dependencies"))
	if poetry := p.Tool.Poetry; poetry != nil {
		delete(poetry.Dependencies, "python")
		needs = needs || len(poetry.Dependencies) > 0
	}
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
	editable := strings.Join(append([]string{"-e " + quote(project)}, args...), " ")
	if p.Project == nil {
		return editable
	}
	// An application may list its dependencies and yet be no package that can be built.
	for _, name := range p.Project.Dependencies {
		args = append(args, quote(name))
	}
	for _, extra := range p.testExtras() {
		list, _ := p.Project.Extras[extra].([]any)
		for _, name := range texts(list) {
			args = append(args, quote(name))
		}
	}
	if len(args) == 0 || strings.Contains(string(t.file(dir, "pyproject.toml")), "[build-system]") {
		return editable
	}
	return editable + " || " + pipInstall + strings.Join(args, " ")
}

func (p pyproject) testExtras() []string {
	if p.Project == nil {
		return nil
	}
	return forTests(p.Project.Extras)
}

// testRequirements lists what the test groups hold.
func (p pyproject) testRequirements() []string {
	names := slices.Clone(p.Tool.UV.Dev)
	for _, group := range forTests(p.Groups) {
		names = append(names, texts(p.Groups[group])...)
	}
	if poetry := p.Tool.Poetry; poetry != nil {
		names = append(names, slices.Sorted(maps.Keys(poetry.Dev))...)
		for _, group := range forTests(poetry.Group) {
			names = append(names, slices.Sorted(maps.Keys(poetry.Group[group].Dependencies))...)
		}
	}
	return names
}

func forTests[T any](groups map[string]T) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool { return !oneOf(name, testGroups) })
}

func texts(items []any) (list []string) {
	for _, item := range items {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}

// ensure puts a tool in .venv. One that uv made has no pip.
func ensure(tool string) string {
	return "[ -x .venv/bin/" + tool + " ] || " + pipInstall + tool + " || uv pip install " + tool
}

// pythonTools installs the tools that a check runs and its project may not list.
func (t *tree) pythonTools(projects, venvs []string) (commands []Command) {
	for _, check := range t.Checks {
		for _, dir := range projects {
			for tool := range strings.FieldsSeq(pythonTools) {
				switch c := (Command{Name: "pip install " + tool, Dir: dir, Script: ensure(tool)}); {
				case !check.calls(tool) || !check.enters(dir):
				case !slices.Contains(venvs, dir) && !t.Has(tool):
					c.Script = newVenv + c.Script
					commands = append(commands, c)
				case slices.Contains(venvs, dir) && tool != "pytest":
					commands = append(commands, c)
				}
			}
		}
	}
	return commands
}
