package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/runner"
)

// backend builds an editable wheel of the project "app", which lies in lib.
const backend = `import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "app-1.0-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("app.pth", os.path.abspath("lib"))
        wheel.writestr("app-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: app\nVersion: 1.0\nRequires-Dist: dep\n")
        wheel.writestr("app-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("app-1.0.dist-info/RECORD", "")
    return name
build_wheel = build_editable
`

// servePackages makes a loopback index of the given modules the operator's mirror.
func servePackages(t *testing.T, modules map[string]string) string {
	mux := http.NewServeMux()
	for name, code := range modules {
		wheel, info := name+"-1.0-py3-none-any.whl", name+"-1.0.dist-info/"
		mux.Handle("/simple/"+name+"/", page(fmt.Sprintf(`<a href="/%s">%[1]s</a>`, wheel)))
		mux.Handle("/"+wheel, zipped(map[string]string{
			name + ".py": code, info + "RECORD": name + ".py,,\n",
			info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n",
			info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		}))
	}
	index := httptest.NewServer(mux)
	t.Cleanup(index.Close)
	t.Setenv("PIP_INDEX_URL", index.URL+"/simple")
	t.Setenv("PIP_EXTRA_INDEX_URL", index.URL+"/simple")
	return index.URL + "/simple"
}

func needTool(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program + " is not installed")
	}
}

func allPass(t *testing.T, r *runner.Runner, project edits, scripts ...string) {
	lines := []string{"verification:"}
	for _, script := range scripts {
		lines = append(lines, fmt.Sprintf("- {run: %q, result: passed}", script))
	}
	if verdict := (attempt{edits: edits{add("notes.txt", "new\n")}, handoff: block(lines...)}).verify(t, r, "node", project); verdict.Outcome != checks.Pass {
		t.Errorf("findings: %+v", verdict.Findings)
	}
}

func TestPythonInstallsRecordedInChecksWorkOffline(t *testing.T) {
	skipIfShort(t)
	index := servePackages(t, map[string]string{"dep": "", "backend": backend})
	const manifest = "[build-system]\nrequires = ['backend']\nbuild-backend = 'backend'\n" +
		"[project]\nname = 'app'\nversion = '1.0'\nrequires-python = '>=3.8'\ndependencies = ['dep']\n"
	project := func(more string) edits {
		return edits{add("pyproject.toml", manifest+more), add("lib/app.py", "import dep\n"), add("try.py", "import app\n")}
	}
	lock := func(t *testing.T, dir string) {
		if out, err := exec.CommandContext(t.Context(), "uv", "lock", "--no-cache", "--directory", dir, "--default-index", index).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	// A lock names the hosts of its files, which the operator's mirror may have to stand in for.
	host := strings.TrimSuffix(index, "/simple")
	moved := replace("uv.lock", host+"/dep-", host+"/gone/dep-")
	r := newRunner(t, runner.Options{})
	for name, c := range map[string]struct {
		tool    string
		project edits
		scripts []string
	}{
		"editable":  {"python3", project(""), []string{"python try.py", "pip install -e . && python try.py"}},
		"fresh":     {"python3", edits{add("requirements.txt", "dep\n"), add("try.py", "import dep\n")}, []string{"python -m venv env && . env/bin/activate && pip install -r requirements.txt && python try.py"}},
		"uv":        {"uv", append(project(""), lock), []string{"uv run python try.py", "uv sync && uv run python try.py", "uv sync --locked && uv run python try.py", "uv run --locked python try.py", "uv lock --check"}},
		"uv mirror": {"uv", append(project(""), lock, moved), []string{"uv run python try.py", "uv sync && uv run python try.py"}},
		"uv pip":    {"uv", edits{add("requirements.txt", "dep\n"), add("try.py", "import dep\n")}, []string{"uv venv && uv pip install -r requirements.txt && uv run python try.py"}},
		"poetry": {"poetry", project(fmt.Sprintf("[tool.poetry]\npackages = [{include = 'app.py', from = 'lib'}]\n[[tool.poetry.source]]\nname = 'own'\nurl = %q\n", index)),
			[]string{"poetry run python try.py", "poetry install && poetry run python try.py"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needTool(t, c.tool)
			allPass(t, r, c.project, c.scripts...)
		})
	}
	for _, script := range []string{"uv lock --check", "uv run --locked python try.py"} {
		t.Run("a stale lock fails "+script, func(t *testing.T) {
			t.Parallel()
			needTool(t, "uv")
			a := attempt{edits: edits{replace("pyproject.toml", "['dep']", "['dep', 'backend']")}, handoff: ran(script), blocks: "claim_refuted"}
			a.compare(t, a.verify(t, r, "node", append(project(""), lock)))
		})
	}
}

func TestPythonVersionThatIsNotInstalledGivesWay(t *testing.T) {
	skipIfShort(t)
	servePackages(t, nil)
	a := attempt{
		policy: "sandbox: {env: {UV_PYTHON_DOWNLOADS: never}}",
		edits:  edits{add(".python-version", "3.99\n")}, handoff: ran("python -m unittest"),
	}
	if verdict := a.verify(t, newRunner(t, runner.Options{}), "python", nil); verdict.Outcome != checks.Pass {
		t.Errorf("findings: %+v", verdict.Findings)
	}
}

func TestPythonWithoutItsRegistry(t *testing.T) {
	skipIfShort(t)
	servePackages(t, nil)
	r := newRunner(t, runner.Options{})
	base, suite := edits{add("requirements.txt", "absent\n")}, ran("python3 -m unittest")
	broken := replace("calc.py", "a - b", "a * b")
	for name, a := range map[string]attempt{
		"a bug":          {edits: edits{broken}, blocks: "claim_refuted", never: "could_not_verify"},
		"a new import":   {edits: edits{add("calc.py", "import absent\n")}, blocks: "could_not_verify", never: "claim_refuted"},
		"a new manifest": {edits: edits{broken, add("requirements.txt", "newer\n")}, blocks: "could_not_verify", never: "claim_refuted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a.handoff = suite
			a.compare(t, a.verify(t, r, "python", base))
		})
	}
}
