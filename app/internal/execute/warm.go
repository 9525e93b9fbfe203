package execute

import (
	"context"

	"github.com/handoff-gate/handoff/app/internal/datadir"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
)

// Warm makes the runs on the default branch's tip that pull requests will need, while this process has no other run.
// Of the pull request, it uses only what says where the repository is.
func (e *Executor) Warm(ctx context.Context, pull *store.Pull, branch string) (err error) {
	if e.Dir.IsFull() {
		return datadir.ErrFull
	}
	j := e.newJob(pull)
	if j.repo, err = j.fetch(ctx, "HEAD"); err != nil {
		return err
	}
	if j.defaultTip, err = j.repo.Resolve(ctx, defaultBranchRef); err != nil {
		return err
	}
	runs, err := j.baselines(ctx, branch)
	if err != nil {
		return err
	}
	log := e.Log.With("installation", pull.Installation, "repository", pull.Repo.String())
	log.Debug("warming the default branch", "warming", j.defaultTip)
	for _, run := range runs {
		if _, err := e.Runner.WarmBaseline(ctx, j.source(), j.adjust(run)); err != nil {
			return err
		}
	}
	log.Info("warmed the default branch", "commit", j.defaultTip, "runs", len(runs))
	return nil
}

// baselines has none under a broken policy, since no pull request's checks run then.
func (j *job) baselines(ctx context.Context, branch string) ([]checks.Run, error) {
	client := j.GitHub.Repository(j.pull.Installation, j.pull.Repo)
	file, err := gather.FindPolicy(ctx, client.DefaultBranchFile, j.pull.Repo.Name)
	if err != nil {
		return nil, err
	}
	policy, broken := file.Parse()
	if broken != nil {
		return nil, nil
	}
	found, err := gather.Finder{}.Find(ctx, j.repo, j.defaultTip)
	if err != nil {
		return nil, err
	}
	repository := checks.Repository{Projects: found.Projects, Checks: found.Checks}
	return checks.Baselines(policy, repository, branch, j.defaultTip), nil
}
