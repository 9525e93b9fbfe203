package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

// standIn gives a check that could not run here the result of the CI jobs that run it.
// Where our own run only leaves doubt, it uses jobs that have started, and waits for no others.
func standIn(d *decision, c *checkState) {
	if c.ci != "" || !c.verifies() || !c.failed() || c.head.ranNoTest() {
		return
	}
	stopped := c.head.Cause().Kind.incomplete()
	if !stopped && !c.blockedByEnvironment() && !c.failureIsOld() {
		return
	}
	jobs := d.usableJobs(c)
	if len(jobs) == 0 {
		return
	}
	mayNeedMore := slices.ContainsFunc(jobs, func(job CIJob) bool { return job.HasServicesOrSecrets })
	impossible := !stopped && (c.blockedByEnvironment() || mayNeedMore)
	head := d.facts.Repository.outcomes(jobs, d.facts.CI)
	awaited := slices.Concat(head[jobRunning], head[jobAbsent])
	hasStarted := len(head[jobAbsent]) < len(jobs)
	switch {
	case !d.canSeeCI():
		c.aboutCI = fmt.Sprintf(" On a pull request, the CI job %s can stand in for it.", code(jobs[0].Name))
	case !impossible && !hasStarted:
	case len(head[jobFailed]) > 0:
		// Our own result stands, unless the job shows a failure that is new.
		if impossible || len(d.facts.Repository.outcomes(head[jobFailed], d.facts.BaseCI)[jobPassed]) > 0 {
			d.failInCI(c, jobs, head[jobFailed])
		}
	case len(awaited) > 0 && (d.facts.Pull.isOver() || d.facts.CIOverdue):
		c.aboutCI = fmt.Sprintf(" The CI job %s has not finished.", code(awaited[0].Name))
	case len(awaited) > 0:
		c.useCI(awaited[0], nil)
		d.waiting = true
	case len(head[jobPassed]) > 0 && len(head[jobUnclear]) == 0:
		c.useCI(head[jobPassed][0], &Result{})
	default:
		job := firstNonEmpty(head[jobUnclear], head[jobSkipped])[0]
		c.aboutCI = fmt.Sprintf(" The CI job %s was skipped or did not complete, so it proves nothing.", code(job.Name))
	}
}

func (c *checkState) useCI(job CIJob, result *Result) {
	c.ci = job.Name
	c.head = result
	c.base = nil
}

func (d *decision) failInCI(c *checkState, jobs, failed []CIJob) {
	c.useCI(failed[0], &Result{ExitCode: 1})
	// The claim is only false if nothing else in the job can have failed, and no other platform passed.
	checksMore := func(command Command) bool {
		return command.kind()&^(shell.Build|shell.Types) != 0 && !c.isRunBy(command)
	}
	c.mayBeOtherFailure = len(failed) < len(jobs) ||
		!slices.ContainsFunc(failed[0].Commands, c.isRunBy) || slices.ContainsFunc(failed[0].Commands, checksMore)
	if onBase := d.facts.Repository.outcomes(failed, d.facts.BaseCI); len(onBase[jobFailed]) == len(failed) {
		c.base = &Result{ExitCode: 1}
	}
}

// usableJobs lists the jobs that run the same command, or else the project's same kind of check.
// It notes on the check why they do not count, if the pull request has changed them all.
func (d *decision) usableJobs(c *checkState) []CIJob {
	repository := d.facts.Repository
	having := func(matches func(Command) bool) []CIJob {
		return filter(repository.Jobs, func(job CIJob) bool { return slices.ContainsFunc(job.Commands, matches) })
	}
	jobs := having(c.isRunBy)
	if len(jobs) == 0 {
		jobs = having(func(command Command) bool { return c.isCoveredBy(command, repository) })
	}
	usable := filter(jobs, func(job CIJob) bool { return job.Changed == "" })
	if len(jobs) > 0 && len(usable) == 0 {
		c.aboutCI = fmt.Sprintf(" The CI job %s is void as evidence, because this pull request changes %s.",
			code(jobs[0].Name), code(jobs[0].Changed))
	}
	return usable
}

func (c *checkState) isRunBy(command Command) bool {
	return shell.Signature(c.Run, c.Dir) == shell.Signature(command.Run, command.Dir)
}

// isCoveredBy reports whether a command checks all that this check would, in the same project and with the same tools.
func (c *checkState) isCoveredBy(command Command, repository Repository) bool {
	covered := false
	for _, s := range shell.Statements(c.Run, c.Dir) {
		if shell.PurposeOf(s.Text) != shell.Verifies {
			continue
		}
		kind := shell.KindOf(s.Text)
		sameTools := all(shell.Tools(s.Text), func(tool string) bool { return slices.Contains(command.Tools, tool) })
		inProject := slices.Contains(command.Projects, repository.projectOf(path.Clean(s.Dir)))
		isNarrower := slices.ContainsFunc(selectsTests.FindAllString(command.Run, -1), func(option string) bool {
			return !strings.Contains(s.Text, option)
		})
		sameSuite := slices.Equal(slowSuitesOf(s.Text), slowSuitesOf(command.Run)) && !isNarrower
		if kind == 0 || command.kind()&kind != kind || !sameTools || !inProject || !sameSuite {
			return false
		}
		covered = true
	}
	return covered
}

// selectsTests matches an option, with its value, that runs only some of the tests.
var selectsTests = regexp.MustCompile(
	` (-k|-t|-run|-Dtest|-only-testing|--(filter|grep|tests?|testNamePattern))[ =:]\S+`)

func slowSuitesOf(command string) []string { return filter(claim.SuitesIn(command), claim.IsSlowSuite) }

// A jobOutcome is what a job's check runs say.
type jobOutcome int

const (
	jobAbsent jobOutcome = iota
	jobRunning
	jobPassed
	jobFailed
	jobSkipped
	// jobUnclear was cancelled or neutral, or shares its name with another job and one of them did not pass.
	jobUnclear
)

func (r Repository) outcomes(jobs []CIJob, runs []CIRun) map[jobOutcome][]CIJob {
	byOutcome := map[jobOutcome][]CIJob{}
	for _, job := range jobs {
		outcome := r.outcome(job.Name, filter(runs, func(run CIRun) bool { return run.App == defaultCI }))
		byOutcome[outcome] = append(byOutcome[outcome], job)
	}
	return byOutcome
}

// outcome takes runs with the newest first.
func (r Repository) outcome(name string, runs []CIRun) jobOutcome {
	// A job that is skipped before its matrix is expanded has no values in its name.
	skipsMatrix := func(run CIRun) bool {
		stem, _, isWritten := strings.Cut(run.Name, "${{")
		if !isWritten {
			stem += " ("
		}
		return run.Conclusion == "skipped" && strings.HasPrefix(name, stem)
	}
	concluded := func(conclusions ...string) func(CIRun) bool {
		return func(run CIRun) bool { return slices.Contains(conclusions, run.Conclusion) }
	}
	own := filter(runs, func(run CIRun) bool { return run.Name == name })
	namesakes := len(filter(r.Jobs, func(job CIJob) bool { return job.Name == name }))
	if namesakes == 1 && len(own) > 1 {
		// A workflow that both a push and a pull request start often skips or cancels one of its two runs.
		own = firstNonEmpty(filter(own, concluded("", "success", "failure", "timed_out")), own)[:1]
	}
	switch {
	case len(own) == 0 && slices.ContainsFunc(runs, skipsMatrix):
		return jobSkipped
	case len(own) == 0:
		return jobAbsent
	case len(own) < namesakes || slices.ContainsFunc(own, concluded("")):
		return jobRunning
	case all(own, concluded("success")):
		return jobPassed
	case all(own, concluded("failure", "timed_out")):
		return jobFailed
	case all(own, concluded("skipped")):
		return jobSkipped
	}
	return jobUnclear
}
