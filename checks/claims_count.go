package checks

import (
	"cmp"
	"slices"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/words"
)

// mostTests is the largest figure that any usual way of counting gives. It reports false if the runner gave none.
func (r *Result) mostTests() (int, bool) {
	if r == nil || r.Tests == nil || len(r.Tests.Totals) == 0 {
		return 0, false
	}
	return slices.Max(r.Tests.Totals), true
}

// counts reports whether some usual way of counting gives exactly n.
func (r *Result) counts(n int) bool {
	return n > 0 && r.Tests != nil && slices.Contains(r.Tests.Totals, n)
}

// claimedCount is the largest number of tests that a claim gives.
func (d *decision) claimedCount() (count int) {
	for _, part := range d.claimed(claim.Check) {
		count = max(count, part.Count)
	}
	return count
}

// countIfClaimed has the runners say how many tests ran and were skipped, where a claim depends on it.
func (d *decision) countIfClaimed(checks suite) {
	needsCounts := slices.ContainsFunc(d.claimed(claim.Check), func(part claim.Part) bool {
		return part.Count > 0 || part.NoneSkipped || claim.IsSlowSuite(part.Suite) || d.reachOf(part).skippedTest() != ""
	})
	for _, c := range checks {
		c.step.CountTests = c.step.CountTests || (needsCounts && c.kind()&shell.Test != 0)
	}
}

// withCount lowers a verified answer if the checks ran fewer tests than the claim says.
func (j claimJudge) withCount(r reach, passing suite, a answer) answer {
	if r.Count == 0 || a.status != ClaimVerified {
		return a
	}
	counted := func(c *checkState) int {
		n, _ := cmp.Or(c.asClaimed, c.head).mostTests()
		return n
	}
	mostFirst := func(a, b *checkState) int { return counted(b) - counted(a) }
	passing = slices.SortedStableFunc(slices.Values(passing), mostFirst)
	// Two checks may run the same tests. So there are at least as many as those that are apart have, and at most all.
	var apart suite
	least, most := 0, 0
	for _, c := range passing {
		most += counted(c)
		if !slices.ContainsFunc(apart, func(other *checkState) bool { return j.overlap(c, other) }) {
			apart = append(apart, c)
			least += counted(c)
		}
	}
	ran := words.Count(least, "test") + " ran"
	isStale := func(c *checkState) bool { return !j.describesHead() && c.asClaimed == nil }
	switch {
	case r.Count <= least:
		return worst(a, r.judgeCountInFiles(passing))
	case slices.ContainsFunc(passing, func(c *checkState) bool { return counted(c) == 0 }):
		return minor(a.found + ", and the number of tests is not known")
	case slices.ContainsFunc(passing, isStale):
		return minor(ran + ", and the claim was written for earlier content")
	case r.Count <= most:
		return unverified(ran + ", unless some are counted twice")
	case j.mayHaveOtherTests(r, passing):
		return unverified("only " + ran + ", and no check ran the repository's other tests")
	}
	return refuted("only " + ran)
}

// overlap reports whether two checks may run the same test.
func (j claimJudge) overlap(a, b *checkState) bool {
	first := a.witness()
	second := b.witness()
	mayRun := func(w witness, file TestFile) bool {
		return slices.ContainsFunc(w.scopes(shell.Test), func(s Scope) bool {
			inLanguage := s.Language == "" || s.Language == file.Language
			inSuite := !s.isOnlySlow() || claim.SlowSuiteOf(file.Path) != ""
			return inLanguage && inSuite && s.holds(file.Path) && j.inProject(w, s, j.projectOf(file.Path))
		})
	}
	if len(j.facts.Tests) == 0 {
		return a.Dir == b.Dir
	}
	inBoth := func(file TestFile) bool { return mayRun(first, file) && mayRun(second, file) }
	return slices.ContainsFunc(j.facts.Tests, inBoth)
}

// mayHaveOtherTests reports whether the author may have counted tests that none of the checks ran.
func (j claimJudge) mayHaveOtherTests(r reach, passing suite) bool {
	if r.Narrowed() || len(r.Commands) > 0 {
		return false
	}
	r.isProjectWide = false // so that only the files that really ran count
	return len(r.notRun(witnesses(passing), j.facts.Tests)) > 0
}

func (r reach) declaredTests() (count int) {
	for _, file := range r.files {
		count += file.Declared
	}
	return count
}

// judgeCountInFiles checks the count of some tests, when the run that was counted held others too.
func (r reach) judgeCountInFiles(passing suite) answer {
	declared := r.declaredTests()
	mayRepeat := r.anyFile
	for _, file := range r.files {
		mayRepeat = mayRepeat || file.MayRepeat || file.Declared == 0
	}
	if r.New {
		declared = len(filter(r.facts.Comparison.Tests, func(test Difference) bool { return test.How != WasRemoved }))
		mayRepeat = r.facts.Comparison.MayRepeat || len(r.facts.Comparison.Unread) > 0
	}
	ranOnlyThese := slices.ContainsFunc(witnesses(passing), func(w witness) bool {
		ran := len(r.facts.Tests) - len(r.notRun([]witness{w}, r.facts.Tests))
		return !r.New && (r.isNamedBy(w) || r.isFilterOf(w) || ran <= len(r.files))
	})
	switch {
	case r.isProjectWide, ranOnlyThese, r.Count <= declared:
		return answer{status: ClaimNotChecked}
	case mayRepeat:
		return minor("they pass, and were not counted apart from the other tests")
	}
	return unverified("the files hold only " + words.Count(declared, "such test"))
}
