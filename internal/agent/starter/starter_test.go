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
	"github.com/handoff-gate/handoff/internal/discover"
)

type tree map[string]string

func (t tree) found() discover.Found {
	return discover.In(slices.Sorted(maps.Keys(t)), func(name string) []byte { return []byte(t[name]) })
}

func runsOf(candidates []candidate) string {
	var runs []string
	for _, c := range candidates {
		runs = append(runs, c.Name+": "+c.Run)
	}
	return strings.Join(runs, " | ")
}

func TestManifestsAreTriedWhereTheWorkflowsChecksFail(t *testing.T) {
	found := tree{"go.mod": "", "Makefile": "test:\n\tgo test ./...\n", ".github/workflows/ci.yml": `
on: pull_request
jobs:
  unit: {runs-on: ubuntu-latest, steps: [{run: go generate ./...}, {run: gotestsum}, {run: gotestsum -v}]}
  lint: {runs-on: ubuntu-latest, steps: [{uses: golangci/golangci-lint-action@v8}]}`}.found()
	tried := nextCandidates(found.Checks, nil)
	if got := runsOf(tried); got != "test: go generate ./...; gotestsum | lint: golangci-lint run" {
		t.Fatal(got)
	}
	if got := runsOf(nextCandidates(found.Checks, tried)); got != "" {
		t.Errorf("after a pass: %s", got)
	}
	tried[0].problem = "it fails"
	tried[1].problem = "it could not run"
	tried[1].jobs = jobsFor(tried[1].found, found, "main")
	if got := runsOf(nextCandidates(found.Checks, tried)); got != "go-test: go test ./..." {
		t.Errorf("after a failure: %s", got)
	}
	policy, err := config.ParsePolicy([]byte(policyText(tried, "main")))
	if err != nil || !slices.Equal(policy.Checks, []config.Check{tried[1].Check}) || policy.CI["golangci-lint run"] != "lint" {
		t.Errorf("%+v, %v", policy, err)
	}
}

func TestPolicyParses(t *testing.T) {
	files := tree{"a: #'b/go.mod": ""}
	for i := range 30 {
		files[fmt.Sprintf("m%d/go.mod", i)] = ""
	}
	for _, required := range []int{0, 5, config.MaxChecks} {
		candidates := nextCandidates(files.found().Checks, nil)
		var want []config.Check
		for i, c := range candidates {
			if i < required {
				want = append(want, c.Check)
			} else {
				candidates[i].problem = problem(checks.Result{ExitCode: 1, Output: "first\n\x1b[31mlast\x07: x\n"})
			}
		}
		policy, err := config.ParsePolicy([]byte(policyText(candidates, "main")))
		if err != nil || policy.Mode != "report" || len(want) != required || !slices.Equal(policy.Checks, want) {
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
