package main

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayImport reports whether one of our packages may import another. A package
// may also import what its imports may. One that is not listed imports nothing.
func mayImport(from, to string) bool {
	table := map[string][]string{
		"app":                    {"app/internal/web", "app/internal/store", "internal/runner", "internal/report", "internal/receipt", "internal/github", "internal/enroll"},
		"app/internal/store":     {"checks", "internal/github"},
		"checks":                 {"comments", "config", "internal/action", "internal/shell", "internal/testrun"},
		"comments":               {"internal/action", "internal/yamldoc", "internal/shell", "internal/testrun"},
		"config":                 {"internal/action", "internal/yamldoc"},
		"internal/gather":        {"checks", "internal/git", "internal/secret"},
		"internal/runner":        {"internal/gather", "internal/git", "internal/sandbox", "internal/secret", "internal/egress", "internal/image", "internal/setup", "internal/lease"},
		"internal/setup":         {"internal/shell"},
		"internal/sandbox":       {"internal/sandbox/limit"},
		"internal/doctor":        {"config", "internal/github", "internal/sandbox"},
		"internal/report":        {"checks"},
		"internal/receipt":       {"checks"},
		"internal/agent":         {"checks"},
		"internal/agent/draft":   {"internal/runner", "internal/agent/transcript", "internal/agent/remote", "internal/github"},
		"internal/agent/starter": {"internal/runner"},
		"internal/action":        {"internal/shell"},
		"internal/testbed":       {"internal/fakehub"},

		"app/internal/web":    {"app/internal/signin", "app/internal/store", "internal/receipt", "internal/report"},
		"app/internal/signin": {"config", "internal/github", "internal/page"},
		"internal/enroll":     {"config", "internal/github", "internal/page"},

		"internal/agent/transcript": {"internal/shell"},
		"internal/agent/takeover":   {"internal/agent/transcript", "internal/git", "internal/secret"},

		"internal/agent/remote": {"config", "internal/git", "internal/github"},
		"internal/agent/brief":  {"internal/agent/remote", "internal/runner", "internal/report", "internal/receipt"},
	}
	forAnyone := []string{"internal/digest", "internal/flock", "internal/memo", "internal/words"}
	return slices.Contains(forAnyone, to) || from == "cmd/handoff" || from == "internal/demo" || from == "bench" ||
		slices.ContainsFunc(table[from], func(next string) bool { return next == to || mayImport(next, to) })
}

func doesIO(imported string) bool {
	top, _, _ := strings.Cut(imported, "/")
	return imported != "net/url" && // only parses text
		(imported == "io/fs" || slices.Contains([]string{"os", "net", "time", "context", "syscall"}, top))
}

func TestImportTable(t *testing.T) {
	const root, module = "../../", "github.com/handoff-gate/handoff/"
	var seen []string
	err := filepath.WalkDir(root, func(dir string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() || dir == root {
			return err
		}
		name := strings.TrimPrefix(dir, root)
		if name == "bin" || d.Name() == "testdata" || strings.HasPrefix(d.Name(), ".") {
			return fs.SkipDir
		}
		if sources, _ := filepath.Glob(filepath.Join(dir, "*.go")); len(sources) == 0 {
			return nil
		}
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			return err
		}
		seen = append(seen, name)
		for _, imported := range pkg.Imports {
			if ours, ok := strings.CutPrefix(imported, module); ok && !mayImport(name, ours) {
				t.Errorf("%s may not import %s", name, ours)
			}
			if (name == "checks" || name == "comments") && doesIO(imported) {
				t.Errorf("%s must stay pure, but imports %s", name, imported)
			}
		}
		return nil
	})
	if err != nil || !slices.Contains(seen, "checks") {
		t.Fatalf("read the packages %v: %v", seen, err)
	}
}
