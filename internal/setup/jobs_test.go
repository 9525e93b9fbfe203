package setup_test

import (
	"strings"
	"testing"
)

func withJob(tree files, steps ...string) files {
	tree[".github/workflows/ci.yml"] = "on: pull_request\nenv: {V: v1.2.3}\njobs:\n  ci:\n" +
		"    runs-on: ubuntu-latest\n    steps:\n      - " + strings.Join(steps, "\n      - ") + "\n"
	return tree
}

func scriptsOf(tree files, check string) (scripts string) {
	for _, command := range detect(tree, check).Commands {
		scripts += command.Script + "\n"
	}
	return scripts
}

func TestPinnedToolsAreFetched(t *testing.T) {
	const lintAction = "uses: golangci/golangci-lint-action@v8"
	python := func() files { return files{"requirements.txt": "a"} }
	for _, c := range []struct {
		tree              files
		step, check, want string
	}{
		{
			files{}, "{" + lintAction + ", with: {version: v2.1}}", "golangci-lint run",
			"golangci-lint/v2/cmd/golangci-lint@v2.1\n",
		},
		{
			files{}, "{" + lintAction + ", with: {version: 1.64.8}}", "golangci-lint run",
			"golangci-lint/cmd/golangci-lint@v1.64.8\n",
		},
		{
			files{".golangci.yml": "linters: {}"}, lintAction, "golangci-lint run",
			"golangci-lint/cmd/golangci-lint@latest\n",
		},
		{files{"Makefile": "lint:\n\tgolangci-lint run\n"}, lintAction, "make lint", "v2/cmd/golangci-lint@latest\n"},
		{
			files{}, "{uses: dominikh/staticcheck-action@v1, with: {version: '2025.1'}}", "staticcheck ./...",
			"staticcheck@2025.1\n",
		},
		{files{}, "run: go install example.com/lint/v3@$V", "lint", "go install example.com/lint/v3@v1.2.3\n"},
		{files{}, "run: npm i -g markdownlint-cli@0.41.0", "markdownlint .", " markdownlint-cli@0.41.0\n"},
		{files{}, "run: cargo install typos-cli --version 1.2.3", "typos", " typos-cli@1.2.3\n"},
		{files{}, "uses: taiki-e/install-action@nextest", "cargo +nightly nextest run", " cargo-nextest\n"},
		{files{}, "run: pipx install yamllint==1.35.1", "yamllint .", "pip install 'yamllint==1.35.1'"},
		{files{}, "run: uv tool install codespell@2.3.0", "codespell", "pip install 'codespell==2.3.0'"},
		{
			python(), "{uses: astral-sh/ruff-action@v3, with: {version: 0.4.10}}", "ruff check",
			"pip install 'ruff==0.4.10'",
		},
		{
			python(), "run: python -m pip install 'pyright>=1.1' ${{ secrets.X }}", "python -m pyright",
			"pip install 'pyright>=1.1'",
		},
		{
			python(), "run: pip install pytest-cov==5 && pytest", "pytest",
			"has pytest-cov || .venv/bin/python -m pip install 'pytest-cov==5'",
		},
		{
			files{"pyproject.toml": "[project]\nname = 'a'"}, "run: pip install -e .[all] && pytest", "pytest",
			"pip install -e '.[all]'",
		},
		{
			files{"setup.py": "", "ci/pins.txt": "a"}, "run: pip install -r ci/pins.txt && pytest", "pytest",
			"pip install -r 'ci/pins.txt'",
		},
		{
			files{"pyproject.toml": "[project]\nname = 'a'"}, "run: uv sync --extra gpu && uv run pytest",
			"pytest && uv run pytest", "--extra 'gpu'",
		},
		{
			files{"pyproject.toml": "[tool.poetry]"}, "run: poetry install --with ci && poetry run pytest",
			"poetry run pytest", "--with 'ci'",
		},
	} {
		if got := scriptsOf(withJob(c.tree, c.step), c.check); !strings.Contains(got, c.want) {
			t.Errorf("%s: no %q in:\n%s", c.step, c.want, got)
		}
	}
}

func TestOtherToolsAreNotFetched(t *testing.T) {
	for _, c := range []struct {
		tree                  files
		step, check, unwanted string
	}{
		{files{}, "uses: golangci/golangci-lint-action@v8", "go test ./...", "golangci-lint"},
		{files{}, "run: go install example.com/pytest@v1", "pytest", "go install"}, // the machine has it
		{files{}, "run: go install example.com/lint@$(cat v)", "lint", "go install"},
		{files{"package.json": nodeApp}, "run: npm install -g typescript", "tsc", "--global"},
		{files{}, "run: cargo install --git https://example.com/lint lint", "lint", "cargo install"},
		{files{}, "{uses: taiki-e/install-action@v2, with: {tool: shellcheck}}", "shellcheck a.sh", "cargo install"},
		{files{"test_a.py": ""}, "run: pip install pytest && pytest", "pytest", "pip install"},
		{files{"requirements.txt": "a"}, "run: pip install sphinx && sphinx-build docs out", "pytest", "sphinx"},
	} {
		if got := scriptsOf(withJob(c.tree, c.step), c.check); strings.Contains(got, c.unwanted) {
			t.Errorf("%s: %q in:\n%s", c.step, c.unwanted, got)
		}
	}
}
