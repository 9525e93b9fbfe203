package discover

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/workflow"
)

// A Pull is a pull request, as far as it decides which jobs count.
type Pull struct {
	workflow.Pull
	// Changed lists the paths in which its head differs from where it left the default branch.
	// Before and After read a file at those two commits.
	Changed       []string
	Before, After func(file string) []byte
}

// For returns the facts for one pull request: the jobs that run for it, and which of them it could have changed.
func (f Found) For(pull Pull) checks.Repository {
	repository := checks.Repository{Projects: f.Projects, Checks: f.Checks, OnDemand: f.OnDemand}
	runs := map[string]bool{}
	for _, job := range f.Jobs {
		file := job.workflow.Path
		if _, known := runs[file]; !known {
			runs[file] = job.workflow.RunsFor(pull.Pull)
		}
		if runs[file] {
			job.Changed = pull.changeTo(job)
			repository.Jobs = append(repository.Jobs, job.CIJob)
		}
	}
	if len(repository.Jobs) > 0 {
		pull.markNamesakes(repository.Jobs)
	}
	return repository
}

// JobsOfEveryPull lists the jobs that run for a pull request into a branch, whichever paths it changes.
func (f Found) JobsOfEveryPull(branch string) (jobs []checks.CIJob) {
	for _, job := range f.Jobs {
		runsFor := func(file string) bool {
			return job.workflow.RunsFor(workflow.Pull{Branch: "any", BaseBranch: branch, Paths: []string{file}})
		}
		if runsFor("README.md") && runsFor("any/file") {
			jobs = append(jobs, job.CIJob)
		}
	}
	return jobs
}

func (pull Pull) changeTo(job Job) string {
	for _, file := range pull.Changed {
		holdsFile := func(called string) bool { return lang.Within(file, called) }
		if slices.ContainsFunc(job.calls, holdsFile) && !pull.changesOnlyDependencies(file) {
			return file
		}
	}
	return ""
}

func (pull Pull) changesOnlyDependencies(file string) bool {
	return slices.ContainsFunc(ecosystem.All, func(l lang.Language) bool {
		return l.OnlyDependenciesDiffer != nil && l.OnlyDependenciesDiffer(file, pull.Before(file), pull.After(file))
	})
}

// markNamesakes finds the jobs whose check run a changed workflow could imitate with a job of the same name.
func (pull Pull) markNamesakes(jobs []checks.CIJob) {
	for _, file := range pull.Changed {
		if !workflow.IsWorkflow(file) || pull.After(file) == nil {
			continue
		}
		w, err := workflow.Load(file, pull.After)
		for i, job := range jobs {
			if job.Changed == "" && (err != nil || w.MayShow(job.Name)) {
				jobs[i].Changed = file
			}
		}
	}
}
