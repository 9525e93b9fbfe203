package discover

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/workflow"
)

// A TestJob is the job that is the best model for running the repository's tests.
type TestJob struct {
	workflow.Job
	// Setup lists the steps up to the last that runs tests.
	Setup []SetupStep
	// Others are the ids of the other jobs that run tests.
	Others []string
}

// A SetupStep has a FirstCheck if it also tests or lints. That is the statement at which its setup ends.
type SetupStep struct {
	workflow.Step
	FirstCheck string
	RunsTests  bool
}

// FindTestJob returns nil if no workflow tests the code on Linux or macOS.
func FindTestJob(files []string, read func(file string) []byte) *TestJob {
	f := newFinder(files, read)
	var found []TestJob
	for _, w := range workflow.LoadAll(files, f.read) {
		for _, job := range w.Jobs {
			// A job without a name may have a matrix that is not known.
			isUsable := w.ChecksCode() && job.Name != "" && job.OS != "Windows" && !job.Deploys
			if setup := f.stepsUpToTests(job); isUsable && len(setup) > 0 {
				found = append(found, TestJob{Job: job, Setup: setup})
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	best := slices.MinFunc(found, func(a, b TestJob) int { return cmp.Compare(a.drawbacks(), b.drawbacks()) })
	var others []string
	for _, job := range found {
		if job.ID != best.ID {
			others = lang.AppendNew(others, job.ID)
		}
	}
	found = slices.DeleteFunc(found, func(job TestJob) bool {
		return job.ID != best.ID || !slices.Equal(job.Files, best.Files) || job.drawbacks() != best.drawbacks()
	})
	// The oldest version of a matrix is often past its end, and the newest is not yet released.
	slices.SortStableFunc(found, func(a, b TestJob) int { return slices.Compare(versionIn(a.Name), versionIn(b.Name)) })
	middle := versionIn(found[len(found)/2].Name)
	best = found[slices.IndexFunc(found, func(job TestJob) bool { return slices.Equal(versionIn(job.Name), middle) })]
	best.Others = others
	return &best
}

// Tests returns the first step that runs tests.
func (j TestJob) Tests() SetupStep {
	return j.Setup[slices.IndexFunc(j.Setup, func(s SetupStep) bool { return s.RunsTests })]
}

func (f *finder) stepsUpToTests(job workflow.Job) (steps []SetupStep) {
	end := 0
	for _, step := range job.Steps {
		steps = append(steps, f.readSetupStep(step))
		if steps[len(steps)-1].RunsTests {
			end = len(steps)
		}
	}
	return steps[:end]
}

// saysTests matches a step's name. It is all that tells the tests of a tool that we do not know.
var saysTests = regexp.MustCompile(`(?i)^(run( \S+){0,2} |unit )?(tests?|specs?)( suite| with .*| \(.*)?$`)

func (f *finder) readSetupStep(step workflow.Step) SetupStep {
	script, dir := step.Run, step.Dir
	if step.Uses != "" {
		script, dir = commandOfAction(step)
	}
	read := SetupStep{Step: step}
	statements := slices.DeleteFunc(shell.Statements(workflow.MaskExpressions(script), dir), func(s shell.Statement) bool {
		return !isCheck(s)
	})
	for _, statement := range statements {
		c := f.describe(statement.Text, statement.Dir).withName(step.Name)
		if c.kind != 0 && c.mainKind() != lang.Build {
			read.FirstCheck = cmp.Or(read.FirstCheck, statement.Text)
			read.RunsTests = read.RunsTests || (c.kind&lang.Test != 0 && !measures.MatchString(c.Run))
		}
	}
	if read.FirstCheck == "" && len(statements) > 0 && saysTests.MatchString(step.Name) {
		read.FirstCheck = statements[len(statements)-1].Text
		read.RunsTests = true
	}
	return read
}

// otherWork matches the name of a job whose tests are not the usual ones.
var otherWork = regexp.MustCompile(`(?i)\b(type|lint|doc|example|browser|nightly|beta|canary|compatibility)s?\b`)

// drawbacks is lowest for the plainest job. Each weighs more than all those after it.
func (j TestJob) drawbacks() (weight int) {
	tests := j.Tests()
	for _, has := range []bool{
		tests.MayFail,
		slices.ContainsFunc(claim.SuitesIn(j.Name+" "+tests.FirstCheck), claim.IsSlowSuite),
		otherWork.MatchString(j.ID + " " + j.Name),
		j.OS == "macOS",
		tests.Dir != ".",
		!strings.HasPrefix(path.Base(j.ID), "test") && !strings.Contains(path.Base(j.Files[0]), "test"),
		!strings.HasPrefix(path.Base(j.ID), "test"),
		versionIn(j.Name) == nil,
	} {
		weight *= 2
		if has {
			weight++
		}
	}
	return weight
}

// standaloneVersion is not the one in ubuntu-22.04, pypy3.10 or 3.15-dev.
var standaloneVersion = regexp.MustCompile(`[\s(]v?(\d{1,4}(?:\.\d{1,4})*)(?:\.x)?(?:[\s,)]|$)`)

func versionIn(name string) (parts []int) {
	if m := standaloneVersion.FindStringSubmatch(" " + name); m != nil {
		for part := range strings.SplitSeq(m[1], ".") {
			number, _ := strconv.Atoi(part) // the pattern allows only a number
			parts = append(parts, number)
		}
	}
	return parts
}
