// Package runner has the loop around checks.Decide, and carries out the runs that a verdict needs.
package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/egress"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

// How many checkouts and finished setups are kept while no run uses them.
const (
	idleCheckouts = 8
	idleSetups    = 6
)

// wholeMachine is the share that a retry takes, where any other run takes 1.
const wholeMachine = 1 << 30

// A Runner carries out runs in a sandbox.
type Runner struct {
	options   Options
	sandbox   *sandbox.Sandbox
	machine   *semaphore.Weighted
	checkouts pool[*checkout]
	setups    pool[installed]
	mirrors   func() egress.Mirrors
	goVersion func() string
	// Progress, if set, is called before each step with no result, and after it with one.
	Progress func(run checks.Run, step checks.Step, result *checks.Result)
}

// Options say where a Runner works.
type Options struct {
	// Dir is scratch space for this Runner alone. What an earlier one left there is removed.
	Dir string
	// Hide lists files and folders that no check may see.
	Hide      []string
	NoSandbox bool
	// Home, if set, seeds each run's home folder, copy-on-write, in place of a cache.
	Home string
	// Caches, if set, keeps caches and images from one Runner to the next. Processes may share it.
	Caches string
	// SetupHosts are open to setup even at private addresses.
	SetupHosts []string
	// MaxProcesses and MaxDisk, in bytes, limit each command. Zero means no limit.
	MaxProcesses int
	MaxDisk      int64
}

// A Source is the repository of a run.
type Source struct {
	Repo *git.Repo
	// Cache names the repository's folder among the caches.
	Cache string
	// Trusted finds the commit whose code may write to that folder. It is nil for no cache.
	Trusted func(context.Context) (string, error)
	// Submodules is nil to leave their folders empty.
	Submodules SubmoduleOpener
	// Live, if set, gets each step's output as it comes, without secrets. A step's first call has no text.
	Live func(step int, text string)
}

// New fails, saying what to do, if there is no working sandbox.
func New(ctx context.Context, options Options) (*Runner, error) {
	trees := filepath.Join(options.Dir, "trees")
	if err := errors.Join(os.RemoveAll(trees), os.MkdirAll(trees, 0o755)); err != nil {
		return nil, err
	}
	box, err := sandbox.New(ctx, sandbox.Options{
		Dir: filepath.Join(options.Dir, "runs"), Hide: append([]string{trees, options.Caches}, options.Hide...), Unconfined: options.NoSandbox,
	})
	if err != nil {
		return nil, err
	}
	// These outlive the call that first needs them.
	ctx = context.WithoutCancel(ctx)
	return &Runner{
		options: options, sandbox: box, machine: semaphore.NewWeighted(wholeMachine),
		checkouts: pool[*checkout]{dir: trees, idle: idleCheckouts},
		setups:    pool[installed]{dir: trees, idle: idleSetups},
		mirrors:   sync.OnceValue(func() egress.Mirrors { return egress.OperatorMirrors(ctx) }),
		goVersion: sync.OnceValue(func() string { return installedGo(ctx) }),
	}, nil
}

// DropIdle removes the checkouts and setups that no run is using.
func (r *Runner) DropIdle() {
	r.checkouts.dropIdle()
	r.setups.dropIdle()
}

// Warning says how the sandbox falls short on this machine, if it does.
func (r *Runner) Warning() string { return r.sandbox.Warning() }

// Toolchains identifies the environment that runs get.
func (r *Runner) Toolchains() string { return r.sandbox.Fingerprint() }

// Run returns a result for each step. It fails only when ctx ends: any other
// trouble of ours is in the results, so that the verdict can say so.
func (r *Runner) Run(ctx context.Context, source Source, run checks.Run) ([]checks.Result, error) {
	// A retry runs alone, since the first try may have failed only because the machine was busy.
	// Turns go in order of arrival, so nobody waits for ever.
	share := int64(1)
	if run.Attempt > 0 {
		share = wholeMachine
	}
	if err := r.machine.Acquire(ctx, share); err != nil {
		return nil, err
	}
	defer r.machine.Release(share)
	ctx, endLeases := context.WithCancel(ctx)
	defer endLeases()
	j := &job{Runner: r, source: source, run: run}
	results, err := j.carryOut(ctx)
	for i := len(j.cleanups) - 1; i >= 0; i-- {
		j.cleanups[i]()
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for len(results) < len(run.Steps) {
		if cause, ok := errors.AsType[imageError](err); ok {
			results = append(results, checks.Result{ExitCode: 1, NoImage: cause.Error()})
		} else {
			results = append(results, checks.Result{Trouble: err.Error()})
		}
	}
	return results, nil
}

// A job is a run under way.
type job struct {
	*Runner
	source Source
	run    checks.Run
	// base is what all its workspaces have in common.
	base     sandbox.Spec
	cleanups []func()
}

func (j *job) carryOut(ctx context.Context) (results []checks.Result, err error) {
	j.base = sandbox.Spec{Objects: j.source.Repo.ObjectsDir(), Home: j.options.Home, Env: j.run.Sandbox.Env}
	j.base.Limits = limit.Limits{Memory: j.run.Sandbox.Memory, Processes: j.options.MaxProcesses, Disk: j.options.MaxDisk}
	if err := j.useImage(ctx); err != nil {
		return nil, err
	}
	tree, err := j.checkout(ctx, j.run.Commit, j.run.Graft)
	if err != nil {
		return nil, err
	}
	ready, err := j.prepare(ctx, tree)
	if err != nil {
		return nil, err
	}
	for i, step := range j.run.Steps {
		j.report(step, nil)
		live, stop := &liveLog{}, func() {}
		if j.source.Live != nil {
			stop = live.follow(func(text string) { j.source.Live(i, text) })
		}
		result, err := j.runStep(ctx, ready, step, live)
		stop()
		if err != nil {
			return results, err
		}
		if !result.Passed() {
			result.NoSubmodules = tree.missing
		}
		j.report(step, &result)
		results = append(results, result)
	}
	return results, nil
}

func (j *job) report(step checks.Step, result *checks.Result) {
	if j.Progress != nil {
		j.Progress(j.run, step, result)
	}
}

// environment identifies what a setup's outcome depends on, apart from the tree and the commands.
func (j *job) environment() string { return digest.Of(j.Toolchains(), j.base.Root, j.base.Env) }

func services(listed []config.Service) (all []sandbox.Service) {
	for _, service := range listed {
		service.Name = cmp.Or(service.Name, service.Run)
		all = append(all, sandbox.Service(service))
	}
	return all
}
