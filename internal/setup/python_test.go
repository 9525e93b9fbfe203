package setup_test

import (
	"strings"
	"testing"
)

func TestPythonPlans(t *testing.T) {
	const project = "[project]\nname = 'a'\n"
	for name, c := range map[string]struct {
		tree                 files
		check, want, prelude string
	}{
		"flat layout": {files{"pyproject.toml": project, "a/__init__.py": ""}, "pytest", "", `/'.'`},
		"src layout": {
			files{"pyproject.toml": project + "dependencies = ['b']", "src/a/__init__.py": ""}, "pytest", "pip install",
			`/'src'`,
		},
		"named layout": {
			files{"setup.py": "setup(package_dir={'': 'lib'})", "lib/a.py": ""}, "pytest", "", `/'lib'`,
		},
		"programs": {
			files{"pyproject.toml": project + "[project.scripts]\na = 'a:main'\n"}, "pytest", "pip install", "",
		},
		"its own version": {
			files{"pyproject.toml": project, "a/__init__.py": "from importlib.metadata import version"}, "pytest",
			"pip install", "",
		},
		"benchmarks": {files{"pyproject.toml": project, "bench/requirements.txt": "b"}, "pytest", "", ""},
		"checked benchmarks": {
			files{"pyproject.toml": project, "bench/requirements.txt": "b"}, "cd bench && pytest", "pip install", "",
		},
		"a newer Python": {
			files{"pyproject.toml": project + "requires-python = '>=3.13'"}, "pytest", "choosing Python >=3.13", "",
		},
		"a pinned Python": {
			files{".python-version": "3.12.4\r\n"}, "pytest", "choosing Python 3.12", "PYENV_VERSION",
		},
		"a tool as a module": {files{"test_a.py": ""}, "python3 -m pytest", "pip install pytest", ""},
	} {
		plan := detect(c.tree, c.check)
		var names []string
		for _, command := range plan.Commands {
			names = append(names, command.Name)
		}
		if got, prelude := strings.Join(names, ", "), plan.Prelude(".", true); got != c.want ||
			!strings.Contains(prelude, c.prelude) {
			t.Errorf("%s: got %q after %q, want %q after %q", name, got, prelude, c.want, c.prelude)
		}
	}
}

func TestUVReadsTheLockOnlyWhenAsked(t *testing.T) {
	tree := files{"pyproject.toml": "[project]\ndependencies = ['a']",
		"uv.lock": `source = { registry = "https://pypi.org/simple" }`}
	for check, readsLock := range map[string]bool{
		"uv run pytest": false, "uv run black --check . --locked": false,
		"uv run --locked pytest": true, "uv lock --check": true, "uv sync && uv run pytest": true,
	} {
		prelude := detect(tree, check).Prelude(".", true)
		if strings.Contains(prelude, "UV_NO_SYNC") == readsLock || strings.Contains(prelude, "UV_FROZEN") ||
			!strings.Contains(prelude, "UV_INDEX_URL=https://pypi.org/simple") {
			t.Errorf("%s: %s", check, prelude)
		}
	}
}

func TestPythonToolsArePrepared(t *testing.T) {
	for check, want := range map[string]string{
		"python -m tox -e py,lint -- -e x":   "tox run --notest -e 'py,lint'\n",
		"uvx ruff@0.5.0 check":               "uvx --from 'ruff@0.5.0' python -V",
		"uv run --with six pytest --with no": "uv run --no-sync --with 'six' python -V",
		"pip install -e . --group dev":       "pip install 'pip>=25.1'",
		"flake8":                             `ln -s "$moved"`,
	} {
		if got := scriptsOf(files{"requirements.txt": "a"}, check); !strings.Contains(got, want) {
			t.Errorf("%s: no %q in:\n%s", check, want, got)
		}
	}
}
