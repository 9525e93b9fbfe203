package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/handoff-gate/handoff/internal/runner"
)

// spoil zeroes the files that match. A silent one keeps their times, as a bad disk does.
func spoil(t *testing.T, silently bool, pattern string) {
	t.Helper()
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		t.Fatalf("nothing is kept as %s", pattern)
	}
	for _, file := range files {
		info, err := os.Stat(file)
		must(t, err)
		must(t, os.WriteFile(file, make([]byte, info.Size()), 0o600))
		if silently {
			must(t, os.Chtimes(file, info.ModTime(), info.ModTime()))
		}
	}
}

func TestDamagedFoldersAreMadeAgain(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c := newCachedRepo(t, add("code", "whole"))
	c.sandbox.Setup = []string{"mkdir -p ~/.cache; test -e ~/.cache/dep || echo whole >~/.cache/dep; echo whole >built"}
	c.options.Dir = t.TempDir()
	r, err := runner.New(t.Context(), c.options)
	must(t, err)
	head := c.change(add("other", "1"))
	passes := func(after string) {
		t.Helper()
		run := c.at(head, `for f in code built ~/.cache/dep; do grep -q whole $f; done; grep -q sandbox /etc/passwd`)
		results, err := r.Run(t.Context(), c.source, run)
		if err != nil || !results[0].Passed() {
			t.Fatalf("after %s: %v, %+v", after, err, results)
		}
	}
	passes("the start")
	cached := filepath.Join(c.options.Caches, "repositories", c.source.Cache, "*/home/.cache/dep")
	for _, pattern := range []string{"trees/*/tree/code", "trees/*/extra/built", "runs/*/passwd"} {
		spoil(t, false, filepath.Join(c.options.Dir, pattern))
		passes(pattern)
	}
	spoil(t, true, cached)
	passes("silent damage to the cache")

	spoil(t, false, cached)
	spoil(t, false, filepath.Join(c.options.Dir, "trees/*/tree/code"))
	head = c.change(add("other", "2"))
	passes("a new commit")

	must(t, os.RemoveAll(c.options.Dir))
	passes("the loss of the scratch folder")
}

func TestDamagedInstallIsMadeAgain(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c := newCachedRepo(t, add("package.json", `{"dependencies": {"esbuild": "1"}}`))
	serveScripts(t, c, "")
	const check = "cat node_modules/esbuild/seen; grep -q package.json node_modules/esbuild/seen"
	c.prints(c.change(add("code.js", "1")), check)
	spoil(t, true, c.kept(".installs/*/extra/node_modules/esbuild/seen")[0])
	c.prints(c.change(add("code.js", "2")), check)
}
