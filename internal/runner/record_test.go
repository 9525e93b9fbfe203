package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/runner"
)

// unrecorded undoes what the recorders add to a step's environment.
const unrecorded = `PATH=${PATH#"$HANDOFF_TESTS/bin:"}; PYTHONPATH=${PYTHONPATH#"$HANDOFF_TESTS/python"}; ` +
	`PYTHONPATH=${PYTHONPATH#:}; unset HANDOFF_TESTS NODE_OPTIONS SPEC_OPTS; `

// varying matches what differs between two runs of one command.
var varying = regexp.MustCompile(`(?m) ?\(?[\d.]+ ?(m?s|seconds)\b\)?|\(cached\)|duration_ms:? [\d.]+|0x[0-9a-f]+|` +
	`"Time":"[^"]*"|"Elapsed":[\d.]+|^ *(Start at|Duration|Time:) .*|' \(\d+\) panicked`)

func steady(output string) string {
	return varying.ReplaceAllString(strings.Join(tally.Lines(output), "\n"), "")
}

// TestNames runs the files of testdata/names, whose README describes them.
func TestNames(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/names/*.txtar")
	must(t, err)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			must(t, err)
			paragraphs := strings.Split(strings.TrimSpace(string(archive.Comment)), "\n\n")
			project := newNamesProject(t, archive, strings.Fields(paragraphs[0])[1:])
			for _, paragraph := range paragraphs[1:] {
				title, lines, _ := strings.Cut(paragraph, "\n")
				t.Run(strings.TrimPrefix(title, "# "), func(t *testing.T) { project.check(t, lines) })
			}
		})
	}
}

type namesProject struct {
	source  runner.Source
	commit  string
	sandbox *runner.Runner
}

// optionsFor skips the test unless it has all that it needs.
func optionsFor(t *testing.T, needs []string) (options runner.Options) {
	for _, need := range needs {
		if need == "slow" {
			skipIfShort(t)
		} else {
			needTool(t, need)
		}
	}
	if slices.Contains(needs, "go") {
		home, err := warmGoHome(t)
		must(t, err)
		options.Home = home
	}
	return options
}

func newNamesProject(t *testing.T, archive *txtar.Archive, needs []string) namesProject {
	options := optionsFor(t, needs)
	dir := t.TempDir()
	for _, file := range archive.Files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file.Name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o644))
	}
	runGit(t, dir, "init", "--initial-branch=main")
	commit(t, dir)
	repo, err := git.Open(t.Context(), dir)
	must(t, err)
	return namesProject{runner.Source{Repo: repo}, runGit(t, dir, "rev-parse", "HEAD"), newRunner(t, options)}
}

func (p namesProject) check(t *testing.T, lines string) {
	r := p.sandbox
	run := checks.Run{Commit: p.commit}
	var step checks.Step
	var want []string
	var exit string
	var compare bool
	for line := range strings.SplitSeq(lines, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "run":
			step.Script = value
		case "dir":
			step.Dir = value
		case "exit":
			exit = value
		case "count-tests":
			step.CountTests = true
		case "keep-going":
			run.KeepGoing = true
		case "same-output":
			compare = true
		case "no-sandbox":
			r = newRunner(t, runner.Options{NoSandbox: true})
		case "only":
			fields := append(strings.Split(value, " | "), "", "")
			run.Only = append(run.Only, checks.TestCase{Path: fields[0], Title: fields[1], Name: fields[2]})
		default:
			want = append(want, line)
		}
	}
	run.Steps = []checks.Step{step}
	if compare {
		step.Script = unrecorded + step.Script
		run.Steps = append(run.Steps, step)
	}
	results, err := r.Run(t.Context(), p.source, run)
	must(t, err)
	result := results[0]
	if result.Setup != "" {
		t.Skip("the runner could not be installed: " + result.Setup)
	}
	var got []string
	for _, c := range result.Cases {
		got = append(got, fmt.Sprintf("%s %s | %s | %s", c.Status, c.Path, c.Title, c.Name))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) || fmt.Sprint(result.ExitCode) != exit {
		t.Errorf("got:\nexit %d\n%s\nwant:\nexit %s\n%s\noutput:\n%s%s",
			result.ExitCode, strings.Join(got, "\n"), exit, strings.Join(want, "\n"), result.Trouble, result.Output)
	}
	if !compare {
		return
	}
	plain := results[1]
	if steady(result.Output) != steady(plain.Output) || result.ExitCode != plain.ExitCode {
		t.Errorf("recorded, exit %d:\n%s\nnot recorded, exit %d:\n%s", result.ExitCode, result.Output, plain.ExitCode, plain.Output)
	}
}
