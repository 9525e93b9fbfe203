package wait

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/agent/brief"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
	"github.com/handoff-gate/handoff/internal/words"
	"github.com/handoff-gate/handoff/internal/workflow"
)

// actionWorkflow is where `init --action` writes.
const actionWorkflow = ".github/workflows/handoff.yml"

// findJob returns the name of the job that is the gate, or "" unless the repository uses only the Action.
// Any pull request can add a job named `handoff`, so a check of that name alone shows nothing.
func (w *waiter) findJob(ctx context.Context, trust brief.Trust) (string, error) {
	asked := w.App == github.ActionsApp
	if !asked && (trust.Expected || len(trust.Untrusted) > 0) {
		return "", nil
	}
	file, err := w.pull.Client.DefaultBranchFile(ctx, w.pull.Repo.Name, actionWorkflow)
	if err != nil && !github.Unavailable(err) {
		return "", err
	}
	read := func(path string) []byte {
		if file == nil || path != actionWorkflow {
			return nil
		}
		return []byte(file.Content)
	}
	loaded, _ := workflow.Load(actionWorkflow, read) // one that is missing or invalid has no jobs
	for _, job := range loaded.Jobs {
		if slices.ContainsFunc(job.Steps, workflow.Step.RunsHandoff) {
			return cmp.Or(job.Name, publish.GateName), nil
		}
	}
	if asked {
		return publish.GateName, nil
	}
	return "", nil
}

// readJob takes the verdict from the job's conclusion, where that tells it. A job has no receipt.
func (w *waiter) readJob(ctx context.Context, name string, s brief.GateStatus) (reading, error) {
	runs, err := w.pull.Client.RunsNamed(ctx, w.pull.Head, name)
	if err != nil {
		return reading{}, err
	}
	job := fmt.Sprintf("the job %s on %s", words.Code(name), words.Short(w.pull.Head))
	i := slices.IndexFunc(runs, func(run github.PostedRun) bool { return run.AppSlug == github.ActionsApp })
	if i < 0 || runs[i].Conclusion == github.InProgress {
		return awaiting("%s to end", job), nil
	}
	run := runs[i]
	noVerdict := func(why string) (reading, error) {
		return reading{}, fmt.Errorf("%s %s. %s", job, why, w.howToSeeFindings())
	}
	switch {
	case run.Conclusion != github.Success && run.Conclusion != github.Failure:
		return noVerdict("ended as " + words.Code(run.Conclusion) + ", with no verdict")
	case s.ReportOnly:
		return noVerdict("has ended, but with `mode: report` it passes whatever the verdict is")
	case !run.StartedAt.IsZero() && s.HandoffAt.After(run.StartedAt):
		return noVerdict("is older than the latest handoff, and a comment starts no run: have it run again")
	}
	run.Title = "The Action's job concluded " + run.Conclusion
	result := fromConclusion(run, w.pull.Head)
	result.Notes = []string{"The Action is the gate here, and its report is the job's summary. " + w.howToSeeFindings()}
	return reading{result: result}, nil
}
