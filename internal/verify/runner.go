package verify

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/sandbox"
)

// A Runner carries out runs in a sandbox.
type Runner struct {
	sandbox *sandbox.Sandbox
	trees   string
	home    string
	// Progress, if set, is called before each step with no result, and after it with one.
	Progress func(run checks.Run, step checks.Step, result *checks.Result)
}

// RunnerOptions say where a Runner works.
type RunnerOptions struct {
	// Dir is scratch space for this Runner alone. What an earlier one left there is removed.
	Dir string
	// Hide lists files and folders that no check may see.
	Hide      []string
	NoSandbox bool
	// Home, if set, seeds each run's home folder, copy-on-write.
	Home string
}

// NewRunner fails, saying what to do, if there is no working sandbox.
func NewRunner(ctx context.Context, options RunnerOptions) (*Runner, error) {
	trees := filepath.Join(options.Dir, "trees")
	if err := errors.Join(os.RemoveAll(trees), os.MkdirAll(trees, 0o755)); err != nil {
		return nil, err
	}
	box, err := sandbox.New(ctx, sandbox.Options{Dir: filepath.Join(options.Dir, "runs"), Hide: options.Hide, Unconfined: options.NoSandbox})
	if err != nil {
		return nil, err
	}
	return &Runner{sandbox: box, trees: trees, home: options.Home}, nil
}

// Warning says how the sandbox falls short on this machine, if it does.
func (r *Runner) Warning() string { return r.sandbox.Warning() }

// Toolchains identifies the environment that runs get.
func (r *Runner) Toolchains() string { return r.sandbox.Fingerprint() }

// Run returns a result for each step. It fails only when ctx ends: any other
// trouble of ours is in the results, so that the verdict can say so.
func (r *Runner) Run(ctx context.Context, repo *git.Repo, run checks.Run) ([]checks.Result, error) {
	results, err := r.run(ctx, repo, run)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for len(results) < len(run.Steps) {
		results = append(results, checks.Result{Trouble: err.Error()})
	}
	return results, nil
}

func (r *Runner) run(ctx context.Context, repo *git.Repo, run checks.Run) (results []checks.Result, err error) {
	scratch, err := os.MkdirTemp(r.trees, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	tree := filepath.Join(scratch, "tree")
	if err := repo.Checkout(ctx, run.Commit, git.Graft(run.Graft), tree, sandbox.ObjectsPath); err != nil {
		return nil, err
	}
	workspace, err := r.sandbox.Open(ctx, sandbox.Spec{Tree: tree, Objects: repo.ObjectsDir(), Home: r.home, Env: run.Sandbox.Env})
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	files := sync.OnceValue(func() []string {
		names, _ := repo.Files(ctx, run.Commit) // without them, a failure only lacks its place
		return append(names, run.Graft.Paths...)
	})
	for _, step := range run.Steps {
		r.report(run, step, nil)
		result, err := runStep(ctx, workspace, run, step, files)
		if err != nil {
			return results, err
		}
		r.report(run, step, &result)
		results = append(results, result)
	}
	return results, nil
}

func (r *Runner) report(run checks.Run, step checks.Step, result *checks.Result) {
	if r.Progress != nil {
		r.Progress(run, step, result)
	}
}
