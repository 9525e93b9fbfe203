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
	isNamed := func(file SideFile) bool { return strings.Contains(file.Path, part.Hints[0]) }
	changes := j.verdict.TestChanges
	newTests := len(changes.Added) + len(changes.Changed)
	switch {
	case part.New && len(j.side.Files) == 0 && newTests == 0:
		return refuted("this pull request adds or changes no test")
	case len(j.filesToProbe()) == 0:
		return answer{status: ClaimNotChecked, found: "no code changed"}
	case j.verdict.Probes == nil:
		return minor("no probe was made, as with `probes.budget: 0` in the policy")
	}
	p := *j.verdict.Probes
	if changed, _ := p.Lines(); changed == 0 {
		return minor("the probes could not tell which lines the tests run")
	}
	part.IsPartial = part.IsPartial || (part.OneFunction && p.countFunctions() > 1)
	if named, found := p.within(part.Names); found {
		part.IsPartial = false
		p = named
	}
	a := p.answerCovered(part)
	switch {
	case a.status != ClaimVerified:
	case part.New && len(part.Hints) > 0 && !slices.ContainsFunc(j.side.Files, isNamed):
		return unverified("no test in " + code(part.Hints[0]) + " is new")
	case part.Count > 0 && (!part.New || part.Count > max(newTests, len(p.NewTests))):
		return minor("the number of tests was not shown: " + a.found)
	case !part.New && len(part.Hints) > 0, part.OnlyOld && newTests > 0:
		return minor("it may be other tests that run the lines: " + a.found)
	}
	return a
}

func (p Probes) countFunctions() int {
	var names []string
	for _, file := range p.Files {
		for _, line := range filter(file.Lines, func(line ProbedLine) bool { return line.Function != "" }) {
			names = appendNew(names, line.Function)
		}
	}
	return len(names)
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

// answerCovered excuses the lines that only handle errors or log, unless the claim says that all is covered.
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
		return isMissed(line) && (!line.IsMinor || part.Extent >= claim.All)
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
		return unverified("no test notices a fault in the changed lines, though " + found)
	case part.IsPartial && (len(missed) > 0 || !p.mentions(part.Names)):
		return answer{status: ClaimNotChecked, found: found}
	case len(missed) > 0:
		return minor(gap + ", which only handle errors or log")
	case len(p.Unmeasured) > 0:
		return minor(listed(p.Unmeasured) + " could not be measured")
	case part.New && !p.NewTestsAlone:
		return minor("no new test could be run alone")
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
