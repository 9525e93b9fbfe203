package checks

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/words"
)

// judgeCovered answers "the change is covered by new tests".
func (j claimJudge) judgeCovered(part claim.Part) answer {
	p := j.verdict.Probes
	changes := j.verdict.TestChanges
	touchesTests := len(j.side.Files) > 0 || len(changes.Added) > 0
	switch {
	case part.New && !touchesTests:
		return refuted("this pull request adds or changes no test")
	case len(j.filesToProbe()) == 0:
		return answer{status: ClaimNotChecked, found: "no code changed"}
	case p == nil:
		return minor("the policy turns the probes off")
	}
	changed, _ := p.Lines()
	if changed == 0 {
		return minor("the probes could not tell which lines the tests run")
	}
	who := "test"
	didRun := func(line ProbedLine) bool { return line.State == LineRan }
	// Where tests have no names, the new ones cannot be run alone.
	knowsNewTests := p.NewTestsAlone
	if part.New && knowsNewTests {
		who = "new test"
		didRun = func(line ProbedLine) bool { return line.ByNewTests }
	}
	isMissed := func(line ProbedLine) bool { return line.canRun() && !didRun(line) }
	missed := p.linesThat(isMissed)
	mainMissed := p.linesThat(func(line ProbedLine) bool { return isMissed(line) && !line.HandlesError })
	gap := fmt.Sprintf("no %s runs %d of %s: %s", who, len(missed), words.Count(changed, "changed line"), listed(missed))
	found := fmt.Sprintf("the %ss run %d of %s", who, changed-len(missed), words.Count(changed, "changed line"))
	isFalse := len(missed) == changed || (!part.IsPartial && (len(mainMissed) > 0 || (part.Extent >= claim.All && len(missed) > 0)))
	switch {
	case isFalse && p.LeavesTestsOut:
		return minor(gap + ". Tests that did not run here may do so")
	case isFalse:
		return refuted(gap)
	case p.noticesNothing():
		return unverified(found + ", but notice none of the " + words.Count(len(p.Mutants), "small fault") + " put into them")
	case part.IsPartial:
		return answer{status: ClaimNotChecked, found: found}
	case len(missed) > 0:
		return minor(gap + ", which only handle errors")
	case len(p.Unmeasured) > 0:
		return minor(found + ", but " + listed(p.Unmeasured) + " could not be measured")
	case part.New && !knowsNewTests:
		return minor(found + ", but the new ones could not be run alone")
	}
	if survivors := len(p.Survivors()); survivors > 0 {
		found += fmt.Sprintf(", and notice %d of %s", len(p.Mutants)-survivors, words.Count(len(p.Mutants), "small fault"))
	}
	return verified(found, "probes")
}

// noticesNothing reports whether the tests seem to assert nothing. A good test can miss a boundary.
func (p Probes) noticesNothing() bool {
	isGross := func(m Mutant) bool { return !m.IsBoundary }
	return len(p.Survivors()) == len(p.Mutants) && slices.ContainsFunc(p.Mutants, isGross) && p.Count(BaseFails) == 0
}
