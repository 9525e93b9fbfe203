package gather

import (
	"context"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
)

// ciTimeout is how long the gate waits for CI. It is the longest that GitHub Actions lets a job run.
const ciTimeout = 6 * time.Hour

// ReadCI adds other Apps' check runs. Most verdicts do not need them.
func (p *Pull) ReadCI(ctx context.Context, e *Evidence) (err error) {
	facts := &e.Facts
	facts.CI, err = p.checkRuns(ctx, facts.Pull.Head)
	hasFailed := func(run checks.CIRun) bool { return run.Conclusion == github.Failure || run.Conclusion == "timed_out" }
	if slices.ContainsFunc(facts.CI, hasFailed) && len(facts.Repository.Jobs) > 0 {
		facts.BaseCI, err = p.checkRuns(ctx, facts.Pull.MergeBase)
	}
	// What cannot be read is not worth waiting for.
	facts.CIOverdue = err != nil || time.Since(time.Unix(p.Memory.HeadSeenAt, 0)) > ciTimeout
	return e.gapIfRefused("the check runs of CI", err)
}

// checkRuns never gives nil, which stands for runs that were not read.
func (p *Pull) checkRuns(ctx context.Context, commit string) ([]checks.CIRun, error) {
	listed, err := p.Client.ForeignRuns(ctx, commit)
	if p.KeepRuns != nil {
		listed = p.KeepRuns(listed)
	}
	runs := make([]checks.CIRun, len(listed))
	for i, run := range listed {
		runs[i] = checks.CIRun{App: run.App, Name: run.Name, Conclusion: run.Conclusion}
	}
	return runs, err
}
