package checks

import (
	"fmt"
	"testing"

	"github.com/handoff-gate/handoff/config"
)

func TestBaselinesAreWhatDecideAsksFor(t *testing.T) {
	own := func(dir, run, shows string) RepositoryCheck {
		return RepositoryCheck{Command: Command{Run: run, Dir: dir, Shows: []string{shows}, Projects: []string{dir}}}
	}
	prepared := own("api", "go test ./...", "test")
	prepared.Prelude = "export A=b; "
	prepared.Before = []Step{{Script: "go generate", Dir: "api"}}
	repository := Repository{
		Projects: []string{"api", "web"},
		Checks:   []RepositoryCheck{prepared, own("web", "npm test", "test"), own("web", "npm run lint", "lint")},
	}
	for text, want := range map[string]int{
		"{}":         2,
		"checks: {}": 0,
		"checks: {lint: git diff --check main, unit: make test}":                                 1,
		"checks: {lint: make lint, api: {run: make api, paths: [api/**]}, unit: make test}":      2,
		"checks: {api: {run: make api, paths: [api/**]}, web: {run: make web, paths: [web/**]}}": 2,
	} {
		policy, err := config.ParsePolicy([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		warmed := map[string]bool{}
		for _, run := range Baselines(policy, repository, "main", "base") {
			warmed[fmt.Sprint(run.Steps)] = run.IsBaseline()
		}
		asked := map[string]bool{}
		for _, file := range []string{"api/a.go", "web/a.js"} {
			pull := Pull{Head: "head", MergeBase: "base", BaseBranch: "main"}
			facts := Facts{Pull: pull, KnownAgent: true, Repository: repository, Patch: []Change{{Path: file}}}
			for _, run := range Decide(policy, facts).Pending {
				asked[fmt.Sprint(run.Steps)] = true
			}
		}
		if len(warmed) != want || fmt.Sprint(warmed) != fmt.Sprint(asked) {
			t.Errorf("%s: warms %v, but Decide asks for %v", text, warmed, asked)
		}
	}
}
