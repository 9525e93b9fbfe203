package main

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// imports lists what each package may import. The word "internal/" is left out of the names.
// A package may also import what its imports may. One that is not listed imports nothing.
var imports = map[string]string{
	// The pipeline.
	"config":   "action yamldoc",
	"comments": "action claim statement yamldoc",
	"checks":   "comments config logtext",
	"gather":   "compare discover git github secret testdiff testside",
	"compare":  "checks testrun",
	"testside": "checks testrun",
	"testdiff": "checks syntax",
	"discover": "checks setup workflow",
	"command":  "gather",
	"runner":   "egress gather image lease probe sandbox setup",
	"probe":    "syntax",
	"replay":   "runner",
	"publish":  "command report",
	"report":   "checks",
	"receipt":  "checks",

	// With no server.
	"standalone": "publish receipt runner",
	"ghaction":   "standalone",

	// The server.
	"app":           "app/execute app/intake app/reconcile app/sweep app/web enroll fingerprint",
	"app/store":     "publish",
	"app/queue":     "app/store",
	"app/metrics":   "app/queue",
	"app/intake":    "app/metrics",
	"app/datadir":   "app/metrics runner",
	"app/checkruns": "app/metrics",
	"app/reconcile": "app/checkruns app/datadir app/listing",
	"app/listing":   "app/store receipt",
	"app/execute":   "app/datadir",
	"app/sweep":     "app/queue",
	"app/signin":    "app/store page",
	"app/web":       "app/listing app/signin",
	"enroll":        "config github page",
	"doctor":        "fingerprint gather sandbox",
	"fingerprint":   "config",

	// The agents' commands.
	"agent/brief":      "agent/remote publish receipt",
	"agent/draft":      "agent/brief agent/transcript",
	"agent/guard":      "git receipt",
	"agent/hook":       "agent/brief agent/draft agent/guard runner",
	"agent/hooksetup":  "agent/hook",
	"agent/mcp":        "agent/draft",
	"agent/remote":     "config git github",
	"agent/starter":    "runner",
	"agent/takeover":   "agent/transcript git secret",
	"agent/transcript": "git shell",
	"agent/wait":       "agent/brief",

	// What they are built on.
	"action":    "shell",
	"claim":     "shell",
	"statement": "claim",
	"shell":     "ecosystem",
	"setup":     "shell workflow",
	"syntax":    "ecosystem",
	"testrun":   "ecosystem",
	"egress":    "ecosystem",
	"sandbox":   "ecosystem logtext sandbox/limit sandbox/seccomp",
	"testbed":   "fakehub",
}

func mayImport(from, to string) bool {
	forAnyone := slices.Contains([]string{"digest", "memo", "regexp", "seal", "words"}, to)
	importsAnything := slices.Contains([]string{"cmd/handoff", "demo", "bench"}, from)
	// The languages share lang and tally, and only the list of them knows them all.
	isShared := to == "ecosystem/lang" || to == "ecosystem/tally"
	inEcosystem := (from == "ecosystem" && strings.HasPrefix(to, "ecosystem/")) || (strings.HasPrefix(from, "ecosystem/") && isShared)
	return forAnyone || importsAnything || inEcosystem ||
		slices.ContainsFunc(strings.Fields(imports[from]), func(next string) bool { return next == to || mayImport(next, to) })
}

func short(name string) string { return strings.ReplaceAll(name, "internal/", "") }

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
			if ours, ok := strings.CutPrefix(imported, module); ok && !mayImport(short(name), short(ours)) {
				t.Errorf("%s may not import %s", name, ours)
			}
			if slices.Contains([]string{"checks", "comments", "internal/command"}, name) && doesIO(imported) {
				t.Errorf("%s must stay pure, but imports %s", name, imported)
			}
		}
		return nil
	})
	if err != nil || !slices.Contains(seen, "checks") {
		t.Fatalf("read the packages %v: %v", seen, err)
	}
}
