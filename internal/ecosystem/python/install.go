package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

const pipInstall = ".venv/bin/python -m pip install "

var (
	// tools are run by the name of their package.
	tools = []string{"pytest", "ruff", "mypy", "flake8", "black", "isort", "pylint", "coverage"}

	packageDir = regexp.MustCompile(
		`(?:package[-_]dir\s*=\s*(?:\{\s*["']{2}\s*[:=]|=)|(?:python-source|where)\s*=\s*\[?)\s*["']?(\w[\w/-]*)`)
	pytestFile = regexp.MustCompile(`(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$`)
)

// A project is a folder that is being set up.
type project struct {
	*lang.Planner
	dir      string
	manifest pyproject
	// versions are the versions of Python that it declares, the best first.
	versions []string
}

func install(p *lang.Planner) []lang.Command {
	dirs := p.Projects("pyproject.toml", "setup.py", "setup.cfg",
		"requirements.txt", "requirements-dev.txt", "requirements-test.txt", ".python-version")
	if len(dirs) == 0 && p.Wanted && p.HasBelow(".", isSource) {
		dirs = []string{"."} // loose scripts still need their tools
	}
	if p.AnyCheckRuns("uv") {
		// `uv venv` would refuse to replace the environment that setup made.
		p.SetOfflineEnv("UV_VENV_CLEAR=1")
	}
	commands := linkPython(p)
	hasVenv := map[string]bool{}
	workspaces := lang.Workspaces{}
	for _, dir := range dirs {
		pr := project{Planner: p, dir: dir, manifest: parsePyproject(p.Manifest(dir, "pyproject.toml"))}
		// The requirements of a project's docs or tests are not a project.
		isDocs := lang.OneOf(path.Base(dir), "doc docs")
		isParents := lang.OneOf(path.Base(dir), "test tests requirements") && hasVenv[path.Dir(dir)]
		if isDocs || isParents || workspaces.Contains(dir) || pr.isUnusedSubfolder() {
			continue
		}
		workspaces[dir] = pr.manifest.Tool.UV.Workspace.Members
		pr.versions = pr.declaredVersions()
		dependencies := pr.installDependencies()
		hasVenv[dir] = dependencies != nil
		if !hasVenv[dir] && len(pr.versions) > 0 && p.Wanted {
			commands = append(commands, pr.command("choosing Python "+pr.versions[0], pr.venv("switch", pr.versions)))
		}
		commands = slices.Concat(commands, dependencies, pr.installTools(hasVenv[dir]), pr.downloadWheels())
		if root := pr.importRoot(); root != "" {
			p.ImportPaths = append(p.ImportPaths, lang.ImportPath{Variable: "PYTHONPATH", Dir: root})
		}
	}
	return commands
}

func isSource(file string) bool { return path.Ext(file) == ".py" }

func (p project) command(name, script string) lang.Command {
	return lang.Command{Name: name, Script: script, Dir: p.dir}
}

// manifests joins some of the project's manifests.
func (p project) manifests(names ...string) (text []byte) {
	for _, name := range names {
		text = append(text, p.Manifest(p.dir, name)...)
	}
	return text
}

// linkPython supplies `python` on a machine that has only `python3`.
func linkPython(p *lang.Planner) []lang.Command {
	needed := p.Wanted && (p.AnyCheckRuns("python") || p.HasBelow(".", isSource))
	if !needed || p.Installed("python") || !p.Installed("python3") {
		return nil
	}
	const home = lang.ToolsDir + "/python"
	p.AddPath(home)
	script := `mkdir -p "` + home + `"; cd "` + home + `"; ` +
		`printf '#!/bin/sh\nexec python3 "$@"\n' >python; chmod +x python`
	return []lang.Command{lang.Fetch("linking python", ".", script)}
}

// isUnusedSubfolder reports whether the folder holds only the requirements
// of a Python project's benchmarks or scripts, which no check names.
func (p project) isUnusedSubfolder() bool {
	isPackage := func(dir string) bool { return p.Has(dir, "pyproject.toml", "setup.py") }
	if !isPackage(".") || isPackage(p.dir) {
		return false
	}
	entered := slices.ContainsFunc(p.Scripts(), func(c lang.Check) bool { return c.Enters(p.dir) })
	return !entered && !p.HasBelow(p.dir, pytestFile.MatchString)
}

// isPackage reports whether pip can install the project itself.
func (p project) isPackage() bool {
	return p.manifest.Project != nil || p.manifest.Tool.Poetry != nil || p.Has(p.dir, "setup.py")
}

// importRoot is the folder that an editable install would put on the path, if any.
// It goes there in any case, so that a copy among the machine's packages is never the one tested.
func (p project) importRoot() string {
	holdsPackages := func(dir string) bool { return !p.Has(dir, "__init__.py") && p.HasBelow(dir, isSource) }
	manifests := p.manifests("pyproject.toml", "setup.py", "setup.cfg")
	if len(manifests) == 0 && !p.Has(p.dir, "requirements.txt") {
		return ""
	}
	if m := packageDir.FindSubmatch(manifests); m != nil {
		if named := path.Join(p.dir, string(m[1])); holdsPackages(named) {
			return named
		}
	}
	if src := path.Join(p.dir, "src"); holdsPackages(src) {
		return src
	}
	if p.isPackage() && holdsPackages(p.dir) {
		return p.dir
	}
	return ""
}

// ensure puts a tool in .venv.
func ensure(tool string) string { return "[ -x .venv/bin/" + tool + " ] || " + pipInstall + tool }

// installTools installs the tools that a check runs and its project may not list.
func (p project) installTools(hasVenv bool) (commands []lang.Command) {
	for _, check := range p.Checks {
		for _, tool := range tools {
			var script string
			switch {
			case !check.Runs(tool) || !check.Enters(p.dir):
			case hasVenv && tool == "pytest": // installDependencies sees to it
			case hasVenv || !p.Installed(tool):
				script = p.newVenv() + ensure(tool)
			case strings.Contains(check.Script, "-m "+tool):
				// The machine's program may belong to another interpreter.
				found := "python3 -c 'import " + tool + "' 2>/dev/null"
				script = "if " + found + "; then exit; fi\n" +
					p.venv("create", p.versions) + "venv borrow; " + found + " || " + ensure(tool)
			}
			if script != "" {
				commands = append(commands, p.command("pip install "+tool, script))
			}
		}
	}
	return commands
}
