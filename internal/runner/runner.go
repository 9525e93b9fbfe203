// Package runner has the loop around checks.Decide, and carries out the runs that a verdict needs.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/egress"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/sandbox/limit"
	"github.com/handoff-gate/handoff/internal/seal"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/shell"
)

// How many checkouts and finished setups are kept while no run uses them.
const (
	idleCheckouts = 8
	idleSetups    = 6
)

// A Runner carries out runs in a sandbox.
type Runner struct {
	options   Options
	sandbox   *sandbox.Sandbox
	checkouts folderCache[*checkout]
	setups    folderCache[setupResult]
	mirrors   func() egress.Mirrors
	activity  activity
	mending   sync.Mutex
	// build tells this program from others, whose kept results may lack what this one reads.
	build string
	// versions remembers what the host's tools said, by toolchains and command.
	versions sync.Map
	// Progress, if set, is called before each step with no result, and after it with one.
	Progress func(run checks.Run, step checks.Step, result *checks.Result)
	// Preparing, if set, is called before each command that installs or builds.
	Preparing func(name, dir string)
	// Probing, if set, is told what a probe does next.
	Probing func(what string)
}

// Options say where a Runner works.
type Options struct {
	// Dir is scratch space for this Runner alone. What an earlier one left there is removed.
	Dir string
	// Hide lists files and folders that no check may see.
	Hide      []string
	NoSandbox bool
	// With NoSandbox, Env replaces the user's environment, and Job is where the commands run.
	Env []string
	Job *sandbox.JobFolder
	// SkipSetup installs nothing there, since the job's own steps have done that. JobEdits are theirs, by file.
	SkipSetup bool
	JobEdits  map[string]JobEdit
	// Home, if set, seeds each run's home folder, copy-on-write, in place of a cache.
	Home string
	// Caches, if set, keeps caches, installs, the base's results and images from one Runner to the next.
	// Processes may share it.
	Caches string
	// SetupHosts are open to setup even at private addresses.
	SetupHosts []string
	// MaxProcesses and MaxDisk, in bytes, limit each command. Zero means no limit.
	MaxProcesses int
	MaxDisk      int64
	// Slots is how many runs the machine has room for. A probe goes on only while one is free.
	// Zero is for a command, whose probe has no run to give way to.
	Slots int
	// Probe makes Executor carry out the probes that the outcome does not wait for too.
	Probe bool
}

// A Source is the repository of a run.
type Source struct {
	Repo *git.Repo
	// Cache names the repository's folder among the caches.
	Cache string
	// Trusted finds the commit whose code may write to that folder. It is nil for no cache.
	Trusted func(context.Context) (string, error)
	// Fresh rules out the results and installs that earlier runs have kept.
	Fresh bool
	// GivenBase is the base as a local user wrote it, such as upstream/main.
	GivenBase string
	// Submodules is nil to leave their folders empty.
	Submodules SubmoduleOpener
	// Live, if set, gets each step's output as it comes, without secrets. A step's first call has no text.
	Live func(step int, text string)
	// Ended, if set, gets each step's result after the last of its output.
	Ended func(step int, result checks.Result)
}

// New fails, saying what to do, if there is no working sandbox.
func New(ctx context.Context, options Options) (*Runner, error) {
	trees := filepath.Join(options.Dir, "trees")
	if err := errors.Join(os.RemoveAll(trees), os.MkdirAll(trees, 0o755)); err != nil {
		return nil, fmt.Errorf("clear the scratch folder: %w", err)
	}
	box, err := sandbox.New(ctx, sandbox.Options{
		Dir:        filepath.Join(options.Dir, "runs"),
		Hide:       append([]string{trees, options.Caches}, options.Hide...),
		Unconfined: options.NoSandbox,
		Env:        options.Env,
		Job:        options.Job,
	})
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx) // the mirrors are looked up later
	return &Runner{
		options: options, sandbox: box, build: buildID(),
		checkouts: folderCache[*checkout]{dir: trees, maxIdle: idleCheckouts},
		setups:    folderCache[setupResult]{dir: trees, maxIdle: idleSetups},
		mirrors:   sync.OnceValue(func() egress.Mirrors { return egress.OperatorMirrors(ctx, options.SetupHosts...) }),
	}, nil
}

// RemoveScratch removes the Dir of a Runner that has ended.
func RemoveScratch(dir string) error { return sandbox.Remove(dir) }

// DropIdle removes the checkouts and setups that no run is using.
func (r *Runner) DropIdle() {
	r.checkouts.dropIdle()
	r.setups.dropIdle()
}

// Warning says how the sandbox falls short on this machine, if it does.
func (r *Runner) Warning() string { return r.sandbox.Warning() }

// Run returns a result for each step. It fails only when ctx ends, or with git.ErrDamaged if the mirror must be
// opened and fetched again. Any other trouble of ours is in the results, so that the verdict can say so.
func (r *Runner) Run(ctx context.Context, source Source, run checks.Run) ([]checks.Result, error) {
	if run.Probe == nil {
		end := r.activity.begin(loadOf(run))
		defer end()
	}
	active := &activeRun{Runner: r, source: source, run: run}
	return active.complete(ctx)
}

// An activeRun is the state of one call of Run.
type activeRun struct {
	*Runner
	source Source
	run    checks.Run
	// trustedSteps is true if no pull request chose the steps.
	trustedSteps bool
	// inCopy is set for a run that keeps out of the job's folder.
	inCopy bool
	// spec is what all its workspaces have in common.
	spec     sandbox.Spec
	cleanups []func()
	// seals describe the kept folders that it uses.
	seals []seal.Seal
}

// complete carries the run out, and gives the steps that an error kept from running a result too.
func (a *activeRun) complete(ctx context.Context) ([]checks.Result, error) {
	results, err := a.try(ctx)
	if errors.Is(err, errDamaged) {
		results, err = a.try(ctx)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if errors.Is(err, git.ErrDamaged) {
		return nil, err
	}
	for len(results) < len(a.run.Steps) {
		if cause, ok := errors.AsType[imageError](err); ok {
			results = append(results, checks.Result{ExitCode: 1, NoImage: cause.Error()})
		} else {
			results = append(results, checks.Result{Trouble: err.Error()})
		}
	}
	return results, nil
}

// try works on a copy of the run, and cleans up.
func (a *activeRun) try(ctx context.Context) ([]checks.Result, error) {
	ctx, endLeases := context.WithCancel(ctx)
	defer endLeases()
	if err := a.mendScratch(); err != nil {
		return nil, err
	}
	once := *a
	defer once.cleanUp()
	return once.reuseOrExecute(ctx)
}

func (a *activeRun) cleanUp() {
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
}

func (a *activeRun) reuseOrExecute(ctx context.Context) ([]checks.Result, error) {
	a.spec = sandbox.Spec{Objects: a.source.Repo.ObjectsDirs(), Home: a.options.Home, Env: a.run.Sandbox.Env}
	a.spec.InCopy = a.inCopy
	a.spec.SparesBuilds = a.run.Commit == a.run.Refs.Base || a.run.Probe != nil
	a.spec.Limits = limit.Limits{
		Memory: a.run.Sandbox.Memory, Processes: a.options.MaxProcesses, Disk: a.options.MaxDisk,
	}
	if err := a.useImage(ctx); err != nil {
		return nil, err
	}
	if a.run.Probe != nil {
		results, err := a.executeProbe(ctx)
		return a.unlessDamaged(ctx, results, err)
	}
	if a.isKeptBaseline() {
		return a.baseline(ctx)
	}
	_, results, err := a.checkOutAndExecute(ctx)
	return results, err
}

// checkOutAndExecute returns no tree if it could not make one.
func (a *activeRun) checkOutAndExecute(ctx context.Context) (tree *checkout, results []checks.Result, err error) {
	if tree, err = a.checkout(ctx, a.run.Commit, a.run.Graft); err == nil {
		results, err = a.execute(ctx, tree)
	}
	results, err = a.unlessDamaged(ctx, results, err)
	return tree, results, err
}

// execute returns the results of the steps before the first error.
func (a *activeRun) execute(ctx context.Context, tree *checkout) (results []checks.Result, err error) {
	a.useLocalPaths(tree)
	workspace, err := a.prepare(ctx, tree)
	if err != nil {
		return nil, err
	}
	for i, step := range a.run.Steps {
		a.reportProgress(step, nil)
		result, err := a.runStep(ctx, workspace, i)
		if err != nil {
			a.reportEnd(i, checks.Result{Trouble: err.Error()})
			return results, err
		}
		if !result.Passed() {
			result.NoSubmodules = tree.missingSubmodules
			result.NoLFS = tree.missingLFS
		}
		a.reportProgress(step, &result)
		a.reportEnd(i, result)
		results = append(results, result)
	}
	return results, nil
}

// useLocalPaths replaces the paths of the author's machine in the steps.
func (a *activeRun) useLocalPaths(tree *checkout) {
	a.run.Steps = slices.Clone(a.run.Steps)
	for i, step := range a.run.Steps {
		a.run.Steps[i].Script = shell.WithLocalPaths(step.Script, step.Dir, tree.files)
	}
}

func (a *activeRun) reportProgress(step checks.Step, result *checks.Result) {
	if a.Progress != nil {
		a.Progress(a.run, step, result)
	}
}

func (a *activeRun) reportEnd(step int, result checks.Result) {
	if a.source.Ended != nil {
		a.source.Ended(step, result)
	}
}

func (a *activeRun) reportPreparing(c lang.Command) {
	if a.Preparing != nil {
		a.Preparing(secret.Redact(cmp.Or(c.Name, c.Script)), c.Dir)
	}
}

// environmentKey identifies what a setup's outcome depends on, apart from the tree and the commands.
func (a *activeRun) environmentKey() string {
	return digest.Of(a.sandbox.Fingerprint(), a.spec.Root, a.spec.Env)
}
