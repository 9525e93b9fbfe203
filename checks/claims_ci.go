package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/shell"
)

func (j claimJudge) judgeOnPlatform(r reach, platform string) answer {
	if platform == claim.EveryPlatform {
		onOther := func(job CIJob) bool { return job.Platform != j.platform() && job.Platform != "" }
		return j.askCI(r, " on another platform", onOther)
	}
	return j.askCI(r, " on "+code(platform), func(job CIJob) bool {
		return job.Platform == platform || claim.Mentions(job.Name, platform)
	})
}

// judgeCondition looks for a run with the version, the service or the option that the claim names.
func (j claimJudge) judgeCondition(r reach, condition string) answer {
	has := hasCondition(condition)
	services := ""
	for _, service := range j.policy.Sandbox.Services {
		services += " " + service.Name + " " + service.Run
	}
	meets := func(c *checkState) bool {
		return c.proves() && has(c.witness().words()+services+" "+c.ci+" "+c.versions)
	}
	if met := filter(j.checks, meets); r.gap(witnesses(met)) == "" {
		return verifiedBy(filter(met, func(c *checkState) bool { return r.concerns(c.witness()) }))
	}
	return j.askCI(r, " with "+code(condition), func(job CIJob) bool {
		inCommand := func(c Command) bool { return has(witness{Command: c}.words()) }
		return has(job.Name) || slices.ContainsFunc(job.Commands, inCommand)
	})
}

// askCI waits for the jobs that cover a claim. Where says in which way they must differ from our own runs.
func (j claimJudge) askCI(r reach, where string, fits func(CIJob) bool) answer {
	var jobs []CIJob
	var commands []witness
	for _, job := range filter(j.facts.Repository.Jobs, fits) {
		relevant := filter(job.witnesses(), r.concerns)
		if len(relevant) > 0 {
			jobs = append(jobs, job)
			commands = append(commands, relevant...)
		}
	}
	// A workflow decides what "the tests" are on its platform.
	r.Extent = claim.Some
	if len(jobs) == 0 || r.gap(commands) != "" {
		return unverified("no check and no CI job covers " + r.subject() + where)
	}
	if i := slices.IndexFunc(jobs, func(job CIJob) bool { return job.Changed != "" }); i >= 0 {
		return unverified("the CI job " + code(jobs[i].Name) + " is void, because this pull request changes " +
			code(jobs[i].Changed))
	}
	if !j.canSeeCI() {
		return unverified("only the CI job " + code(jobs[0].Name) + " could show it, and CI is not read for a local branch")
	}
	outcomes := j.facts.Repository.outcomes(jobs, j.facts.CI)
	awaited := slices.Concat(outcomes[jobRunning], outcomes[jobAbsent])
	switch {
	case len(outcomes[jobFailed]) > 0:
		return j.failedInCI(r, outcomes[jobFailed][0])
	case len(awaited) > 0:
		return j.await(awaited[0].Name)
	case len(outcomes[jobPassed]) < len(jobs):
		job := firstNonEmpty(outcomes[jobUnclear], outcomes[jobSkipped])[0]
		return unverified("the CI job " + code(job.Name) + " was skipped or did not complete")
	case r.Count > 0:
		return minor("the CI job " + code(jobs[0].Name) + " passes, and the number of tests is not known")
	}
	var names []string
	for _, job := range jobs {
		names = appendNew(names, job.Name)
	}
	return verified("in CI, "+listed(names)+" passed", names...)
}

func (job CIJob) witnesses() (all []witness) {
	for _, command := range job.Commands {
		all = append(all, witness{Command: command, isOwn: true}.showing(command.kind()))
	}
	return all
}

// failedInCI refutes a claim only if nothing else in the job can have failed.
func (j claimJudge) failedInCI(r reach, job CIJob) answer {
	found := "the CI job " + code(job.Name) + " fails"
	isPart := func(w witness) bool { return r.concerns(w) || w.kind()&^(shell.Build|shell.Types) == 0 }
	if r.isProjectWide && !r.HasExceptions && all(job.witnesses(), isPart) && j.describesHead() {
		return refuted(found)
	}
	return unverified(found)
}

// await holds the verdict until a check run has finished, unless it is too late for that.
func (j claimJudge) await(name string) answer {
	if !j.facts.Pull.isOver() && !j.facts.CIOverdue {
		j.waiting = true
		j.verdict.AwaitedCI = name
	}
	return unverified(code(name) + " has not finished in CI")
}

// judgeGreenCI takes the newest check run of each name, from any App.
func (j claimJudge) judgeGreenCI() answer {
	if !j.canSeeCI() {
		return unverified("CI is not read for a local branch")
	}
	byConclusion := map[string][]string{}
	seen := map[CIRun]bool{}
	for _, run := range j.facts.CI {
		if name := (CIRun{App: run.App, Name: run.Name}); !seen[name] {
			seen[name] = true
			byConclusion[run.Conclusion] = append(byConclusion[run.Conclusion], run.Name)
		}
	}
	repository := j.facts.Repository
	checking := filter(repository.Jobs, func(job CIJob) bool { return len(job.Commands) > 0 && job.Changed == "" })
	absent := repository.outcomes(checking, j.facts.CI)[jobAbsent]
	failed := slices.Concat(byConclusion["failure"], byConclusion["timed_out"])
	unclear := slices.Concat(byConclusion["cancelled"], byConclusion["action_required"], byConclusion["stale"])
	switch passed := byConclusion["success"]; {
	case len(failed) > 0 && j.describesHead():
		return refuted("in CI, " + listed(failed) + " failed")
	case len(failed) > 0:
		return unverified("in CI, " + listed(failed) + " failed after a later push")
	case len(byConclusion[""]) > 0:
		return j.await(byConclusion[""][0])
	case len(absent) > 0:
		return j.await(absent[0].Name)
	case len(unclear) > 0:
		return unverified("in CI, " + listed(unclear) + " did not complete")
	case len(passed) == 0:
		return unverified("no check run has passed on this commit")
	default:
		return verified("in CI, "+listed(passed)+" passed", passed[:min(len(passed), maxListed)]...)
	}
}
