package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
)

func (j claimJudge) judgeAboutBase(part claim.Part) answer {
	failing := filter(j.checks, func(c *checkState) bool {
		isOfKind := part.Kind == 0 || c.kind() == 0 || c.kind()&part.Kind != 0
		return c.failed() && c.hasBaseResult() && isOfKind
	})
	failing = firstNonEmpty(failing.quotedIn(part), failing)
	if part.Topic == claim.OldFailure || (part.Topic == claim.FailsOnBase && len(failing) > 0) {
		return j.judgeOldFailure(part, failing)
	}
	return j.judgeWithoutFix(part)
}

// hasBaseResult reports whether a failure can be compared with the base.
func (c *checkState) hasBaseResult() bool {
	return c.base != nil && c.failureCounts && !c.blockedByEnvironment() && !c.base.Cause().Kind.incomplete()
}

// judgeOldFailure answers "that failure is already on main". It is an admission, so it blocks only if it is false.
func (j claimJudge) judgeOldFailure(part claim.Part, failing suite) answer {
	isNamed := func(test string) bool {
		return slices.ContainsFunc(part.Names, func(name string) bool { return claim.Mentions(test, name) })
	}
	var fresh, old suite
	for _, c := range failing {
		namesNew := slices.ContainsFunc(c.newlyFailing(), isNamed)
		namesOnlyOld := slices.ContainsFunc(c.head.failingTests(), isNamed) && !namesNew
		if c.failureIsOld() || namesOnlyOld {
			old = append(old, c)
		} else if !c.mayBeOtherFailure {
			fresh = append(fresh, c)
		}
	}
	// An old failure shows the claim only if it is in the files that the claim names.
	meant := filter(old, func(c *checkState) bool {
		where := c.head.Output
		if len(c.head.failures()) > 0 {
			where = fmt.Sprint(c.head.failures())
		}
		return all(part.Hints, func(file string) bool { return strings.Contains(where, file) })
	})
	switch {
	case len(fresh) == 0 && len(meant) == 0:
		return answer{status: ClaimNotChecked, found: "no check fails here in a way that can be compared with the base"}
	case len(fresh) == 0:
		return verified(meant[0].summary()+", as on the base", meant[0].label())
	}
	c := fresh[0]
	if c.base.Passed() && len(old) == 0 && j.describesHead() {
		return answer{status: ClaimRefuted, found: brief(c.Run) + " passes on the base"}
	}
	// With old and new failures side by side, the author may have meant the old ones.
	newTests := c.newlyFailing()
	meansNew := slices.ContainsFunc(newTests, isNamed) || part.Extent >= claim.All ||
		len(newTests) == len(c.head.failures()) || part.Count >= len(c.head.failures())
	if len(newTests) > 0 && len(old) == 0 && meansNew && j.describesHead() {
		return answer{status: ClaimRefuted, found: listed(newTests) + " does not fail on the base"}
	}
	return minor(brief(c.Run) + " fails here in a way that it does not on the base")
}

// callsOld reports whether the handoff wrongly says that this check's failure is older than the change.
func (j claimJudge) callsOld(c *checkState) bool {
	return c.failed() && !c.failureIsOld() && slices.ContainsFunc(j.claimed(claim.OldFailure, claim.FailsOnBase),
		func(part claim.Part) bool { return j.judgeAboutBase(part).status == ClaimRefuted })
}

// needsFix reports whether a passing check is to be run on the base's code, with the head's tests.
func (d *decision) needsFix(c *checkState) bool {
	if c.role != roleCurrent || c.ci != "" {
		return false
	}
	if !c.proves() {
		return len(d.claimed(claim.FailsWithoutFix)) > 0 && c.hasOnlyOldFailures()
	}
	isClaimed := len(d.claimed(claim.FailsWithoutFix, claim.FailsOnBase)) > 0 && c.mayRunTests()
	return isClaimed || (c.FailsOnBase && c.Result == comments.Passed)
}

// withoutFailuresOf leaves out the tests that fail in another result too. If no others fail, it is a pass.
func (r *Result) withoutFailuresOf(other *Result) *Result {
	if len(r.failures()) == 0 || len(other.failures()) == 0 {
		return r
	}
	rest := *r
	rest.Tests = new(*r.Tests)
	shared := other.failingTests()
	rest.Tests.Failures = filter(r.failures(), func(f TestFailure) bool { return !slices.Contains(shared, f.Name) })
	if len(rest.Tests.Failures) == 0 {
		rest.ExitCode = 0
	}
	return &rest
}

// judgeWithoutFix answers "the new test fails without the fix".
func (j claimJudge) judgeWithoutFix(part claim.Part) answer {
	tried := filter(j.checks, func(c *checkState) bool {
		return c.withoutFix != nil && !c.lostResult(c.withoutFix) && !c.withoutFix.ranNoTest()
	})
	named := tried.quotedIn(part)
	tried = firstNonEmpty(named, tried)
	changed := having(j.facts.Comparison.Tests, WasAdded, WasChanged)
	isInline := func(test Difference) bool {
		return slices.ContainsFunc(j.facts.Patch, func(c Change) bool { return c.Path == test.Path && !c.Test })
	}
	for _, c := range tried {
		if failures := meantFailures(c.withoutFix, part, changed); !c.withoutFix.Passed() && failures.shows(c.withoutFix) {
			return failures.answer(c, part, len(having(changed, WasAdded)))
		}
	}
	files := filter(j.facts.Tests, func(file TestFile) bool { return j.isChanged(file.Path) && !file.Inline })
	r := reach{decision: j.decision, files: files}
	passing := filter(tried, func(c *checkState) bool { return c.withoutFix.Passed() })
	switch {
	case slices.ContainsFunc(changed, isInline):
		return minor("the new tests are in the same files as the code, and were not seen to fail without it")
	case part.New && !slices.ContainsFunc(j.facts.Patch, func(c Change) bool { return c.Test }):
		return unverified("this pull request adds no test")
	case len(tried) == 0:
		return unverified("no check that passes here could be run without the change")
	case len(passing) < len(tried):
		return unverified("without the change, only other tests fail")
	case len(named) == 0 && len(r.notRun(witnesses(passing), files)) > 0:
		return unverified("no check runs " + code(r.notRun(witnesses(passing), files)[0].Path))
	case !passing[0].proves():
		return unverified("without the change, only the tests fail that fail with it too")
	case len(part.Platforms)+len(part.Conditions) > 0 || !j.describesHead():
		return unverified(brief(passing[0].Run) + " passes here without the change")
	}
	return refuted(brief(passing[0].Run) + " passes with these tests on the base's code")
}

// baseFailures are those of a run without the change that a claim may mean.
type baseFailures []TestFailure

func meantFailures(result *Result, part claim.Part, changed []Difference) baseFailures {
	return filter(result.failures(), func(f TestFailure) bool {
		hasName := func(name string) bool { return claim.Mentions(f.Name+" "+f.Path, name) }
		isChanged := slices.ContainsFunc(changed, func(test Difference) bool {
			// The name of a test in a loop is not written out.
			isBuilt := strings.ContainsAny(test.Name, "%$+") && test.Path == f.Path
			return isBuilt || claim.Mentions(f.Name, test.Name)
		})
		if len(part.Names) > 0 {
			return f.Load || slices.ContainsFunc(part.Names, hasName)
		}
		return f.Load || isChanged || len(changed) == 0 || !part.New
	})
}

// shows is also true for a runner that names no test.
func (failures baseFailures) shows(result *Result) bool {
	return len(failures) > 0 || len(result.failures()) == 0
}

func (failures baseFailures) answer(c *checkState, part claim.Part, added int) answer {
	claimed := part.Count
	if part.Extent >= claim.All && part.New {
		claimed = max(claimed, added)
	}
	allLoaded := len(failures) > 0 && all(failures, func(f TestFailure) bool { return !f.Load })
	if allLoaded && len(failures) < claimed {
		found := "without the change, only " + words.Count(len(failures), "such test") + " failed"
		// A runner that stops at the first failure says nothing about the other tests.
		if most, counted := c.head.mostTests(); counted && c.withoutFix.counts(most) && claimed <= added {
			return refuted(found)
		}
		return unverified(found)
	}
	return verified("without the change, "+howItFails(c.Run, &Result{
		ExitCode: c.withoutFix.ExitCode, Output: c.withoutFix.Output, Tests: &Tests{Failures: failures},
	}), c.label())
}

var unknownName = regexp.MustCompile(
	`has no attribute|unexpected keyword argument|NameError|ReferenceError|is not a (function|constructor)|` +
		`is not defined|Cannot find module|No module named|cannot import name`)

// wrongValue looks like an unknown name, but is the very bug that a test may be for.
var wrongValue = regexp.MustCompile(`'(NoneType|str|bytes|int|float|bool|list|tuple|dict|set)' object has no attribute`)

func lacksWhatItCalls(f TestFailure) bool {
	return f.Load || (unknownName.MatchString(f.Message) && !wrongValue.MatchString(f.Message))
}

// howItFails tells a failed assertion, which shows the fix, from tests that only did not load, which show less.
func howItFails(run string, r *Result) string {
	names := r.failingTests()
	switch {
	case r.didNotLoad():
		return "the tests only did not load, so no assertion failed"
	case len(names) > 0 && all(r.failures(), lacksWhatItCalls):
		return firstOf(names) + " only did not find what it calls, so no assertion failed"
	case len(names) > 0:
		return firstOf(names) + " failed an assertion"
	}
	return brief(run) + " " + r.failure()
}
