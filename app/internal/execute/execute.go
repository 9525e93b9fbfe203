// Package execute is the run job and the warm job. It fetches a run's commits and has the runner carry it out.
// It writes nothing to GitHub.
package execute

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/datadir"
	"github.com/handoff-gate/handoff/app/internal/metrics"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/runner"
)

// defaultBranchRef is where a mirror keeps the tip of the default branch.
const defaultBranchRef = "refs/handoff/default"

// baselineBranch is the branch that a run on the base sees. Its results are shared, so no pull request may name it.
const baselineBranch = "handoff-base"

// An Executor carries out runs on this machine.
type Executor struct {
	Limits  config.Limits
	Dir     datadir.Dir
	Mirrors *datadir.Mirrors
	GitHub  *github.App
	Runner  *runner.Runner
	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// A job is one run in progress.
type job struct {
	*Executor
	pull  *store.Pull
	fetch gather.Fetcher
	repo  *git.Repo
	// defaultTip is set if the job has just fetched the default branch.
	defaultTip string
}

func (e *Executor) newJob(pull *store.Pull) *job {
	return &job{Executor: e, pull: pull, fetch: e.Mirrors.Fetcher(pull.Installation, pull.Repo, pull.CloneURL)}
}

// Run carries out one run. After an error, the queue tries it again.
func (e *Executor) Run(
	ctx context.Context, pull *store.Pull, run checks.Run, log func(store.LogPiece),
) (store.RunOutput, error) {
	if e.Dir.IsFull() {
		return store.RunOutput{}, datadir.ErrFull
	}
	j := e.newJob(pull)
	if err := j.fetchCommits(ctx, run); err != nil {
		return store.RunOutput{}, err
	}
	run = j.adjust(run)
	source := j.source()
	source.Fresh = pull.IsOpen() && pull.RecheckedHead == pull.Head()
	logStep := func(i int, piece store.LogPiece) {
		piece.Step = i
		piece.Script = run.Steps[i].Script
		piece.Dir = run.Steps[i].Dir
		piece.Purpose = purpose(run, pull.Head())
		log(piece)
	}
	source.Live = func(i int, text string) {
		if text == "" {
			pull.Logger(e.Log).Debug("step started", "step", i, "at", run.Commit)
		}
		logStep(i, store.LogPiece{Text: text})
	}
	source.Ended = func(i int, result checks.Result) { logStep(i, store.LogPiece{End: store.EndOf(result)}) }
	pull.Logger(e.Log).Debug("run started", "commit", run.Commit, "attempt", run.Attempt)
	started := time.Now()
	results, err := e.Runner.Run(ctx, source, run)
	output := store.RunOutput{Results: results, Toolchains: e.Runner.Toolchains()}
	if err == nil && !output.Passed() && e.Dir.IsFull() {
		err = datadir.ErrFull // the failure may be ours
	}
	if run.Probe == nil { // most of a probe's time may be spent waiting for a free slot
		e.Metrics.CountRun(resultLabel(output, err), time.Since(started))
	}
	return output, err
}

// adjust gives a run the limits that hold now, since it may have been queued before a restart.
func (j *job) adjust(run checks.Run) checks.Run {
	run.Sandbox, _ = j.Limits.Apply(run.Sandbox)
	if run.IsBaseline() {
		run.Refs.Branch = baselineBranch
	}
	return run
}

func (j *job) source() runner.Source {
	submodules := &submodules{job: j, remotes: map[string]github.Remote{}}
	return runner.Source{
		Repo:       j.repo,
		Cache:      datadir.CacheName(j.pull.Repository),
		Trusted:    j.defaultBranchCommit,
		Submodules: submodules.opener(j.pull.CloneURL),
	}
}

// fetchCommits is needed because another machine may have read the pull request.
func (j *job) fetchCommits(ctx context.Context, run checks.Run) (err error) {
	// The head comes first, since it brings the merge base with it.
	if _, err := j.fetch(ctx, cmp.Or(j.pull.Head(), run.Commit)); err != nil {
		return err
	}
	other := cmp.Or(run.Graft.From, run.Commit)
	if run.Probe != nil {
		other = run.Probe.Base
	}
	j.repo, err = j.fetch(ctx, run.Commit, other)
	return err
}

// defaultBranchCommit finds the commit whose code may fill the cache. The author chooses the base, so that will not do.
func (j *job) defaultBranchCommit(ctx context.Context) (string, error) {
	if j.defaultTip != "" {
		return j.defaultTip, nil
	}
	if commit, err := j.repo.Resolve(ctx, defaultBranchRef); err == nil && commit == j.pull.BaseTip {
		return commit, nil
	}
	if _, err := j.fetch(ctx, "HEAD"); err != nil {
		j.pull.Logger(j.Log).Warn("running without a cache", "error", err)
		return "", err
	}
	return j.repo.Resolve(ctx, defaultBranchRef)
}

// purpose says why a run is made. It is empty for a first try at the head.
func purpose(run checks.Run, head string) string {
	switch {
	case run.Graft.From != "" && run.Commit == head:
		return "with the base's tests"
	case run.Graft.From != "":
		return "on the base, with the new tests"
	case run.Commit != head:
		return "on the base"
	case run.Attempt > 0:
		return "retry"
	}
	return ""
}

func resultLabel(output store.RunOutput, err error) string {
	switch {
	case err != nil:
		return "interrupted"
	case len(output.Results) == 0:
		return "warmed"
	case slices.ContainsFunc(output.Results, func(r checks.Result) bool { return r.Trouble != "" }):
		return "trouble"
	case !output.Passed():
		return "failed"
	}
	return "passed"
}
