package workflow

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const file = ".github/workflows/ci.yml"

func mustParse(t *testing.T, content string) Workflow {
	t.Helper()
	w, err := Parse(file, []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestJobsHaveTheNamesOfTheirCheckRuns(t *testing.T) {
	const steps = ", runs-on: ubuntu-latest, steps: [{run: make}]}"
	for job, want := range map[string][]string{
		"{name: Unit tests":                                                       {"Unit tests"},
		"{if: github.event_name == 'push'":                                        nil,
		"{if: needs.changes.outputs.go == 'true'":                                 {"Test"},
		"{strategy: {matrix: {os: [a, b], go: ['1.20']}}":                         {"Test (a, 1.20)", "Test (b, 1.20)"},
		"{name: 'Go ${{ matrix.go }}', strategy: {matrix: {go: [1, 2]}}":          {"Go 1", "Go 2"},
		"{strategy: {matrix: {os: [a, b], v: [1, 2], exclude: [{os: b, v: 1}]}}":  {"Test (a, 1)", "Test (a, 2)", "Test (b, 2)"},
		"{strategy: {matrix: {os: [a], include: [{os: a, x: 1}, {os: c, x: 2}]}}": {"Test (a)", "Test (c, 2)"},
		"{strategy: {matrix: {include: [{db: {name: pg, port: 1}}]}}":             {"Test (pg, 1)"},
		"{strategy: {matrix: '${{ fromJSON(needs.plan.outputs.all) }}'}":          {""},
		"{strategy: {matrix: {v: '${{ fromJSON(needs.plan.outputs.all) }}'}}":     {""},
		"{name: '${{ github.actor }}'":                                            {""},
	} {
		var got []string
		for _, j := range mustParse(t, "on: pull_request\njobs:\n  Test: "+job+steps).Jobs {
			got = append(got, j.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", job, got, want)
		}
	}
}

func TestStepsAreResolvedForEachCombination(t *testing.T) {
	content := `
on: [push, pull_request]
env: {MODE: strict, REF: "${{ github.ref }}"}
defaults: {run: {working-directory: app}}
jobs:
  test:
    strategy: {matrix: {os: [ubuntu-latest, windows-latest], part: [api]}}
    runs-on: ${{ matrix.os }}
    steps:
      - run: make ${{ env.MODE }} ${{ matrix.extra }}
      - {run: make linux, if: "runner.os == 'Linux' && !cancelled()", working-directory: "./${{ matrix.part }}/"}
      - {run: make maybe, if: "steps.cache.outputs.hit != 'true'"}
      - {run: make report, if: failure()}
      - {run: make soft, continue-on-error: true}
      - {run: make live, env: {KEY: "${{ secrets.KEY }}"}}
      - run: make ${{ github.head_ref || 'main' }}
`
	want := []string{
		"Linux app: make strict map[MODE:strict]",
		"Linux api: make linux map[MODE:strict]",
		"Linux app: make maybe map[MODE:strict] may skip",
		"Linux app: make soft map[MODE:strict] may fail",
		"Linux app: make live map[MODE:strict] secret",
		"Linux app: make ${{ github.head_ref || 'main' }} map[MODE:strict]",
		"Windows app: make strict map[MODE:strict]",
		"Windows app: make maybe map[MODE:strict] may skip",
	}
	for _, saved := range []string{content, "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} {
		var got []string
		for _, job := range mustParse(t, saved).Jobs {
			for _, step := range job.Steps {
				line := fmt.Sprint(job.OS, " ", step.Dir, ": ", step.Run, " ", step.Env)
				for word, set := range map[string]bool{" may skip": step.MaySkip, " may fail": step.MayFail, " secret": step.NeedsSecret} {
					if set {
						line += word
					}
				}
				got = append(got, line)
			}
		}
		if len(got) != 11 || !slices.Equal(got[:len(want)], want) {
			t.Errorf("got\n%s", strings.Join(got, "\n"))
		}
	}
}

func TestReusableWorkflowsAreFollowed(t *testing.T) {
	const called = ".github/workflows/check.yml"
	files := map[string]string{
		file: "on: pull_request\njobs:\n  web: {uses: ./" + called + ", with: {dir: web}}\n  far: {uses: a/b/.github/workflows/c.yml@v1}",
		called: `
on: {workflow_call: {inputs: {dir: {type: string}, task: {type: string, default: test}}}}
jobs:
  unit: {runs-on: ubuntu-latest, steps: [{run: "npm ${{ inputs.task }}", working-directory: "${{ inputs.dir }}"}]}
  again: {uses: ./` + called + `, with: {dir: loop}}`,
	}
	w, err := Load(file, func(name string) []byte { return []byte(files[name]) })
	if err != nil || len(w.Jobs) != maxCallDepth {
		t.Fatalf("%+v, %v", w.Jobs, err)
	}
	job := w.Jobs[0]
	if job.Name != "web / unit" || job.Steps[0].Run != "npm test" || job.Steps[0].Dir != "web" || !slices.Equal(job.Files, []string{file, called}) {
		t.Errorf("%+v", job)
	}
}

func TestAliasesAreExpanded(t *testing.T) {
	jobs := mustParse(t, "on: push\njobs:\n  a: &job {runs-on: ubuntu-latest, steps: [{run: make}]}\n  b: *job").Jobs
	if len(jobs) != 2 || jobs[1].Steps[0].Run != "make" {
		t.Errorf("%+v", jobs)
	}
}

func TestTriggers(t *testing.T) {
	pull := Pull{Branch: "fix/a", BaseBranch: "main", Paths: []string{"api/a.go", "README.md"}}
	for on, want := range map[string]string{
		"pull_request":                   "runs",
		"push":                           "runs",
		"{push: {branches: [main]}}":     "checks code",
		"{push: {branches: ['fix/**']}}": "runs",
		"{push: {tags: ['v*']}}":         "neither",
		"[release, workflow_dispatch, pull_request_target]":    "neither",
		"{pull_request: {types: [closed]}}":                    "neither",
		"{pull_request: {branches: ['release/*']}}":            "checks code",
		"{pull_request: {branches-ignore: [main]}}":            "checks code",
		"{pull_request: {paths: ['web/**']}}":                  "checks code",
		"{pull_request: {paths: ['**.go']}}":                   "runs",
		"{pull_request: {paths: ['api/**', '!**/*.go']}}":      "checks code",
		"{pull_request: {paths-ignore: ['**/*.md']}}":          "runs",
		"{pull_request: {paths-ignore: ['**/*.md', 'api/*']}}": "checks code",
	} {
		w := mustParse(t, "on: "+on+"\njobs: {test: {runs-on: ubuntu-latest, steps: [{run: make}]}}")
		got := "neither"
		if w.RunsFor(pull) {
			got = "runs"
		} else if w.ChecksCode() {
			got = "checks code"
		}
		if got != want {
			t.Errorf("%s: %s, want %s", on, got, want)
		}
	}
	onPush := mustParse(t, "on: push\njobs: {test: {runs-on: ubuntu-latest, steps: [{run: make}]}}")
	if onPush.RunsFor(Pull{Branch: "a", FromFork: true}) {
		t.Error("a push to a fork starts the workflow")
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for content, want := range map[string]string{
		"":                              "no jobs",
		"on: push":                      "no jobs",
		"jobs: [":                       "yaml",
		aliases:                         "too large",
		"a: &a [*a]":                    "too large",
		strings.Repeat("#", maxBytes+1): "512 KiB",
	} {
		if _, err := Parse(file, []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", content, err)
		}
	}
}

// actionlint leaves out what it cannot read, so any part of its tree may be missing.
func TestMistakesInAWorkflowAreSurvived(t *testing.T) {
	lines := strings.Split(`on:
  pull_request:
    types: [opened]
    paths: [a]
  workflow_call:
    inputs:
      a:
        default: b
env:
  A: b
defaults:
  run:
    shell: bash
jobs:
  call:
    uses: ./a.yml
    with:
      a: b
  test:
    runs-on: [a]
    strategy:
      matrix:
        a: [1, {b: [2]}]
        include:
          - a: 1
            c: 2
        exclude:
          - a: 2
    steps:
      - run: make
        env:
          A: b
      - uses: a/b@v1
        with:
          a: b`, "\n")
	loaded := 0
	for i, line := range lines {
		key, _, _ := strings.Cut(line, ":")
		for _, wrong := range []string{"", key + ":", key + ": [[]]", key + ": {a: {}}", key + ": ${{ a }}", key + ": ''"} {
			for end := i + 1; end <= len(lines); end++ {
				content := strings.Join(slices.Concat(lines[:i], []string{wrong}, lines[end:]), "\n")
				if w, err := Parse(file, []byte(content)); err == nil {
					w.RunsFor(Pull{Paths: []string{"a"}})
					loaded++
				}
			}
		}
	}
	if loaded == 0 {
		t.Error("no workflow with a mistake was read")
	}
}
