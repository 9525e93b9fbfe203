package standalone

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/workflow"
)

// A Job is the job of GitHub Actions in which the checks run.
type Job struct {
	// ID is its key in the workflow, and Workflow that file's path, if it is known.
	ID, Workflow string
	// RunID is the workflow run's.
	RunID string
	// CITimeout is how long other jobs are waited for. Waiting is told which.
	CITimeout time.Duration
	Waiting   func(title string)
}

// prepare drops what the policy asks of a sandbox, so that the verdict does not say that it was there.
func (*Job) prepare(evidence *gather.Evidence) {
	evidence.Facts.InJob = true
	evidence.RefusalFix = "Add what it needs to the workflow's `permissions`, at the level `read`."
	box := &evidence.Policy.Sandbox
	box.Image = ""
	box.Services = nil
}

// ownJobs are the jobs whose end cannot be waited for: those that run Handoff, and those that need one of them.
type ownJobs struct {
	runID string
	// names are their check runs', and others those of all the other jobs.
	names, others []string
}

// findOwnJobs takes a nil job for a command. Only a job reads the head's workflows too, since GitHub runs their merge.
func findOwnJobs(ctx context.Context, mirror *Mirror, live github.Pull, j *Job) (*ownJobs, error) {
	revisions := []string{"refs/heads/" + live.BaseBranch}
	if j != nil {
		revisions = append(revisions, live.Head)
	}
	j = cmp.Or(j, &Job{})
	own := &ownJobs{runID: j.RunID}
	for _, revision := range revisions {
		workflows, err := mirror.workflows(ctx, revision)
		if err != nil {
			return nil, err
		}
		for _, w := range workflows {
			blocked := j.blockedIn(w)
			for _, job := range w.Jobs {
				if blocked[job.ID] {
					own.names = append(own.names, job.Name)
				} else {
					own.others = append(own.others, job.Name)
				}
			}
		}
	}
	if j.ID != "" && !slices.Contains(own.others, j.ID) {
		own.names = append(own.names, j.ID)
	}
	return own, nil
}

// blockedIn returns the ids of a workflow's jobs that cannot end before Handoff does.
func (j *Job) blockedIn(w workflow.Workflow) map[string]bool {
	blocked := map[string]bool{}
	isBlocked := func(needed string) bool {
		// A job that calls a workflow ends with all of that workflow's jobs.
		return slices.ContainsFunc(slices.Collect(maps.Keys(blocked)), func(id string) bool {
			return id == needed || strings.HasPrefix(id, needed+"/")
		})
	}
	for found := true; found; {
		found = false
		for _, job := range w.Jobs {
			isThis := path.Base(job.ID) == j.ID && (j.Workflow == "" || j.Workflow == w.Path)
			isOwn := isThis || slices.ContainsFunc(job.Steps, workflow.Step.RunsHandoff)
			if !blocked[job.ID] && (isOwn || slices.ContainsFunc(job.Needs, isBlocked)) {
				blocked[job.ID] = true
				found = true
			}
		}
	}
	return blocked
}

// leaveOut returns the other check runs, and removes from the evidence whatever would wait for these jobs.
func (o *ownJobs) leaveOut(runs []github.ForeignRun, evidence *gather.Evidence) []github.ForeignRun {
	isOwn := func(name string) bool { return slices.Contains(o.names, name) }
	isOwnRun := func(run github.ForeignRun) bool { return run.App == github.ActionsApp && isOwn(run.Name) }
	// A name can be computed while the workflow runs.
	if !slices.ContainsFunc(runs, func(run github.ForeignRun) bool { return isOwnRun(run) && run.Conclusion == "" }) {
		for _, run := range runs {
			inThisRun := o.runID != "" && strings.Contains(run.DetailsURL+"/", "/actions/runs/"+o.runID+"/")
			if inThisRun && run.Conclusion == "" && !slices.Contains(o.others, run.Name) {
				o.names = append(o.names, run.Name)
			}
		}
	}
	repository := &evidence.Facts.Repository
	repository.Jobs = slices.DeleteFunc(repository.Jobs, func(job checks.CIJob) bool { return isOwn(job.Name) })
	maps.DeleteFunc(evidence.Policy.CI, func(_, name string) bool {
		return isOwn(strings.TrimPrefix(name, github.ActionsApp+"/"))
	})
	return slices.DeleteFunc(runs, isOwnRun)
}
