package checks

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A collector gets the results that one suite needs, and asks for the runs that are missing.
type collector struct {
	*decision
	checks suite
}

// collectOrAskCI collects the suites' results, and turns to CI for the checks that could not run here.
func collectOrAskCI(d *decision, suites []suite) {
	for _, s := range suites {
		collect(d, s)
	}
	if len(d.verdict.Pending) > 0 {
		return
	}
	for _, c := range slices.Concat(suites...) {
		if c.role == roleCurrent {
			standIn(d, c)
		}
	}
}

// collect asks for the suite's first try, then retries of what failed, then the runs that compare with the base.
func collect(d *decision, s suite) {
	pull := d.facts.Pull
	col := collector{decision: d}
	for _, c := range s {
		if c.skipped == "" && c.role != rolePreparation {
			takeFromCI(d, c)
		}
		if c.skipped != "" || c.ci != "" {
			continue
		}
		if pull.BaseBranch != "" && strings.Contains(c.Run, pull.BaseBranch) {
			c.step.BaseBranch = pull.BaseBranch
			c.step.Base = pull.MergeBase
		}
		if pull.MergeBase != "" {
			c.step.Script = shell.AgainstBase(c.step.Script, pull.MergeBase)
		}
		col.checks = append(col.checks, c)
	}
	every := func(*checkState) bool { return true }
	if !col.run(Run{Commit: pull.Head}, every, func(c *checkState, r *Result) { c.head = r }) || !col.retryFailures() {
		return
	}
	if !col.runBase() || !col.runPastOldFailures() {
		return
	}
	col.runAsClaimed()
	col.runWithoutFix()
	col.runOldTests()
	col.runOldSettings()
	col.findVersions()
}

func (col collector) needsBase(c *checkState) bool {
	if c.failed() && c.isClaimedInstall() {
		return !c.refusesLockFile() && !c.head.Cause().Kind.incomplete()
	}
	if col.comparesTests(c) {
		return true
	}
	if c.source == SourceRepository {
		return c.judged() && !c.proves() && !c.head.Cause().Kind.neverStarted()
	}
	isSpokenOf := c.Result != "" || len(col.claimed(claim.OldFailure, claim.FailsOnBase)) > 0
	return c.excusedOnlyByBase() || (c.mayBeRealFailure() && isSpokenOf)
}

// excusedOnlyByBase reports whether a check that nobody claims has hung, hit a limit, was refused a system call
// or lacked what setup should provide. The change may be the reason, so that blocks unless the base does the same.
func (c *checkState) excusedOnlyByBase() bool {
	if !c.failed() || !c.failureCounts {
		return false
	}
	e := c.head.environmentError()
	wasHindered := e.kind != "" && !e.kind.neverStarted() && e.certain
	if !wasHindered && !e.isRefusal() {
		return false
	}
	switch c.role {
	case roleCurrent:
		return c.admitted()
	case roleDroppedNotRun:
		return e.kind.incomplete()
	default:
		return c.role == roleDropped
	}
}

// run hands each wanted check its result in a run, and reports whether the results are in.
// The run has all steps up to the last wanted check, since earlier steps may prepare it.
func (col collector) run(run Run, wanted func(*checkState) bool, record func(*checkState, *Result)) bool {
	end := len(col.checks)
	for end > 0 && !wanted(col.checks[end-1]) {
		end--
	}
	if end == 0 {
		return true
	}
	for _, c := range col.checks[:end] {
		run.Steps = append(run.Steps, c.step)
	}
	run.Sandbox = col.policy.Sandbox
	run.Refs = col.refs()
	key := run.Key()
	results := col.facts.Results[key]
	if len(results) != len(run.Steps) {
		if !slices.ContainsFunc(col.verdict.Pending, func(pending Run) bool { return pending.Key() == key }) {
			col.verdict.Pending = append(col.verdict.Pending, run)
		}
		return false
	}
	for i, c := range col.checks[:end] {
		if wanted(c) {
			record(c, &results[i])
		}
	}
	return true
}

func (d *decision) refs() Refs {
	pull := d.facts.Pull
	return Refs{Branch: pull.Branch, BaseBranch: pull.BaseBranch, Base: pull.MergeBase}
}
