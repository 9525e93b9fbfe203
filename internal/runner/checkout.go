package runner

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/setup"
	"github.com/handoff-gate/handoff/internal/shell"
)

const maxManifestBytes = 32 << 20

// A checkout is a tree that runs share. No command can write to it.
type checkout struct {
	key, dir string
	files    []string
	// objects and commit are set if it holds that commit and nothing else.
	objects, commit string
	// missing names the submodules that could not be had, each with its cause.
	missing []string
}

// checkout holds a commit's tree until the job ends.
func (j *job) checkout(ctx context.Context, commit string, graft checks.Graft) (*checkout, error) {
	repo := j.source.Repo
	key := digest.Of(repo.ObjectsDir(), commit, graft)
	tree, release, err := j.checkouts.get(ctx, key, func(dir string) (*checkout, bool, error) {
		tree := &checkout{key: key, dir: filepath.Join(dir, "tree")}
		if len(graft.Paths) > 0 || !j.moveSpare(ctx, commit, tree.dir) {
			if err := repo.Checkout(ctx, commit, git.Graft(graft), tree.dir, sandbox.ObjectsPath); err != nil {
				return nil, false, err
			}
		}
		submodules := submoduleFiller{root: tree.dir}
		submodules.fill(ctx, repo, j.source.Submodules, commit, git.Graft(graft), "")
		if tree.missing = submodules.missing; tree.missing != nil {
			tree.key = digest.Of(key, tree.missing)
		}
		names, err := repo.Files(ctx, commit)
		tree.files = slices.Compact(slices.Sorted(slices.Values(append(names, graft.Paths...))))
		if len(graft.Paths) == 0 && !slices.Contains(names, ".gitmodules") {
			tree.objects, tree.commit = repo.ObjectsDir(), commit
		}
		return tree, tree.missing == nil, err // the next run may have them
	})
	if err == nil {
		j.cleanups = append(j.cleanups, release)
	}
	return tree, err
}

// moveSpare turns an idle checkout of the repository into this commit's, which spares writing most files.
func (j *job) moveSpare(ctx context.Context, commit, dir string) bool {
	repo := j.source.Repo
	spare, discard, found := j.checkouts.take(func(c *checkout) bool { return c.objects == repo.ObjectsDir() })
	if !found {
		return false
	}
	defer discard()
	return repo.Move(ctx, spare.commit, commit, spare.dir, sandbox.ObjectsPath) == nil && os.Rename(spare.dir, dir) == nil
}

// read follows no link out of the tree.
func (c *checkout) read(name string) []byte {
	file, err := os.OpenInRoot(c.dir, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxManifestBytes))
	return content
}

// plan says how to set a tree up for these steps, or for any if there are none.
func (j *job) plan(tree *checkout, steps []checks.Step) setup.Plan {
	input := setup.Input{Files: tree.files, Read: tree.read, GoVersion: j.goVersion, Has: func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}}
	if j.base.Root != "" {
		input.GoVersion, input.Has = func() string { return "" }, func(string) bool { return false }
	}
	for _, step := range steps {
		input.Checks = append(input.Checks, checkOf(step))
	}
	plan := setup.Detect(input)
	if given := j.run.Sandbox.Setup; given != nil {
		return plan.Given(given)
	}
	return plan
}

func checkOf(step checks.Step) setup.Check {
	check := setup.Check{Dir: step.Dir, Script: step.Script}
	calls, _ := shell.Calls(step.Script) // with none, it may need anything
	for _, call := range calls {
		check.Calls = append(check.Calls, call)
	}
	return check
}

func installedGo(ctx context.Context) string {
	cmd := exec.CommandContext(ctx, "go", "env", "GOVERSION")
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "GOTOOLCHAIN=local")
	out, _ := cmd.Output() // no Go, no version
	version, _, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	return version
}
