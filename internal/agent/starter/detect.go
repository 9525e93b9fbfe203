package starter

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/shell"
)

// maxChecks is a policy's limit.
const maxChecks = 20

var (
	manifest = regexp.MustCompile(`^(go\.mod|package\.json|Cargo\.toml|(GNUm|M|m)akefile|pyproject\.toml|setup\.(py|cfg)|pytest\.ini|tox\.ini|requirements.*\.txt)$`)
	// sideline matches folders whose manifests and tests are not the project's own.
	sideline   = regexp.MustCompile(`(^|/)(\.[^/]+|node_modules|vendor|third_party|testdata|_*fixtures?_*|examples?|samples?|templates?|docs?|venv)(/|$)`)
	pythonTest = regexp.MustCompile(`(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$`)
	plainWord  = regexp.MustCompile(`^\w[\w./-]*$`)
)

// A task is one command of one tool, in a folder.
type task struct{ dir, tool, name, run string }

// A project is a folder of a tree.
type project struct {
	dir   string
	files []string
	read  func(name string) string
}

// detect lists the checks that a tree's manifests offer, the shallowest first.
func detect(files []string, read func(name string) string) (found []config.Check) {
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool { return sideline.MatchString(path.Dir(name)) })
	var tasks []task
	for _, dir := range projectFolders(files) {
		if len(tasks) >= maxChecks {
			break
		}
		p := project{dir, files, read}
		for _, offered := range []func() []task{p.golang, p.node, p.python, p.cargo, p.make} {
			for _, t := range offered() {
				if !slices.ContainsFunc(tasks, t.repeats) {
					tasks = append(tasks, t)
				}
			}
		}
	}
	for _, t := range tasks[:min(len(tasks), maxChecks)] {
		check := config.Check{Name: t.tool + "-" + t.name, Run: t.run}
		if t.dir != "." {
			check = config.Check{Name: t.dir + "/" + check.Name, Run: "cd " + quoted(t.dir) + " && " + t.run}
		}
		found = append(found, check)
	}
	return found
}

// repeats reports whether an earlier task does this one's job: a workspace's root runs its
// members, and a Makefile wraps its folder's tools. A Go module never reaches into another.
func (t task) repeats(earlier task) bool {
	above := earlier.dir == "." || strings.HasPrefix(t.dir, earlier.dir+"/")
	return t.name == earlier.name && (t.tool == "make" && t.dir == earlier.dir || t.tool == earlier.tool && t.tool != "go" && above)
}

func projectFolders(files []string) []string {
	dirs := []string{"."}
	for _, name := range files {
		if manifest.MatchString(path.Base(name)) && strings.Contains(name, "/") {
			dirs = append(dirs, path.Dir(name))
		}
	}
	slices.SortFunc(dirs[1:], func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	return slices.Compact(dirs)
}

func quoted(dir string) string {
	if plainWord.MatchString(dir) {
		return dir
	}
	return "'./" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
}

func (p project) has(name string) bool { return slices.Contains(p.files, path.Join(p.dir, name)) }

// text joins those of the named files that the project has.
func (p project) text(names ...string) (text string) {
	for _, name := range names {
		if p.has(name) {
			text += p.read(path.Join(p.dir, name)) + "\n"
		}
	}
	return text
}

func (p project) golang() []task {
	if !p.has("go.mod") {
		return nil
	}
	return []task{{p.dir, "go", "test", "go test ./..."}, {p.dir, "go", "vet", "go vet ./..."}}
}

func (p project) cargo() []task {
	switch {
	case !p.has("Cargo.toml"):
		return nil
	case strings.Contains(p.text("Cargo.toml"), "[workspace]"):
		return []task{{p.dir, "cargo", "test", "cargo test --workspace"}}
	}
	return []task{{p.dir, "cargo", "test", "cargo test"}}
}

type packageJSON struct {
	Scripts        map[string]string
	PackageManager string
}

func (p project) packageJSON() (parsed packageJSON) {
	_ = json.Unmarshal([]byte(p.text("package.json")), &parsed) // a broken manifest offers no check
	return parsed
}

func (p project) node() (tasks []task) {
	scripts := p.packageJSON().Scripts
	// Tests may need what the build makes.
	for _, name := range []string{"build", "test", "lint", "typecheck", "type-check", "check"} {
		script := scripts[name]
		if script == "" || strings.Contains(script, "no test specified") || shell.Hollow(script) != "" || shell.PurposeOf(script) != shell.Verifies {
			continue
		}
		manager := p.nodeManager()
		run := manager + " run " + name
		if name == "test" {
			run = manager + " test"
		}
		tasks = append(tasks, task{p.dir, manager, name, run})
	}
	return tasks
}

// nodeManager looks upwards, since a workspace keeps its lock at its root.
func (p project) nodeManager() string {
	switch declared, _, _ := strings.Cut(p.packageJSON().PackageManager, "@"); {
	case declared == "npm" || declared == "pnpm" || declared == "yarn":
		return declared
	case p.has("pnpm-lock.yaml") || p.has("pnpm-workspace.yaml"):
		return "pnpm"
	case p.has("package-lock.json"):
		return "npm"
	case p.has("yarn.lock"):
		return "yarn"
	case p.dir == ".":
		return "npm"
	}
	p.dir = path.Dir(p.dir)
	return p.nodeManager()
}

func (p project) python() []task {
	settings := p.text("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt", "requirements-dev.txt", "requirements-test.txt")
	var tests []string
	for _, name := range p.files {
		relative, inside := strings.CutPrefix(name, p.dir+"/")
		top, _, nested := strings.Cut(relative, "/")
		// Without a manifest, only the root's own tests make a project.
		if (inside || p.dir == ".") && pythonTest.MatchString(name) && (settings != "" || p.dir == "." && (!nested || top == "tests" || top == "test")) {
			tests = append(tests, relative)
		}
	}
	if len(tests) == 0 {
		return nil
	}
	runner := "python3 -m "
	if p.has("uv.lock") {
		runner = "uv run " + runner
	} else if p.has("poetry.lock") {
		runner = "poetry run " + runner
	}
	folder, first := path.Dir(tests[0]), p.text(tests[0])
	switch {
	case strings.Contains(settings+first, "pytest") || !strings.Contains(first, "unittest") || p.has("conftest.py") || p.has(path.Join(folder, "conftest.py")):
		runner += "pytest"
	case folder == "." || p.has(path.Join(folder, "__init__.py")):
		runner += "unittest discover"
	default:
		runner += "unittest discover -s " + quoted(folder)
	}
	return []task{{p.dir, "python", "test", runner}}
}

func (p project) make() (tasks []task) {
	makefile := p.text("GNUmakefile", "makefile", "Makefile")
	for _, name := range []string{"test", "lint", "typecheck", "check"} {
		if regexp.MustCompile(`(?m)^(?:[\w-]+ +)*` + name + `(?: +[\w-]+)* *::?(?:[^:=]|$)`).MatchString(makefile) {
			tasks = append(tasks, task{p.dir, "make", name, "make " + name})
		}
	}
	return tasks
}
