package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/words"
)

// judgeCovered answers "the change is covered by new tests".
func (j claimJudge) judgeCovered(part claim.Part) answer {
	touchesTests := len(j.side.Files) > 0 || len(j.verdict.TestChanges.Added) > 0
	switch {
	case part.New && !touchesTests:
		return refuted("this pull request adds or changes no test")
	case len(j.filesToProbe()) == 0:
		return answer{status: ClaimNotChecked, found: "no code changed"}
	case j.verdict.Probes == nil:
		return minor("no probe was made")
	}
	p := *j.verdict.Probes
	if changed, _ := p.Lines(); changed == 0 {
		return minor("the probes could not tell which lines the tests run")
	}
	if named, found := p.within(part.Names); found {
		part.IsPartial = false
		return named.answerCovered(part)
	}
	return p.answerCovered(part)
}

// within keeps what is in the functions or the files of some names. It reports false if no changed line is.
func (p Probes) within(names []string) (_ Probes, found bool) {
	named := p
	named.Files = nil
	named.Mutants = nil
	named.Unmeasured = nil
	for _, file := range p.Files {
		lines := filter(file.Lines, func(line ProbedLine) bool {
			own := append(strings.Split(line.Function, "."), line.Function, file.Path, path.Base(file.Path))
			return line.canRun() && slices.ContainsFunc(names, func(name string) bool {
				return containsFold(own, strings.TrimSuffix(name, "()"))
			})
		})
		named.Files = append(named.Files, ProbedFile{Path: file.Path, Lines: lines})
		named.Mutants = append(named.Mutants, filter(p.Mutants, func(m Mutant) bool {
			return m.Path == file.Path && slices.ContainsFunc(lines, func(line ProbedLine) bool { return line.Number == m.Line })
		})...)
		found = found || len(lines) > 0
	}
	return named, found
}

// answerCovered excuses the lines that only handle errors, unless the claim says that all is covered.
func (p Probes) answerCovered(part claim.Part) answer {
	who := "test"
	isMissed := func(line ProbedLine) bool { return line.State == LineMissed }
	if part.New && p.NewTestsAlone {
		who = "new test"
		isMissed = func(line ProbedLine) bool { return line.canRun() && !line.ByNewTests }
	}
	changed, _ := p.Lines()
	missed := p.linesThat(isMissed)
	meant := p.linesThat(func(line ProbedLine) bool {
		return isMissed(line) && (!line.HandlesError || part.Extent >= claim.All)
	})
	lines := words.Count(changed, "changed line")
	gap := fmt.Sprintf("no %s runs %d of %s: %s", who, len(missed), lines, listed(missed))
	found := fmt.Sprintf("the %ss run %d of %s", who, changed-len(missed), lines)
	isFalse := len(missed) == changed || (len(meant) > 0 && !part.IsPartial)
	switch {
	case isFalse && p.LeavesTestsOut:
		return minor(gap + ". Some tests did not run here")
	case isFalse:
		return refuted(gap)
	case p.noticesNothing():
		return unverified(found + ", but notice no fault that is put into them")
	case part.IsPartial && (len(missed) > 0 || !p.mentions(part.Names)):
		return answer{status: ClaimNotChecked, found: found}
	case len(missed) > 0:
		return minor(gap + ", which only handle errors")
	case len(p.Unmeasured) > 0:
		return minor(found + ", but " + listed(p.Unmeasured) + " could not be measured")
	case part.New && !p.NewTestsAlone:
		return minor(found + ", but no new test could be run alone")
	}
	if survivors := len(p.Survivors()); survivors > 0 {
		found += fmt.Sprintf(", and notice %d of %s", len(p.Mutants)-survivors, words.Count(len(p.Mutants), "small fault"))
	}
	return verified(found)
}

// noticesNothing reports whether the tests seem to assert nothing. A good test can miss a boundary.
func (p Probes) noticesNothing() bool {
	isGross := func(m Mutant) bool { return !m.IsBoundary }
	return len(p.Survivors()) == len(p.Mutants) && slices.ContainsFunc(p.Mutants, isGross) && p.Count(BaseFails) == 0
}

// mentions reports whether the diff has each of some words, so that what they name is likely part of the change.
func (p Probes) mentions(names []string) bool {
	var diff strings.Builder
	for _, file := range p.Files {
		diff.WriteString(file.Path + "\n")
		for _, line := range file.Lines {
			diff.WriteString(line.Function + " " + line.Text + "\n")
		}
	}
	text := strings.ToLower(diff.String())
	return len(names) > 0 && all(names, func(name string) bool { return strings.Contains(text, name) })
}
