package shell

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

func TestOnlyFolder(t *testing.T) {
	// A file is written as its path, or as path=content.
	for _, c := range []struct{ files, script, want string }{
		{"web/package.json", "npm test", "web"},
		{"web/package.json test/a.sh", "npm run test", "web"},
		{"api/go.mod web/package.json", "go test ./...", "api"},
		{"core/Cargo.toml examples/a/Cargo.toml", "cargo test", "core"},
		{"api/pyproject.toml api/tests/test_a.py", "uv run pytest", "api"},
		{"a/pyproject.toml b/pyproject.toml b/tests/test_b.py", "pytest tests/test_b.py::test_x", "b"},
		{"api/pom.xml api/go.mod api/check.sh", "./check.sh", "api"},
		{`package.json={} web/package.json={"e2e":1} docs/package.json={}`, "npm run e2e", "web"},

		{`package.json={"test":1} web/package.json={"test":1}`, "npm test", ""},
		{`a/package.json={"test":1} b/package.json={"test":1}`, "npm test", ""},
		{`package.json={} web/package.json={"test":1}`, "npm -w web test", ""},
		{"Makefile web/Makefile=test:", "make test", ""},
		{"web/package.json", "npm --prefix web test", ""},
		{"web/package.json", "cd web && npm test", ""},
		{"web/package.json", "node gone.js", ""},
		{"web/package.json", "git diff --check", ""},
		{"docs/requirements.txt tests/test_a.py", "python3 -m unittest", ""},
	} {
		files := map[string]string{}
		for _, file := range strings.Fields(c.files) {
			name, content, _ := strings.Cut(file, "=")
			files[name] = content
		}
		tree := lang.NewTree(slices.Sorted(maps.Keys(files)), func(name string) []byte { return []byte(files[name]) })
		if got := OnlyFolder(c.script, tree); got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.script, c.files, got, c.want)
		}
	}
}

func TestWithLocalPaths(t *testing.T) {
	files := []string{"web/package.json", "tests/test_a.py", "health"}
	for script, want := range map[string]string{
		`npm --prefix /workspace/shop/web test`:                  `npm --prefix './web' test`,
		`npm --prefix=/home/me/shop/web test`:                    `npm '--prefix=./web' test`,
		`git -C /workspace/shop diff --check`:                    `git -C './.' diff --check`,
		`cd /root/shop/web && pytest /root/shop/tests/test_a.py`: `cd './web' && pytest './../tests/test_a.py'`,
		`pytest /workspace/shop/tests/test_gone.py`:              `pytest /workspace/shop/tests/test_gone.py`,
		`grep /app/health web`:                                   `grep /app/health web`,
		`cd /tmp/web`:                                            `cd /tmp/web`,
	} {
		if got := WithLocalPaths(script, "", files); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}
