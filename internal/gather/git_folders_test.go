package gather_test

import (
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
)

func TestGitFindsTheFoldersOfChecks(t *testing.T) {
	g, facts := gitBranch(t, "put web/package.json; put docs/a.md", "put web/a.js")
	for text, want := range map[string]string{
		"`npm test` passes.":                                          "web",
		"`sh build.sh` passes in `/home/me/shop/docs`.":               "docs",
		"`sh build.sh` passes in `/home/me/shop`.":                    "",
		"`vale docs/a.md` passes in `docs/`.":                         "",
		"`npm test` passes in `staging`.":                             "web",
		"Ran `cmake -B out`. `ctest` passes in `out/`.":               "out",
		"```handoff\nverification: [{run: npm test, dir: gone}]\n```": "gone",
	} {
		revision, _ := gather.ReadRevision(text)
		last := len(revision.Handoff.Verification) - 1
		asRead := revision.Handoff.Verification[last].Dir
		facts.Thread = []checks.Revision{revision}
		if got := gatherGit(t, g, facts).Thread[0].Handoff.Verification[last].Dir; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
		if facts.Thread[0].Handoff.Verification[last].Dir != asRead {
			t.Errorf("%s: the shared handoff was changed", text)
		}
	}
}

func TestGitCompletesABareCommandOnlyWhereItCouldNotRun(t *testing.T) {
	for setup, want := range map[string]string{"put calc/a.go": "go vet ./...", "put a.go": "go vet"} {
		g, facts := gitBranch(t, "put go.mod", setup)
		revision, _ := gather.ReadRevision("`go vet` passes.")
		facts.Thread = []checks.Revision{revision}
		if got := gatherGit(t, g, facts).Thread[0].Handoff.Verification[0].Run; got != want {
			t.Errorf("after %q, it runs %q", setup, got)
		}
	}
}
