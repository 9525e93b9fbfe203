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
	pipInstall  = ".venv/bin/python -m pip install "
)

type poetryGroup struct{ Dependencies map[string]any }

type pyproject struct {
	Project *struct {
		Dependencies, Dynamic []string
		Extras                map[string]any `toml:"optional-dependencies"`
		Python                string         `toml:"requires-python"`
	}
	Build  struct{ Requires []string } `toml:"build-system"`
	Groups map[string][]any            `toml:"dependency-groups"`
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
	// needsInstall matches a manifest whose project is not whole until it is built: it has programs, plugins or generated code.
	needsInstall = regexp.MustCompile(`(?m)^\[(?:project|tool\.poetry)\.(?:scripts|entry-points|plugins)|entry_points|ext[-_]modules|setuptools[-_]scm|hatch-vcs|maturin|scikit-build|meson-python`)
	ownMetadata  = regexp.MustCompile(`importlib[._]metadata|importlib import metadata|pkg_resources`)
	packageDir   = regexp.MustCompile(`(?:package[-_]dir\s*=\s*(?:\{\s*["']{2}\s*[:=]|=)|(?:python-source|where)\s*=\s*\[?)\s*["']?(\w[\w/-]*)`)
	uvSelection  = regexp.MustCompile(`--all-(?:extras|groups)\b|--(?:extra|group)[ =][\w.-]+`)
	pythonTest   = regexp.MustCompile(`(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$`)
)

func (t *tree) python() {
	var venvs []string
	workspaces := map[string][]string{}
	dirs := t.projects(python, "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "requirements-test.txt", ".python-version")
	if len(dirs) == 0 && t.wanted&python != 0 && t.hasPython() {
		dirs = []string{"."} // loose scripts still need their tools
	}
	if t.anyCheckCalls("uv") {
		// `uv venv` would refuse to replace the environment that setup made.
		t.plan.offline = appendNew(t.plan.offline, "UV_VENV_CLEAR=1")
	}
	commands := t.pythonAlias()
	for _, dir := range dirs {
		var p pyproject
		_ = toml.Unmarshal(t.file(dir, "pyproject.toml"), &p) // the check itself reports a broken manifest
		// The requirements of a project's docs or tests are not a project.
		covered := oneOf(path.Base(dir), "doc docs") || oneOf(path.Base(dir), "test tests requirements") && slices.Contains(venvs, path.Dir(dir))
		for root, patterns := range workspaces {
			covered = covered || member(root, dir, patterns)
		}
		if covered || t.isSideline(dir) {
			continue
		}
		workspaces[dir] = p.Tool.UV.Workspace.Members
		versions := t.pythonVersions(dir, p)
		install := t.pythonInstall(dir, p, versions)
		if install != nil {
			venvs = append(venvs, dir)
		} else if len(versions) > 0 && t.wanted&python != 0 {
			commands = append(commands, Command{Name: "choosing Python " + versions[0], Dir: dir, Script: t.venv("switch", versions)})
		}
		commands = slices.Concat(commands, install, t.pythonTools(dir, versions, install != nil), t.wheels(dir, p, versions))
		if source := t.importRoot(dir, p); source != "" {
			t.plan.sources = append(t.plan.sources, source)
		}
	}
	t.add(python, commands)
}

func (t *tree) hasPython() bool {
	return slices.ContainsFunc(t.Files, func(name string) bool { return path.Ext(name) == ".py" })
}

// isSideline reports whether dir holds only the requirements of a Python project's benchmarks or scripts, which no check names.
func (t *tree) isSideline(dir string) bool {
	isProject := func(dir string) bool { return t.has(dir, "pyproject.toml") || t.has(dir, "setup.py") }
	return dir != "." && isProject(".") && !isProject(dir) &&
		!slices.ContainsFunc(t.reached(), func(c Check) bool { return c.enters(dir) }) &&
		!slices.ContainsFunc(t.Files, func(name string) bool { return within(name, dir) && pythonTest.MatchString(name) })
}

// importRoot is the folder that an editable install would put on the path, if any.
// It goes there in any case, so that a copy among the machine's packages is never the one tested.
func (t *tree) importRoot(dir string, p pyproject) string {
	holdsCode := func(folder string) bool {
		return !t.has(folder, "__init__.py") && slices.ContainsFunc(t.Files, func(name string) bool { return path.Ext(name) == ".py" && within(name, folder) })
	}
	manifests := slices.Concat(t.file(dir, "pyproject.toml"), t.file(dir, "setup.py"), t.file(dir, "setup.cfg"))
	if len(manifests) == 0 && !t.has(dir, "requirements.txt") {
		return ""
	}
	if m := packageDir.FindSubmatch(manifests); m != nil && holdsCode(path.Join(dir, string(m[1]))) {
		return path.Join(dir, string(m[1]))
	}
	if src := path.Join(dir, "src"); holdsCode(src) {
		return src
	}
	if (p.Project != nil || p.Tool.Poetry != nil || t.has(dir, "setup.py")) && holdsCode(dir) {
		return dir
	}
	return ""
}

// readsOwnMetadata reports whether a package asks for its installed version.
func (t *tree) readsOwnMetadata(dir string) bool {
	return slices.ContainsFunc(t.byName["__init__.py"], func(folder string) bool {
		parent := path.Dir(folder)
		return (parent == dir || parent == path.Join(dir, "src")) && ownMetadata.Match(t.Read(path.Join(folder, "__init__.py")))
	})
}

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
		args = append(args, quote(name))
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
	if len(args) == 0 || p.Build.Requires != nil {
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

// ensure puts a tool in .venv.
func ensure(tool string) string {
	return "[ -x .venv/bin/" + tool + " ] || " + pipInstall + tool
}

// pythonTools installs the tools that a check runs and its project may not list.
func (t *tree) pythonTools(dir string, versions []string, installed bool) (commands []Command) {
	for _, check := range t.Checks {
		for tool := range strings.FieldsSeq(pythonTools) {
			c := Command{Name: "pip install " + tool, Dir: dir}
			switch {
			case !check.calls(tool) || !check.enters(dir):
				continue
			case installed || !t.Has(tool):
				c.Script = t.newVenv(versions) + ensure(tool)
			case strings.Contains(check.Script, "-m "+tool):
				// The machine's program may belong to another interpreter.
				found := "python3 -c 'import " + tool + "' 2>/dev/null"
				c.Script = "if " + found + "; then exit; fi\n" + t.venv("create", versions) + "venv borrow; " + found + " || " + ensure(tool)
			default:
				continue
			}
			if !installed || tool != "pytest" {
				commands = append(commands, c)
			}
		}
	}
	return commands
}
