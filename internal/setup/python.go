package setup

import (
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
