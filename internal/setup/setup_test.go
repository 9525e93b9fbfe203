package setup_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/setup"
)

type files map[string]string

const (
	goMod   = "module m\ngo 1.22\nrequire example.com/dep v1.0.0\n"
	nodeApp = `{"devDependencies": {"typescript": "5"}}`
	crate   = "[package]\nname = \"a\"\n[dependencies]\n# why\nitoa = \"1\"\n"
)

func check(script string) lang.Check {
	c := lang.Check{Script: script}
	for call := range strings.SplitSeq(script, "&&") {
		c.Calls = append(c.Calls, strings.Fields(call))
	}
	return c
}

func detect(tree files, script string) setup.Plan {
	read := func(name string) []byte { return []byte(tree[name]) }
	indexed := lang.NewTree(slices.Sorted(maps.Keys(tree)), read)
	return setup.Detect(indexed, []lang.Check{check(script)}, lang.Machine{
		Installed: func(program string) bool { return program == "pytest" },
		Ask: func(command ...string) string {
			return map[string]string{"go": "go1.24.1", "node": "v20.11.0"}[command[0]]
		},
	}, func() []lang.Job { return setup.Jobs(indexed) })
}

func TestDetect(t *testing.T) {
	for name, c := range map[string]struct {
		tree               files
		check, want, holds string
	}{
		"no dependencies": {files{"go.mod": "module m\ngo 1.24\n", "package.json": `{"dependencies": {}}`,
			"requirements.txt": "# none\n",
			"pyproject.toml":   "[project]\nname = 'a'\ndependencies = []\n",
			"Cargo.toml":       "[dependencies]\n\n[features]\na = []\n"}, "make", "", ""},
		"a check that needs nothing": {files{"go.mod": goMod}, "grep -q a b", "", ""},
		"vendored":                   {files{"go.mod": goMod, "vendor/modules.txt": ""}, "make", "", ""},
		"newer Go": {
			files{"go.mod": goMod + "toolchain go1.30.2\n"}, "make", ".: fetching go1.30.2, .: go mod download", "",
		},
		"a toolchain with a suffix": {
			files{"go.mod": goMod + "toolchain go1.30.2-$HOME\n"}, "make", ".: fetching go1.30.2, .: go mod download",
			`/go1.30.2"; fi`,
		},
		"a directive of a later Go": {
			files{"go.mod": "module m\ngo 1.30\nfuture a b\n"}, "make", ".: fetching go1.30", "",
		},
		"a Go workspace": {
			files{"go.work": "go 1.31.0\nuse ./a\n", "a/go.mod": goMod}, "make",
			".: fetching go1.31.0, a: go mod download", "",
		},
		"a go.mod that Go must complete": {
			files{"go.mod": "module m\nrequire example.com/dep main\n"}, "make", ".: go mod download", "",
		},
		"subfolders": {
			files{"api/go.mod": goMod, "api/testdata/go.mod": goMod, "examples/a/package.json": nodeApp,
				"web/package.json": nodeApp}, "make", "api: go mod download, web: npm install", "--no-package-lock",
		},
		"an example that is checked": {
			files{"examples/a/package.json": nodeApp}, "cd examples/a && npm test", "examples/a: npm install", "",
		},
		"another language's folder": {
			files{"go.mod": goMod, "web/package.json": nodeApp}, "go test", ".: go mod download", "",
		},
		"byte order mark": {
			files{"package.json": "\ufeff" + nodeApp, "package-lock.json": "{}"}, "npx tsc", ".: npm ci", "",
		},
		"npm workspace": {
			files{"package.json": `{"workspaces": ["p/*"]}`, "p/a/package.json": nodeApp, "site/package.json": nodeApp},
			"npm test", ".: npm install, site: npm install", "",
		},
		"pnpm workspace": {
			files{"package.json": `{"packageManager": "pnpm@9.1.0+sha1.a"}`,
				"pnpm-workspace.yaml": "packages: ['p/**']",
				"p/a/b/package.json":  nodeApp}, "pnpm test", ".: fetching pnpm, .: pnpm install", "pnpm@9.1.0\n",
		},
		"yarn": {
			files{"package.json": nodeApp, "yarn.lock": "#\n__metadata:\n"}, "yarn test",
			".: fetching yarn, .: yarn install", "@yarnpkg/cli-dist@4",
		},
		"tools": {
			files{}, "npx --yes prettier@3 -c . && go run example.com/lint@v1.2.0 ./... && npx $(evil)",
			".: go install example.com/lint@v1.2.0, .: npx prettier@3", "",
		},
		"requirements": {
			files{"requirements.txt": "a", "tests/requirements.txt": "b", "docs/requirements.txt": "c"},
			"pytest && ruff check", ".: pip install, .: pip install ruff",
			"-r requirements.txt -r tests/requirements.txt",
		},
		"extras": {
			files{"pyproject.toml": "[project.optional-dependencies]\ntest = ['a']\ngpu = ['b']\n"}, "pytest",
			".: pip install", "-e '.[test]'",
		},
		"uv": {
			files{"pyproject.toml": "[tool.uv.workspace]\nmembers = ['p/*']\n", "uv.lock": "v",
				"p/a/pyproject.toml": "[project]\ndependencies = ['a']\n"},
			"pytest", ".: fetching uv, .: uv sync", "--frozen",
		},
		"poetry": {
			files{"pyproject.toml": "[tool.poetry.dependencies]\npython = '3'\na = '1'\n"}, "pytest",
			".: fetching poetry, .: poetry install", "",
		},
		"bun": {
			files{"package.json": nodeApp, "bun.lock": "{}"}, "bun test", ".: fetching bun, .: bun install", "bun@1",
		},
		"bun with npm's lock": {
			files{"package.json": nodeApp, "package-lock.json": "{}"}, "bun test", ".: npm ci, .: fetching bun", "",
		},
		"bundler": {
			files{"Gemfile": "gem 'rspec'", "docs/Gemfile": "gem 'jekyll'"}, "rspec", ".: bundle install", "",
		},
		"a Gemfile that no check uses": {files{"Gemfile": "gem 'jekyll'"}, "make", "", ""},
		"cargo workspace": {
			files{"Cargo.toml": "[workspace]\n", "a/Cargo.toml": crate, "b/Cargo.toml": crate}, "cargo test",
			".: cargo fetch", "rm -f Cargo.lock",
		},
	} {
		var names []string
		scripts := ""
		for _, command := range detect(c.tree, c.check).Commands {
			names = append(names, command.Dir+": "+command.Name)
			scripts += command.Script + "\n"
		}
		if got := strings.Join(names, ", "); got != c.want || !strings.Contains(scripts, c.holds) {
			t.Errorf("%s: got %q, want %q with %q in:\n%s", name, got, c.want, c.holds, scripts)
		}
	}
}

func TestKeyFollowsLocksAndNotCode(t *testing.T) {
	key := func(sum, code string) string {
		return detect(files{"go.mod": goMod, "go.sum": sum, "a.go": code}, "go test").Key
	}
	if key("a", "a") != key("a", "b") || key("a", "a") == key("b", "a") {
		t.Error("the key must change with go.sum, and only with it")
	}
}

func TestFailureConcernsOnlyItsChecks(t *testing.T) {
	plan := detect(files{"go.mod": goMod, "package.json": nodeApp, "site/package.json": nodeApp}, "make")
	site := plan.Commands[2]
	for script, want := range map[string]bool{"go test": false, "npm test": false, "cd site && npm test": true,
		"make": true} {
		if got := plan.Affects(site, check(script)); got != want {
			t.Errorf("%s: concerned = %v", script, got)
		}
	}
}
