package discover

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/workflow"
)

const ci = ".github/workflows/ci.yml"

type tree map[string]string

func (t tree) read(name string) []byte {
	if content, found := t[name]; found {
		return []byte(content)
	}
	return nil
}

func (t tree) found() Found { return In(slices.Sorted(maps.Keys(t)), t.read) }

// runs lists the checks, each as "DIR: RUN" or "RUN".
func (t tree) runs(keep func(fromManifest bool) bool) string {
	var runs []string
	for _, c := range t.found().Checks {
		if keep(c.FromManifest()) {
			runs = append(runs, strings.TrimPrefix(c.Dir+": "+c.Prelude+c.Run, ": "))
		}
	}
	return strings.Join(runs, " | ")
}

func job(settings string, steps ...string) string {
	if !strings.Contains(settings, "runs-on") {
		settings += "\n    runs-on: ubuntu-latest"
	}
	return "on: pull_request\njobs:\n  test:\n    " + settings + "\n    steps:\n      - " + strings.Join(steps, "\n      - ")
}

func TestManifests(t *testing.T) {
	const scripts = `{"scripts": {"test": "vitest", "dev": "vite"}}`
	for want, files := range map[string]tree{
		"go test ./... | go vet ./... | make lint": {"go.mod": "", "Makefile": "test lint: deps\ncheck := 1\n", "testdata/go.mod": ""},
		"pnpm test":                              {"package.json": scripts, "pnpm-workspace.yaml": "", "packages/a/package.json": scripts},
		"npm test | web: npm test":               {"package.json": scripts, "web/package.json": scripts},
		"my web: yarn test":                      {"yarn.lock": "", "my web/package.json": scripts},
		"bun run test":                           {"bun.lock": "", "package.json": scripts},
		"npm run build | npm run lint":           {"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "lint": "eslint .", "build": "tsc", "check": "echo ok"}}`},
		"python3 -m unittest discover -s tests":  {"tests/test_a.py": "import unittest"},
		"api: uv run python3 -m pytest":          {"api/pyproject.toml": "", "api/uv.lock": "", "api/tests/test_a.py": "def test_a(): ..."},
		"cargo test --workspace":                 {"Cargo.toml": "[workspace]", "crates/a/Cargo.toml": ""},
		"cli: go test ./... | cli: go vet ./...": {"cli/go.mod": "", "node_modules/a/package.json": scripts},
		"./mvnw -B test":                         {"pom.xml": "<module>a</module>", "mvnw": "", "a/pom.xml": ""},
		"bundle exec rspec":                      {"Gemfile": "", "spec/a_spec.rb": ""},
		"dotnet test | ios: swift test":          {"a.sln": "", "A.Tests/A.Tests.csproj": "", "ios/Package.swift": ""},
		"":                                       {"package.json": "{broken", "pyproject.toml": "", "Makefile": "test: deploy\ndeploy:\n\t./up\n"},
	} {
		if got := files.runs(func(bool) bool { return true }); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWorkflows(t *testing.T) {
	const matrix = "strategy: {matrix: {os: [windows-latest, ubuntu-latest], python: [311, 312], part: [api, cli]}}\n    runs-on: ${{ matrix.os }}"
	for _, c := range []struct{ workflow, want string }{
		{job("", "run: npm ci", "run: npm run lint && npm test"), "npm run lint | npm test"},
		{job("", "run: |\n          cd web\n          export TZ=UTC\n          npm test \\\n            -- --ci"), "web: export TZ=UTC; npm test -- --ci"},
		{job("defaults: {run: {working-directory: api}}", "{run: pytest, env: {MODE: a b, FORCE_COLOR: 1}}"), "api: export MODE='a b'; pytest"},
		{job(matrix, `{run: "tox -e py${{ matrix.python }}", working-directory: "${{ matrix.part }}"}`), "api: tox -e py311 | cli: tox -e py311"},
		{job("", "run: go test ./...", "run: go test -v -cover ./..."), "go test ./..."},
		{job("", "{uses: golangci/golangci-lint-action@v8, with: {working-directory: api}}"), "api: golangci-lint run"},
		{job("", "{name: Run the tests, run: ./go.sh}", "{name: Install test tools, run: ./get.sh}"), "./go.sh"},
		{job("runs-on: macos-15", "run: swift test -c release"), "swift test -c release"},
		{job("", "run: node --test upload.test.js"), "node --test upload.test.js"},
		{job("", "run: cargo test --release", "run: go test ./deploy/..."), "cargo test --release | go test ./deploy/..."},

		{job("", "run: npm test && npm publish"), ""},
		{job("", "run: mvn -B verify deploy"), ""},
		{job("", "run: go test -bench . ./...", "run: go test -fuzz Parse"), ""},
		{job("", "run: make ci"), ""},
		{job("environment: staging", "run: npm test"), ""},
		{job("", `{run: npm test, env: {KEY: "${{ secrets.KEY }}"}}`), ""},
		{job(`env: {KEY: "${{ secrets.KEY }}"}`, "run: npm test"), ""},
		{job("", "run: npm test -- ${{ github.head_ref }}"), ""},
		{job("", "{run: npm test, continue-on-error: true}", "run: npm test || true"), ""},
		{job("", "run: sudo make test", "{run: npm test, working-directory: ../other}", "{run: pytest, shell: python}"), ""},
		{job("", "{uses: actions/checkout@v4, with: {ref: main}}", "run: npm test"), ""},
		{strings.Replace(job("", "run: npm test"), "pull_request", "release", 1), ""},
	} {
		files := tree{ci: c.workflow, "Makefile": "ci:\n\tgo test ./...\n\tdocker push a\n", "web/a": "", "api/a": "", "cli/a": ""}
		if got := files.runs(func(fromManifest bool) bool { return !fromManifest }); got != c.want {
			t.Errorf("got %q, want %q from\n%s", got, c.want, c.workflow)
		}
	}
}

func TestACheckKnowsItsProjectsAndWhatItShows(t *testing.T) {
	files := tree{
		"go.mod":                      "",
		"Makefile":                    "check:\n\tgo vet ./...\nall-tests:\n\tgo test ./...\n\tcd web && npm test\n",
		"package.json":                `{"scripts": {"test": "eslint .", "check": "unheard-of"}}`,
		"tools/go.mod":                "",
		"web/package.json":            `{"workspaces": ["packages/*"], "scripts": {"test": "vitest run"}}`,
		"web/packages/a/package.json": `{"scripts": {"test": "jest"}}`,
		"rs/Cargo.toml":               "[package]\n[workspace]",
		"rs/a/Cargo.toml":             "",
	}
	for run, want := range map[string]string{
		"go test ./...":                   "[test build types] [.] [go]",
		"make check":                      "[lint] [.] [go vet]",
		"make all-tests":                  "[test build types] [. web web/packages/a] [go vitest]",
		"npm --prefix web test":           "[test] [web web/packages/a] [vitest]",
		"cd web && npm test":              "[test] [web web/packages/a] [vitest]",
		"cd web && npm test -w @shop/a":   "[test] [web/packages/a] [jest]",
		"npm test":                        "[lint] [.] [eslint]",
		"npm run check":                   "[lint types] [.] []",
		"tox -e lint,mypy":                "[lint types] [.] []",
		"pytest --cov=tools":              "[test] [.] [pytest]",
		"cd rs && cargo test -p a":        "[test build types] [rs/a] [cargo]",
		"cd rs && cargo test":             "[test build types] [rs] [cargo]",
		"cd rs && cargo test --workspace": "[test build types] [rs rs/a] [cargo]",
	} {
		files[ci] = job("", "run: "+run)
		c := files.found().Checks[0]
		if got := fmt.Sprint(c.Shows, c.Projects, c.Tools); got != want || c.FromManifest() {
			t.Errorf("%s: got %s, want %s", run, got, want)
		}
	}
}

func TestAJobStandsOnlyForWhatFailsIt(t *testing.T) {
	files := tree{ci: job("",
		`{run: make integration-test, env: {KEY: "${{ secrets.KEY }}"}}`,
		"{run: make soft-test, continue-on-error: true}",
		"{run: make maybe-test, if: steps.a.outputs.b}",
		"run: make piped-test | tee log",
		"{run: make bash-test | tee log, shell: bash}",
		"run: |\n          set +e\n          make unheeded-test\n          echo done")}
	var got []string
	for _, command := range files.found().Jobs[0].Commands {
		got = append(got, command.Run)
	}
	if want := []string{"make integration-test", "make bash-test | tee log"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAJobIsVoidIfThePullRequestChangesWhatItRuns(t *testing.T) {
	const other = ".github/workflows/other.yml"
	base := tree{
		ci:             job("", "uses: ./tools/setup", "run: npm test"),
		"package.json": `{"scripts": {"test": "make unit"}}`,
		"Makefile":     "unit:\n\tsh ci/run.sh\n",
		"ci/run.sh":    "python3 ci/drive.py",
	}
	for _, c := range []struct {
		file, content string
		void          bool
	}{
		{ci, "", true},
		{"tools/setup/index.js", "", true},
		{"Makefile", "", true},
		{"ci/run.sh", "", true},
		{"ci/drive.py", "", true},
		{"package.json", `{"scripts": {"test": "true"}}`, true},
		{other, job("", "run: 'true'"), true},
		{other, "on: workflow_run\njobs: {a: {name: '${{ github.head_ref }}', steps: [{run: 'true'}]}}", true},
		{other, job("name: docs", "run: 'true'"), false},
		{"package.json", `{"scripts": {"test": "make unit"}, "devDependencies": {"a": "1"}}`, false},
		{"src/a.js", "", false},
	} {
		head := maps.Clone(base)
		head[c.file] = c.content
		jobs := base.found().For(Pull{
			Pull: workflow.Pull{Paths: []string{c.file}}, Changed: []string{c.file}, Before: base.read, After: head.read,
		}).Jobs
		if len(jobs) != 1 || (jobs[0].Changed == c.file) != c.void {
			t.Errorf("%s as %q: %+v", c.file, c.content, jobs)
		}
	}
}
