package checks

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/logtext"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A failing check speaks against a claim only if the failure is new, and lies in what the claim is about.

// isFailedBy reports whether a check's failure may lie in what the claim is about.
func (r reach) isFailedBy(c *checkState) bool {
	w := c.witness()
	failures := c.head.failures()
	if r.isProjectWide || r.isNamedBy(w) || r.isFilterOf(w) {
		return true
	}
	return slices.ContainsFunc(failures, func(f TestFailure) bool {
		inFile := slices.ContainsFunc(r.files, func(file TestFile) bool { return file.Path == f.Path })
		isNamed := slices.ContainsFunc(r.Names, func(name string) bool { return claim.Mentions(f.Name, name) })
		return (inFile && !r.anyFile) || isNamed
	})
}

// excuses reports whether the claim leaves room for a new failure.
func (r reach) excuses(c *checkState) bool {
	isOldTest := func(f TestFailure) bool { return f.Path != "" && !r.isChanged(f.Path) }
	changesTests := slices.ContainsFunc(r.facts.Patch, func(c Change) bool { return c.Test })
	mayBeNewTest := changesTests && !slices.ContainsFunc(c.head.failures(), isOldTest)
	// The check may run more than the claim means, and fail there.
	isSlowTest := func(f TestFailure) bool { return claim.SlowSuiteOf(f.Path) != "" }
	onlySlowFail := r.Suite == "unit" && len(c.head.failures()) > 0 && all(c.head.failures(), isSlowTest)
	return r.HasExceptions || onlySlowFail || (r.Extent == claim.Existing && mayBeNewTest)
}

// failsAs reports whether the check newly fails, and for the reason that this kind of check is about.
func (c *checkState) failsAs(kind shell.Kind) bool {
	if !c.newlyFails() || c.mayBeOtherFailure || c.admitted() || c.failsForOldReason() {
		return false
	}
	testFails := len(c.head.failures()) > 0
	switch kind {
	case shell.Test:
		return testFails || c.kind()&shell.Lint == 0
	case shell.Lint:
		return c.kind()&shell.Test == 0
	}
	return c.kind()&(shell.Test|shell.Lint) == 0 || (testFails && c.head.didNotLoad())
}

// failsForOldReason reports whether a newly failing test has an error that the base shows too.
// Something here, such as a newer dependency, may then break the new tests as it breaks the old ones.
func (c *checkState) failsForOldReason() bool {
	if c.base == nil {
		return false
	}
	oldErrors := map[string]bool{}
	for _, old := range c.base.failures() {
		oldErrors[logtext.Normalize(old.Message)] = true
	}
	newTests := c.newlyFailing()
	return slices.ContainsFunc(c.head.failures(), func(f TestFailure) bool {
		return slices.Contains(newTests, f.Name) && f.Message != "" && oldErrors[logtext.Normalize(f.Message)]
	})
}

// passesBesideOldFailures reports whether the named tests are seen to run in a check that only fails as the base does.
func (r reach) passesBesideOldFailures(c *checkState) bool {
	if r.isProjectWide || len(r.Names) == 0 || !c.hasOnlyOldFailures() || r.isFailedBy(c) {
		return false
	}
	output := strings.ToLower(c.head.Output)
	return all(r.Names, func(name string) bool { return strings.Contains(output, claim.SearchWord(name)) })
}

// hasOnlyOldFailures reports whether the check's tests ran, and those that fail do so on the base too.
func (c *checkState) hasOnlyOldFailures() bool {
	return c.failed() && c.ci == "" && c.gaveResult() && c.failureIsOld() && !c.head.didNotLoad()
}

// holdsWithout reports whether "tests pass" is true of some checks, whatever another one says.
// They must be the author's own, or else run every test.
func (r reach) holdsWithout(passing suite) bool {
	if r.Kind != shell.Test || r.Extent != claim.Some {
		return false
	}
	recorded := filter(passing, func(c *checkState) bool { return c.source == SourceHandoff })
	isShownByAuthor := r.gap(witnesses(recorded)) == ""
	r.Extent = claim.Existing
	return isShownByAuthor || r.gap(witnesses(passing)) == ""
}

func (c *checkState) onBaseToo() string {
	if c.failureIsOld() {
		return ", as on the base"
	}
	return ""
}
