package runner

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
)

// Results holds the results of finished runs, by checks.Run.Key.
type Results = map[string][]checks.Result

// An Executor sees to a verdict's pending runs, and returns the results that it has now.
// A command carries the runs out at once. The App queues them, and evaluates again when one has finished.
type Executor func(context.Context, checks.Verdict) (Results, error)

// NoRuns is the Executor of a caller that only reads.
func NoRuns(context.Context, checks.Verdict) (Results, error) { return nil, nil }

var platformNames = map[string]string{"linux": "Linux", "darwin": "macOS"}

// Evaluate decides, has the pending runs executed, and decides again until that brings no more results.
// The verdict's Pending lists the runs that are still missing.
func Evaluate(ctx context.Context, evidence *gather.Evidence, execute Executor) (checks.Verdict, error) {
	known := Results{}
	maps.Copy(known, evidence.Facts.Results)
	for {
		facts := evidence.Facts
		facts.Results = known
		facts.Platform = platformNames[runtime.GOOS]
		verdict := checks.Decide(evidence.Policy, facts)
		if verdict.NeedsCI && facts.CI == nil && evidence.ReadCI != nil {
			if err := evidence.ReadCI(ctx); err != nil {
				return checks.Verdict{}, err
			}
			continue
		}
		results, err := execute(ctx, verdict)
		if err != nil {
			return checks.Verdict{}, err
		}
		if len(results) == 0 {
			return verdict, nil
		}
		maps.Copy(known, results)
	}
}

// Verify gives the App's verdict on a local branch. An error means that it could not start.
func (r *Runner) Verify(ctx context.Context, local gather.Local) (checks.Verdict, error) {
	repo, err := git.Open(ctx, local.Dir)
	if err != nil {
		return checks.Verdict{}, err
	}
	evidence, err := local.Gather(ctx, repo)
	if err != nil {
		return checks.Verdict{}, err
	}
	return Evaluate(ctx, evidence, r.Executor(LocalSource(repo, local.Base)))
}

// Executor carries the pending runs out at once, one after another.
func (r *Runner) Executor(source Source) Executor {
	inJob := &jobExecutor{Runner: r, source: source}
	return func(ctx context.Context, verdict checks.Verdict) (Results, error) {
		runs := verdict.Pending
		if len(runs) == 0 && r.options.Probe {
			runs = verdict.Background
		}
		if r.options.SkipSetup {
			return inJob.execute(ctx, runs)
		}
		return runEach(runs, func(run checks.Run) ([]checks.Result, error) { return r.Run(ctx, source, run) })
	}
}

// runEach stops at the first error.
func runEach(runs []checks.Run, runOne func(checks.Run) ([]checks.Result, error)) (Results, error) {
	finished := Results{}
	for _, run := range runs {
		results, err := runOne(run)
		if err != nil {
			return nil, err
		}
		finished[run.Key()] = results
	}
	return finished, nil
}

// LocalSource is a local repository, whose code at base may fill its cache.
func LocalSource(repo *git.Repo, base string) Source {
	return Source{
		Repo:       repo,
		Cache:      filepath.Join("local", digest.Of(repo.ObjectsDir())),
		Trusted:    func(ctx context.Context) (string, error) { return repo.Resolve(ctx, base) },
		GivenBase:  base,
		Submodules: localSubmodules(repo),
	}
}
