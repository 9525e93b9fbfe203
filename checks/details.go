package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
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
		return c.role == roleCurrent && c.proves() && (c.miscounts(c.head) || c.missingOutput(c.head) != "")
	}
	col.run(Run{Commit: commit}, differs, func(c *checkState, r *Result) { c.asClaimed = r })
}

// runWithoutFix runs the head's tests on the base's code, where a check is said to fail there.
func (col collector) runWithoutFix() {
	pull := col.facts.Pull
	run := Run{Commit: pull.MergeBase}
	if side := paths(col.testSide()); len(side) > 0 {
		run.Graft = Graft{From: pull.Head, Paths: side}
	}
	claimed := func(c *checkState) bool {
		return c.role == roleCurrent && c.FailsOnBase && c.Result == comments.Passed && c.proves()
	}
	col.run(run, claimed, func(c *checkState, r *Result) { c.withoutFix = r })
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
	if c.withoutFix != nil {
		e.judgeFailsOnBase(c)
	}
}

// lostResult reports whether the environment kept an extra run of a passing check from giving a result.
func (c *checkState) lostResult(extra *Result) bool {
	problem := extra.environmentError()
	return problem.certain || (problem.kind != "" && !c.head.passesDespite(extra))
}

func (e evidence) refuteDetail(c *checkState, field, title, message, fix string) {
	f := c.finding(claimRefuted, "Claimed "+brief(c.Run)+" "+title, message, fix)
	f.subject += field
	e.add(f)
}

func (e evidence) judgeCountAndOutput(c *checkState, result *Result) {
	if c.miscounts(result) {
		tests := result.Tests
		e.refuteDetail(c, "tests", fmt.Sprintf("ran %d tests; it runs %d", *c.Tests, tests.Passed+tests.Failed),
			fmt.Sprintf("The handoff says that %s ran %d tests. It runs %s.", code(c.Run), *c.Tests, tests),
			"Post a handoff with the count that the runner prints, or with no `tests`.")
	}
	if missing := c.missingOutput(result); missing != "" {
		e.refuteDetail(c, "output", "prints "+brief(missing)+"; it does not",
			fmt.Sprintf("The handoff says that the output of %s holds %s. It does not.", code(c.Run), code(missing)),
			"Post a handoff that quotes the real output, or has no `output`.")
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
		e.refuteDetail(c, field, "fails on the base; it passes there",
			fmt.Sprintf("The handoff says that %s fails without this change. "+
				"%s, it passes, so it does not show the fix.", code(c.Run), situation),
			"Write a test that fails without the fix, or leave out `fails_on_base`.")
	}
}

func (c *checkState) miscounts(r *Result) bool {
	counted := r.Tests != nil && r.Tests.Totals != nil
	return c.Tests != nil && counted && !slices.Contains(r.Tests.Totals, *c.Tests)
}

var (
	elision         = regexp.MustCompile(`\n| \.\.\. |…`)
	startsWithDigit = regexp.MustCompile(`^\d`)
	endsWithDigit   = regexp.MustCompile(`\d$`)
)

// missingOutput returns the first part of the claimed output that a result lacks. Times and spacing may differ.
func (c *checkState) missingOutput(r *Result) string {
	const mayBeCut = 1_000_000
	if c.Output == "" || len(r.Output) > mayBeCut {
		return ""
	}
	output := " " + normalizeOutput(r.Output) + " "
	for _, part := range elision.Split(c.Output, -1) {
		// "2 passed" is not in "12 passed".
		pattern := regexp.QuoteMeta(normalizeOutput(part))
		if startsWithDigit.MatchString(pattern) {
			pattern = `\D` + pattern
		}
		if endsWithDigit.MatchString(pattern) {
			pattern += `\D`
		}
		if found, err := regexp.MatchString(pattern, output); err != nil || !found {
			return strings.TrimSpace(part)
		}
	}
	return ""
}
