package standalone

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
	"github.com/handoff-gate/handoff/internal/report"
)

// The pause between two readings of CI doubles from the first to the last. A job's token has 1,000 requests an hour.
const (
	firstPause = time.Second
	lastPause  = 30 * time.Second
)

// readCI leaves out Handoff's own check runs: the App's, and those of the jobs that run the Action.
func (e *evaluation) readCI(ctx context.Context) error {
	own, err := findOwnJobs(ctx, e.Mirror, e.source.Live, e.Job)
	if err != nil {
		return err
	}
	e.source.KeepRuns = func(runs []github.ForeignRun) []github.ForeignRun {
		return own.leaveOut(slices.DeleteFunc(runs, isOfApp), e.evidence)
	}
	return e.source.ReadCI(ctx, e.evidence)
}

func isOfApp(run github.ForeignRun) bool {
	isRerun := strings.HasPrefix(run.Name, publish.GateName+" / ")
	return run.App != github.ActionsApp && (isRerun || run.Name == publish.GateName || run.Name == publish.ProbesName)
}

// waitForCI is for a job, which must end with a verdict. A command says what the verdict waits for, and ends.
func (e *evaluation) waitForCI(ctx context.Context, verdict checks.Verdict) (_ checks.Verdict, err error) {
	if e.Job == nil {
		return verdict, nil
	}
	deadline := time.Now().Add(e.Job.CITimeout)
	shown := ""
	for pause := firstPause; awaitsCI(verdict) && !e.evidence.Facts.CIOverdue; pause = min(2*pause, lastPause) {
		if title := report.Title(verdict); title != shown {
			e.Job.Waiting(title)
			shown = title
		}
		select {
		case <-ctx.Done():
			return verdict, ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
		if err := e.source.ReadCI(ctx, e.evidence); err != nil {
			return verdict, err
		}
		if !time.Now().Before(deadline) {
			e.evidence.Facts.CIOverdue = true
		}
		if verdict, err = e.evaluate(ctx); err != nil {
			return verdict, err
		}
	}
	return verdict, nil
}

func awaitsCI(verdict checks.Verdict) bool {
	return verdict.Outcome == checks.Running && verdict.NeedsCI
}
