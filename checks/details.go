package checks

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/logtext"
	"github.com/handoff-gate/handoff/internal/words"
)

// runAsClaimed goes back to where a handoff was posted, if its details no longer hold.
// A push may have changed them honestly, but it must not hide a false claim.
func (col collector) runAsClaimed() {
	current := col.verdict.Current
	if current == nil || col.history.describesHead(current) || col.facts.Pull.Untrusted {
		return
	}
	commit := col.history.writtenAt(current).Commit
	if commit == col.facts.Pull.Head {
		return
	}
	differs := func(c *checkState) bool {
		if c.role != roleCurrent || !c.proves() {
			return false
		}
		most, counted := c.head.mostTests()
		return c.miscounts(c.head) || c.missingOutput(c.head) != "" || (counted && most < col.claimedCount())
	}
	col.run(Run{Commit: commit}, differs, func(c *checkState, r *Result) { c.asClaimed = r })
}

// runWithoutFix runs the head's tests on the base's code, where a check is said to fail there.
func (col collector) runWithoutFix() {
	run := Run{Commit: col.facts.Pull.MergeBase, Graft: col.newTestsOnBase()}
	col.run(run, col.needsFix, func(c *checkState, r *Result) { c.withoutFix = r.withoutFailuresOf(c.head) })
}

// newTestsOnBase brings the head's test side onto the base's code.
func (d *decision) newTestsOnBase() Graft {
	// A new test may need a new package, so a manifest comes whole.
	files := slices.Clone(d.side.Files)
	for i, file := range files {
		files[i].Part = file.Part && file.Role != SideSettings
	}
	mayHoldFix := func(file SideFile) bool { return file.Guessed && !file.isSetting() && !d.change(file.Path).Added }
	return d.graft(d.facts.Pull.Head, slices.DeleteFunc(files, mayHoldFix))
}

// judgeDetails compares a passing check with what else its block says about it.
func (e evidence) judgeDetails(c *checkState) {
	result := c.asClaimed
	if e.claimedAtHead(c) {
		result = c.head
	}
	switch {
	case result == nil:
	case result.Passed():
		e.judgeCountAndOutput(c, result)
	case c.lostResult(result):
		commit := words.Short(e.history.writtenAt(e.verdict.Current).Commit)
		e.add(e.extraRunFinding(c, "as claimed", result, "Could not confirm the details of "+brief(c.Run),
			"At "+code(commit)+", where the handoff was posted"))
	}
	if c.FailsOnBase && c.withoutFix != nil {
		e.judgeFailsOnBase(c)
	}
}

// lostResult reports whether the environment kept an extra run of a passing check from giving a result.
func (c *checkState) lostResult(extra *Result) bool {
	problem := extra.environmentError()
	return problem.certain || (problem.kind != "" && !c.head.passesDespite(extra))
}

func (e evidence) refuteDetail(c *checkState, field, claimed, found, message, fix string) {
	f := c.finding(claimRefuted, "Claimed "+brief(c.Run)+" "+claimed+"; "+found, message, fix)
	f.subject += field
	if e.verdict.Current.Form != comments.FormBlock {
		f.level = LevelReview // it was read from prose
	}
	e.add(f)
	e.showDetail(c, claimed, refuted(found))
}

// showDetail lists what a check's entry says beside its result among the claims.
func (e evidence) showDetail(c *checkState, claimed string, a answer) {
	shown := Claim{Text: "`" + c.Run + "` " + claimed, Kind: comments.KindUnverified, Status: a.status, Found: a.found}
	if a.status == ClaimVerified {
		shown.Kind = comments.KindVerified
		shown.By = a.by
	}
	e.verdict.Claims = append(e.verdict.Claims, shown)
}

func (e evidence) judgeCountAndOutput(c *checkState, result *Result) {
	if c.miscounts(result) {
		tests := result.Tests
		e.refuteDetail(c, "tests", fmt.Sprintf("ran %d tests", *c.Tests),
			fmt.Sprintf("it runs %d", tests.Passed+tests.Failed),
			fmt.Sprintf("The handoff says that %s ran %d tests. It runs %s.", code(c.Run), *c.Tests, tests),
			"Give the count that the runner prints, or leave `tests` out of the handoff.")
	}
	if missing := c.missingOutput(result); missing != "" {
		e.refuteDetail(c, "output", "prints "+brief(missing), "it does not",
			fmt.Sprintf("The handoff says that the output of %s holds %s. It does not.", code(c.Run), code(missing)),
			"Quote the real output, or leave `output` out of the handoff.")
	}
}

func (e evidence) judgeFailsOnBase(c *checkState) {
	const field, situation = "fails_on_base", "With this pull request's test files on the base's code"
	title := "Could not confirm that " + brief(c.Run) + " fails on the base"
	switch {
	case c.lostResult(c.withoutFix):
		e.add(e.extraRunFinding(c, field, c.withoutFix, title, situation))
	case c.withoutFix.ranNoTest():
		f := c.finding(couldNotVerify, title, situation+", "+code(c.Run)+" runs no test.",
			"Keep the test in a test file of its own, or leave out `fails_on_base`.")
		f.subject += field
		e.add(f)
	case c.withoutFix.Passed():
		e.refuteDetail(c, field, "fails on the base", "it passes there",
			fmt.Sprintf("The handoff says that %s fails without this change. "+
				"%s, it passes, so it does not show the fix.", code(c.Run), situation),
			"Write a test that fails without the fix, or leave out `fails_on_base`.")
	default:
		e.showDetail(c, "fails on the base", verified("without the change, "+howItFails(c.Run, c.withoutFix), c.label()))
	}
}

// miscounts is false for a count that is too low: the author may have counted in another way, or before the last test.
func (c *checkState) miscounts(r *Result) bool {
	most, counted := r.mostTests()
	return c.Tests != nil && counted && *c.Tests > most
}

// missingOutput returns the first part of the claimed output that a result lacks.
func (c *checkState) missingOutput(r *Result) string {
	if r.Searched {
		return r.Missing
	}
	finder := logtext.NewFinder(c.Output)
	_, _ = finder.Write([]byte(r.Output)) // a Finder takes any write
	return finder.Missing()
}
