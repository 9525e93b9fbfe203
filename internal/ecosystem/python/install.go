package python

import (
	"path"
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const pipInstall = ".venv/bin/python -m pip install "

var (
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
	commands := linkPython(p)
	if len(p.CallsTo("uv uvx")) > 0 {
		// `uv venv` would refuse to replace the environment that setup made.
		p.SetOfflineEnv("UV_VENV_CLEAR=1")
		p.SetOfflineEnv(pinFallback)
		commands = append(commands, project{Planner: p}.fetchManager("uv")...)
	}
	if len(dirs) == 0 {
		for _, requirement := range missingTools(p, p.Calls()) {
			commands = append(commands, fetchProgram(p, requirement)...)
		}
	}
	var later, last []lang.Command
	var projects []project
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
		dependencies = append(dependencies, pr.installAsWorkflow(dependencies != nil)...)
		hasVenv[dir] = dependencies != nil
		if !hasVenv[dir] && len(pr.versions) > 0 && p.Wanted {
			commands = append(commands, pr.command("choosing Python "+pr.versions[0], pr.venv("switch", pr.versions)))
		}
		commands = slices.Concat(commands, dependencies, pr.installTools(hasVenv[dir]))
		later = slices.Concat(later, pr.downloadWheels(), pr.prepareTox())
		projects = append(projects, pr)
		last = append(last, pr.hidePackages()...)
		if root := pr.importRoot(); root != "" {
			p.ImportPaths = append(p.ImportPaths, lang.ImportPath{Variable: "PYTHONPATH", Dir: root})
		}
	}
	markStandalone(p, projects, commands)
	return slices.Concat(commands, later, fetchUVTools(p), last)
}

// owns reports whether a command in dir uses this project's environment, and not that of one further in.
func (p project) owns(dir string) bool {
	for _, above := range lang.Upward(dir) {
		if above == p.dir {
			return true
		}
		isMember := lang.Workspaces{p.dir: p.manifest.Tool.UV.Workspace.Members}.Contains(above)
		if p.Has(above, "pyproject.toml", "setup.py") && !isMember {
			return false
		}
	}
	return false
}

// ownCalls lists what the checks run in the project, or with its folder for an argument.
func (p project) ownCalls() []lang.Call {
	return slices.DeleteFunc(withoutInterpreter(p.Calls()), func(c lang.Call) bool {
		namesProject := func(word string) bool { return p.dir != "." && lang.Within(path.Join(c.Dir, word), p.dir) }
		return !lang.Within(c.Dir, p.dir) && !slices.ContainsFunc(c.Words[1:], namesProject)
	})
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
