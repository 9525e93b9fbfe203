package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
)

func TestRefFiles(t *testing.T) {
	tree := &checkout{dir: t.TempDir()}
	if err := os.Mkdir(filepath.Join(tree.dir, ".git"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(tree.dir, ".git", "HEAD"), []byte("head\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	const detached = "heads/dev=base remotes/origin/dev=base"
	for _, c := range []struct{ branch, given, want string }{
		{"fix/ü#1", "", "heads/dev=base heads/fix/ü#1=head remotes/origin/dev=base remotes/origin/fix/ü#1=head"},
		{"", "upstream/dev", detached + " remotes/upstream/dev=base"},
		{"dev", "origin/dev", "heads/dev=head remotes/origin/dev=base"},
		{"dev", "", detached},
		{"dev/fix", "", detached},
		{"origin/dev", "", detached},
		{"../../config", "", detached},
	} {
		refs := checks.Refs{Branch: c.branch, BaseBranch: "dev", Base: "base"}
		run := activeRun{source: Source{GivenBase: c.given}, run: checks.Run{Refs: refs}}
		files := run.refFiles(tree, checks.Step{})
		var got []string
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if !strings.HasSuffix(name, "/HEAD") {
				got = append(got, strings.TrimPrefix(name, ".git/refs/")+"="+strings.TrimSpace(files[name]))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("branch %q, base %q: got %q", c.branch, c.given, got)
		}
	}
}
