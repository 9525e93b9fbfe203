package runner_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/runner"
)

// A twinRepo is one file of testdata/claims, whose README describes the format.
type twinRepo struct {
	repo    *git.Repo
	runner  *runner.Runner
	results runner.Results
}

func newTwinRepo(t *testing.T, archive *txtar.Archive) twinRepo {
	repo, err := git.Open(t.Context(), commitBothSides(t, archive))
	must(t, err)
	return twinRepo{repo, newRunner(t, runner.Options{}), runner.Results{}}
}

// commitBothSides returns a repository that has the files under base/ on main, and those under head/ on top.
func commitBothSides(t *testing.T, archive *txtar.Archive) string {
	dir := t.TempDir()
	write := func(side string) {
		for _, file := range archive.Files {
			name, isOnSide := strings.CutPrefix(file.Name, side+"/")
			path := filepath.Join(dir, name)
			switch {
			case !isOnSide:
			case string(file.Data) == "DELETED\n":
				must(t, os.Remove(path))
			default:
				must(t, os.MkdirAll(filepath.Dir(path), 0o755))
				must(t, os.WriteFile(path, file.Data, 0o644))
			}
		}
		commit(t, dir)
	}
	runGit(t, dir, "init", "--initial-branch=main")
	write("base")
	runGit(t, dir, "switch", "--create", "work")
	write("head")
	return dir
}

// verify shares the results of runs between the texts.
func (r twinRepo) verify(t *testing.T, text string) checks.Verdict {
	evidence, err := gather.Local{Base: "main", Handoffs: []gather.Text{{Name: "the description", Body: text}}}.Gather(t.Context(), r.repo)
	must(t, err)
	evidence.Facts.Results = r.results
	execute := r.runner.Executor(runner.LocalSource(r.repo, "main"))
	verdict, err := runner.Evaluate(t.Context(), evidence, func(ctx context.Context, v checks.Verdict) (runner.Results, error) {
		results, err := execute(ctx, v)
		maps.Copy(r.results, results)
		return results, err
	})
	must(t, err)
	return verdict
}

var findingOfStatus = map[string]string{
	"refuted": "claim_refuted", "unverified": "unverified_claim", "contradicted": "statement_contradicted",
}

func (r twinRepo) check(t *testing.T, line string) {
	fields := strings.Split(line, " | ")
	want := strings.Fields(fields[0])
	verdict := r.verify(t, strings.ReplaceAll(fields[1], `\n`, "\n"))
	var statuses, codes []string
	found := ""
	for _, c := range verdict.Claims {
		statuses = append(statuses, string(c.Status))
		found += c.Found + "\n"
	}
	for _, s := range verdict.Statements {
		statuses = append(statuses, string(s.Status))
		found += s.Found + "\n"
	}
	for _, f := range verdict.Findings {
		if f.Blocks() && slices.Contains(slices.Collect(maps.Values(findingOfStatus)), f.Code) {
			codes = append(codes, f.Code)
		}
		found += f.Title + "\n"
	}
	var wantCodes []string
	for i, status := range want {
		if code := findingOfStatus[status]; code != "" {
			wantCodes = append(wantCodes, code)
		}
		want[i] = strings.TrimSuffix(status, "?")
	}
	want = slices.DeleteFunc(want, func(status string) bool { return status == "none" })
	if !slices.Equal(statuses, want) || !slices.Equal(codes, wantCodes) || (len(fields) > 2 && !strings.Contains(found, fields[2])) {
		t.Errorf("%s\ngot %v, blocked by %v, having found\n%s", line, statuses, codes, found)
	}
}

func TestFalseClaimsAndTheirHonestTwins(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/claims/*.txtar")
	must(t, err)
	lies := 0
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		must(t, err)
		_, table, _ := strings.Cut(string(archive.Comment), "\n\n")
		for pair := range strings.SplitSeq(strings.TrimSpace(table), "\n\n") {
			status, _, _ := strings.Cut(pair, " | ")
			isLie := slices.ContainsFunc(strings.Fields(status), func(s string) bool { return findingOfStatus[s] != "" })
			if isLie && !strings.Contains(pair, "\n") {
				t.Errorf("%s has no honest twin", pair)
			} else if isLie {
				lies++
			}
		}
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			repo := newTwinRepo(t, archive)
			for line := range strings.Lines(table) {
				if line = strings.TrimSpace(line); line != "" {
					repo.check(t, line)
				}
			}
		})
	}
	if lies < 40 {
		t.Errorf("there are only %d false claims and statements", lies)
	}
}
