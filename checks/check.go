package checks

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A checkState is one check and the evidence collected about it.
type checkState struct {
	// Check is as recorded. Its Result is empty when no handoff records it.
	comments.Check
	role   role
	source Source
	// own is set if the repository has this check too.
	own *RepositoryCheck
	// described is what the head's scripts say about it, if that was needed.
	described *Command
	// requiredBy says who demands the check, whatever the handoff lists.
	requiredBy string
	// skipped says why the check is not run at all.
	skipped string
	// purpose tells a check from the other steps that agents list. Those are no evidence.
	purpose shell.Purpose
	// failureCounts is unset for a step that may fail here without meaning anything.
	failureCounts bool
	// ci names the check run that stands in for running it.
	ci string
	// aboutCI is a sentence on why a job that could stand in for it does not.
	aboutCI string
	// mayBeOtherFailure is set if that job failed, but perhaps not in this check.
	mayBeOtherFailure bool
	step              Step

	// head is the deciding result at the head; base is the same command's at the merge base.
	head, base *Result
	// asClaimed is the result at the commit that the handoff was written at, if that is not the head.
	asClaimed *Result
	// flaky holds the first failure of a check that passed on a retry.
	flaky *Result
	// brokenTests fail at the head, and not on the base. It is empty unless the base has named its tests.
	brokenTests []TestCase
	// withoutFix is the head's tests on the base's code, and old the base's tests on the head's code.
	withoutFix *Result
	old        oldRuns
	// versions is what its languages print as their versions, if a claim names one.
	versions string
}

// A role says why a check is run.
type role int

const (
	// roleCurrent is in the latest handoff, required, or the repository's own.
	roleCurrent role = iota
	// roleDropped is in an earlier handoff, and nothing else runs it now.
	roleDropped
	// roleDroppedNotRun is the same, but was recorded as not_run. It only matters if it hangs or hits a limit.
	roleDroppedNotRun
	// rolePreparation only runs because a later check may need it.
	rolePreparation
)

// A suite is checks that run in order in one copy, so that a build can precede a test.
type suite []*checkState

func newCheck(check comments.Check, source Source) *checkState {
	check.Dir = path.Clean(check.Dir)
	if check.Dir == "." {
		check.Dir = ""
	}
	c := &checkState{
		Check: check, source: source, purpose: shell.Verifies, failureCounts: true,
		step: Step{Script: check.Run, Dir: check.Dir, CountTests: check.Tests != nil, Expect: check.Output},
	}
	if check.Finds == comments.FindsNothing {
		c.step.Script = shell.ExpectNoMatch(check.Run)
	}
	return c
}

func requiredCheck(check comments.Check, source Source, by string) *checkState {
	c := newCheck(check, source)
	c.requiredBy = by
	return c
}

// recordedSuite lists a handoff's checks.
func recordedSuite(revision *Revision) suite {
	var s suite
	for _, check := range revision.Handoff.Verification {
		c := newCheck(check, SourceHandoff)
		c.purpose = shell.PurposeOf(check.Run)
		if check.Finds == comments.FindsAnything && shell.OnlyListsMatches(check.Run) {
			c.purpose = shell.Looks
		}
		c.failureCounts = c.verifies()
		if c.purpose == shell.Serves {
			c.skipped = "it would never exit"
		}
		// A block says exactly that `cat report.txt` worked. Git's answers depend on the author's remotes.
		mayFail := strings.HasPrefix(c.Run, "git ") || c.Finds == comments.FindsAnything
		if c.purpose == shell.Looks && revision.Form == comments.FormBlock && !mayFail {
			c.failureCounts = true
		}
		s = append(s, c)
	}
	return s
}

// permittedSuite lists a handoff's checks, and skips those that may not run.
func (a authority) permittedSuite(revision *Revision) suite {
	s := recordedSuite(revision)
	for _, c := range s {
		c.skipped = cmp.Or(a.reasonToSkip(c.Run, revision), c.skipped)
	}
	return s
}

// gates returns the commands that earlier handoffs demand of their receivers, once those have handed off.
func (a authority) gates() suite {
	var s suite
	turns := a.history.turns()
	for i := 0; i+1 < len(turns); i++ {
		for _, revision := range turns[i].revisions {
			for _, command := range revision.Handoff.Next.Gates {
				if !slices.ContainsFunc(s, func(c *checkState) bool { return c.Run == command }) {
					c := requiredCheck(comments.Check{Run: command}, SourceHandoff, "the handoff in "+revision.Source)
					c.skipped = a.reasonToSkip(command, turns[i+1].last)
					s = append(s, c)
				}
			}
		}
	}
	return s
}

// id is part of findings' ids and of stored permits.
func (c *checkState) id() string { return digest.Of(c.Run, c.Dir) }

func (c *checkState) label() string  { return cmp.Or(c.Name, c.Run) }
func (c *checkState) verifies() bool { return c.purpose == shell.Verifies }
func (c *checkState) passed() bool   { return c.head != nil && c.head.Passed() }
func (c *checkState) failed() bool   { return c.head != nil && !c.head.Passed() }

// judged reports whether the check's own result is evidence, for or against.
func (c *checkState) judged() bool { return c.role == roleCurrent || c.role == roleDropped }

// proves reports whether the check passed and could have failed.
func (c *checkState) proves() bool { return c.verifies() && c.passed() && c.whyHollow() == "" }

// admitted reports whether the handoff says that it has no pass for a check that nothing else requires.
func (c *checkState) admitted() bool {
	return c.requiredBy == "" && (c.Result == comments.Failed || c.Result == comments.NotRun)
}

// blockedByEnvironment reports whether something other than the code explains the failure at the head.
func (c *checkState) blockedByEnvironment() bool {
	e := c.head.environmentError()
	return e.certain || (e.reason != "" && c.outputExplainsFailure())
}

// finding describes this check, with the end of its log.
func (c *checkState) finding(code findingCode, title, message, fix string) finding {
	f := finding{code: code, subject: c.id(), title: title, message: message, fix: fix}
	if c.failed() {
		f.excerpt = c.head.excerpt()
	}
	return f
}

// failure says how the check failed, as a verb phrase.
func (c *checkState) failure() string {
	switch {
	case c.mayBeOtherFailure:
		return "could not run here, and the CI job that stands in for it, " + code(c.ci) + ", fails"
	case c.ci != "":
		return "fails in CI, as " + code(c.ci)
	}
	return c.head.failure()
}

// show adds the check to the verdict, under a name of its own.
func (d *decision) show(c *checkState) {
	check := Check{Name: c.label(), Run: c.Run, Dir: c.Dir, Required: c.requiredBy != "", Source: c.source, CI: c.ci}
	if c.ci != "" {
		check.Source = SourceCI
	}
	check.Observed, check.Reason = c.observed()
	if c.role == roleCurrent {
		check.Claimed = c.Result
	}
	if c.ci == "" && c.head != nil {
		check.Result = new(*c.head)
		check.Result.Cases = nil // the verdict is stored, and TestChanges says what matters of them
		for _, service := range d.policy.Sandbox.Services {
			check.Services = append(check.Services, cmp.Or(service.Name, service.Run))
		}
	}
	shown := d.verdict.Checks
	for i, other := range shown {
		if other.Required != check.Required && isSameCommand(other.Run, other.Dir, c) {
			shown[i] = mergeChecks(other, check)
			return
		}
	}
	for n := 2; slices.ContainsFunc(shown, func(other Check) bool { return other.Name == check.Name }); n++ {
		check.Name = fmt.Sprintf("%s (%d)", c.label(), n)
	}
	d.verdict.Checks = append(shown, check)
}

func isSameCommand(run, dir string, c *checkState) bool {
	signature := shell.Signature(run, dir) // empty if it does not parse
	return (run == c.Run && dir == c.Dir) || (signature != "" && signature == shell.Signature(c.Run, c.Dir))
}

// mergeChecks shows a command that is both claimed and required once, with its worse result.
func mergeChecks(claimed, required Check) Check {
	merged := claimed
	if claimed.Observed == ObservedPassed || (required.Observed == ObservedFailed && claimed.Observed != ObservedFailed) {
		merged = required
	}
	merged.Name = required.Name
	if required.Name == required.Run {
		merged.Name = claimed.Name
	}
	merged.Claimed = cmp.Or(claimed.Claimed, required.Claimed)
	merged.Required = true
	return merged
}

func (c *checkState) observed() (Observation, string) {
	switch {
	case c.skipped != "":
		return CouldNotRun, c.skipped
	case c.head == nil:
		return "", ""
	case c.passed() && c.verifies():
		return ObservedPassed, c.whyHollow()
	case c.passed():
		return ObservedPassed, ""
	case c.refusesLockFile():
	case !c.failureCounts:
		return CouldNotRun, "it verifies nothing, and did not work here"
	case c.blockedByEnvironment():
		return CouldNotRun, c.head.environmentError().reason
	}
	return ObservedFailed, ""
}
