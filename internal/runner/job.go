package runner

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/action"
)

// A jobExecutor carries runs out in a job's folder. The job has installed and built for one commit, and a run on
// another can fail for that alone. So a failure on the base counts only if a fresh install has it too.
type jobExecutor struct {
	*Runner
	source Source
	// unfit is set once the job's setup is in doubt for the head too. failed are the runs to repeat then.
	unfit  bool
	failed []finishedRun
	// altered is set once a policy's setup has run for another commit. It may have installed outside its copy.
	altered bool
}

type finishedRun struct {
	run     checks.Run
	results []checks.Result
}

func (j *jobExecutor) execute(ctx context.Context, runs []checks.Run) (Results, error) {
	finished, err := runEach(runs, func(run checks.Run) ([]checks.Result, error) { return j.runOne(ctx, run) })
	if err != nil {
		return nil, err
	}
	for j.unfit && len(j.failed) > 0 {
		first := j.failed[0]
		j.failed = j.failed[1:]
		fresh, err := j.runFresh(ctx, first.run)
		if err != nil {
			return nil, err
		}
		for i, result := range fresh {
			if !result.Passed() {
				fresh[i] = first.results[i]
			}
		}
		finished[first.run.Key()] = fresh
	}
	return finished, nil
}

func (j *jobExecutor) runOne(ctx context.Context, run checks.Run) ([]checks.Result, error) {
	if j.altered {
		return j.runFresh(ctx, run)
	}
	results, err := j.Run(ctx, j.source, run)
	passes := allPassed(results)
	isOnBase := run.Commit == run.Refs.Base
	switch {
	case err != nil || run.Attempt > 0 || run.Probe != nil:
	case run.IsBaseline() && !passes:
		return j.confirmOldFailures(ctx, run, results)
	case isOnBase && run.Graft.From != "" && passes:
		return j.confirmPassWithoutFix(ctx, run)
	case !isOnBase && !passes:
		j.failed = append(j.failed, finishedRun{run, results})
		j.unfit = j.unfit || j.hasOtherDependencies(ctx, run.Commit)
	}
	return results, err
}

func allPassed(results []checks.Result) bool {
	return !slices.ContainsFunc(results, func(r checks.Result) bool { return !r.Passed() })
}

func (j *jobExecutor) confirmOldFailures(
	ctx context.Context, run checks.Run, inPlace []checks.Result,
) ([]checks.Result, error) {
	results, err := j.runFresh(ctx, run)
	for i, fresh := range results {
		results[i] = confirmFailure(inPlace[i], fresh)
		j.unfit = j.unfit || results[i].Passed() != inPlace[i].Passed()
	}
	return results, err
}

// confirmPassWithoutFix is for new tests that pass on the base's code, as they do if the job has built the fix.
// A failure in the copy shows something only if the head passes there.
func (j *jobExecutor) confirmPassWithoutFix(ctx context.Context, run checks.Run) ([]checks.Result, error) {
	results, err := j.runFresh(ctx, run)
	if err != nil || allPassed(results) {
		return results, err
	}
	run.Commit = run.Graft.From
	run.Graft = checks.Graft{}
	control, err := j.runFresh(ctx, run)
	for i, atHead := range control {
		if !atHead.Passed() {
			results[i] = checks.Result{Trouble: "the job's own build may hold the change, and a fresh copy does not work"}
		}
	}
	return results, err
}

// runFresh installs the commit's own dependencies in a copy, as `verify --no-sandbox` does.
func (j *jobExecutor) runFresh(ctx context.Context, run checks.Run) ([]checks.Result, error) {
	if j.Preparing != nil {
		j.Preparing("a fresh copy, in case the job's setup does not fit this commit", "")
	}
	j.altered = j.altered || len(run.Sandbox.Setup) > 0
	fresh := &activeRun{Runner: j.Runner, source: j.source, run: run, inCopy: true}
	return fresh.complete(ctx)
}

// hasOtherDependencies is true of a branch that is behind its base, if the job has checked out their merge.
func (j *jobExecutor) hasOtherDependencies(ctx context.Context, commit string) bool {
	job := j.options.Job
	return slices.ContainsFunc(job.Tracked, func(file string) bool {
		if !action.IsManifest(file) {
			return false
		}
		// A file that cannot be read differs.
		inJob, _ := os.ReadFile(filepath.Join(job.Dir, file))
		inCommit, _ := j.source.Repo.ReadFile(ctx, commit, file, maxManifestBytes)
		return !bytes.Equal(inJob, inCommit)
	})
}

// confirmFailure keeps of a failure on the base only what a fresh install has too. Either place may lack something.
func confirmFailure(inPlace, fresh checks.Result) checks.Result {
	if inPlace.Passed() {
		return inPlace
	}
	if inPlace.Tests == nil || fresh.Tests == nil || fresh.Passed() || len(inPlace.Tests.Failures) == 0 {
		return fresh
	}
	isConfirmed := func(f checks.TestFailure) bool {
		return slices.ContainsFunc(fresh.Tests.Failures, func(other checks.TestFailure) bool {
			return other.Name == f.Name && other.Load == f.Load
		})
	}
	if !slices.ContainsFunc(inPlace.Tests.Failures, isConfirmed) {
		// Unless both have named their tests, the base has no result that could excuse the head's.
		if len(inPlace.Cases) == 0 || len(fresh.Cases) == 0 {
			return fresh
		}
		inPlace.ExitCode = 0
	}
	tests := *inPlace.Tests
	tests.Failures = slices.DeleteFunc(slices.Clone(tests.Failures), func(f checks.TestFailure) bool {
		return !isConfirmed(f)
	})
	tests.Failed = min(tests.Failed, fresh.Tests.Failed)
	inPlace.Tests = &tests
	inPlace.Cases = slices.Clone(inPlace.Cases)
	for i, test := range inPlace.Cases {
		failsToo := func(other checks.TestCase) bool { return other.Name == test.Name && other.Status == test.Status }
		if test.Status == checks.TestFailed && !slices.ContainsFunc(fresh.Cases, failsToo) {
			inPlace.Cases[i].Status = checks.TestPassed
		}
	}
	return inPlace
}

// asInJob words a copy's output as if it came from the job's folder, so that the two can be compared.
func (a *activeRun) asInJob(output string, workspace *preparedWorkspace) string {
	if !a.inCopy {
		return output
	}
	return strings.ReplaceAll(output, workspace.Paths().Tree, a.options.Job.Dir)
}
