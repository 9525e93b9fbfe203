package starter

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
)

type tree map[string]string

func (t tree) checks() []config.Check {
	return detect(slices.Sorted(maps.Keys(t)), func(name string) []byte { return []byte(t[name]) })
}

func TestDetect(t *testing.T) {
	const scripts = `{"scripts": {"test": "vitest", "dev": "vite"}}`
	for want, files := range map[string]tree{
		"go test ./...; go vet ./...; make lint":          {"go.mod": "", "Makefile": "test lint: deps\ncheck := 1\n", "testdata/go.mod": ""},
		"pnpm test":                                       {"package.json": scripts, "pnpm-lock.yaml": "", "packages/a/package.json": scripts},
		"cd './my web' && yarn test":                      {"yarn.lock": "", "my web/package.json": scripts},
		"npm run build; npm run lint":                     {"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "lint": "eslint .", "build": "tsc", "check": "echo ok"}}`},
		"python3 -m unittest discover -s tests":           {"tests/test_a.py": "import unittest"},
		"cd api && uv run python3 -m pytest":              {"api/pyproject.toml": "", "api/uv.lock": "", "api/tests/test_a.py": "def test_a(): ..."},
		"cargo test --workspace":                          {"Cargo.toml": "[workspace]", "crates/a/Cargo.toml": ""},
		"cd cli && go test ./...; cd cli && go vet ./...": {"cli/go.mod": "", "node_modules/a/package.json": scripts},
		"": {"package.json": "{broken", "pyproject.toml": ""},
	} {
		var runs []string
		for _, check := range files.checks() {
			runs = append(runs, check.Run)
		}
		if got := strings.Join(runs, "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPolicyParses(t *testing.T) {
	files := tree{"a: #'b/go.mod": ""}
	for i := range 30 {
		files[fmt.Sprintf("m%d/go.mod", i)] = ""
	}
	found := files.checks()
	for _, required := range []int{0, 5, maxChecks} {
		var candidates []candidate
		for i, check := range found {
			candidates = append(candidates, candidate{Check: check})
			if i >= required {
				candidates[i].problem = problem(checks.Result{ExitCode: 1, Output: "first\n\x1b[31mlast\x07: x\n"})
			}
		}
		policy, err := config.ParsePolicy([]byte(policyText(candidates, "main")))
		if err != nil || policy.Mode != "report" || !slices.Equal(policy.Checks, found[:required]) {
			t.Errorf("with %d required, read %v: %v", required, policy.Checks, err)
		}
		if !slices.Equal(policy.ReviewApproves, []string{"unverified_claim", "tests_weakened"}) {
			t.Errorf("a review approves %v", policy.ReviewApproves)
		}
	}
}

func TestInstructions(t *testing.T) {
	for name, c := range map[string]struct {
		files, links tree
		// written gets the section, and no other file does.
		written []string
	}{
		"neither":       {written: []string{"AGENTS.md"}},
		"CRLF":          {files: tree{"CLAUDE.md": "\ufeff# Rules\r\n\r\nNo final line end"}, written: []string{"CLAUDE.md"}},
		"both":          {files: tree{"AGENTS.md": "a\n", "CLAUDE.md": "b\n"}, written: []string{"AGENTS.md", "CLAUDE.md"}},
		"import":        {files: tree{"AGENTS.md": "a\n", "CLAUDE.md": "@AGENTS.md\n"}, written: []string{"AGENTS.md"}},
		"link":          {files: tree{"AGENTS.md": "a\n"}, links: tree{"CLAUDE.md": "AGENTS.md"}, written: []string{"AGENTS.md"}},
		"dangling link": {links: tree{"CLAUDE.md": "AGENTS.md"}, written: []string{"AGENTS.md"}},
		"UTF-16":        {files: tree{"AGENTS.md": "\xff\xfea\x00\n\x00"}},
		"link outside":  {files: tree{"../own.md": "a\n"}, links: tree{"CLAUDE.md": "../own.md"}},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			parent, err := filepath.EvalSymlinks(t.TempDir())
			check(err)
			root := filepath.Join(parent, "repo")
			check(os.Mkdir(root, 0o755))
			for file, text := range c.files {
				check(os.WriteFile(filepath.Join(root, file), []byte(text), 0o644))
			}
			for link, target := range c.links {
				check(os.Symlink(target, filepath.Join(root, link)))
			}
			for range 2 {
				check(writeInstructions(root, "main", io.Discard))
			}
			for _, file := range slices.AppendSeq(c.written, maps.Keys(c.files)) {
				text, err := os.ReadFile(filepath.Join(root, file))
				check(err)
				added, kept := strings.CutPrefix(string(text), c.files[file])
				if written := slices.Contains(c.written, file); !kept || written && strings.Count(added, sectionMark) != 1 || !written && added != "" {
					t.Errorf("%s holds %q", file, text)
				}
				if name == "CRLF" && strings.Count(added, "\n") != strings.Count(added, "\r\n") {
					t.Errorf("mixed line ends in %q", added)
				}
			}
		})
	}
}
