package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/words"
)

// newProbes reads a probe's result. The notes say which checks were left out of it.
func (d *decision) newProbes(run Run, result Result, notes []string) *Probes {
	found := result.Probe
	if found == nil {
		return &Probes{Notes: append(notes, "The probes could not run: "+result.EnvironmentProblem()+".")}
	}
	p := &Probes{
		Files: found.Files, Unmeasured: found.Unmeasured, Mutants: found.Mutants, Untried: found.Untried,
		Notes:          slices.Concat(notes, found.Notes),
		LeavesTestsOut: len(notes) > 0, NewTestsAlone: found.NewTestsAlone,
	}
	if found.OnBase == nil {
		return p
	}
	var unknown []string
	statuses := map[string]TestStatus{}
	for _, test := range found.OnBase.Cases {
		statuses[test.Name] = test.Status
	}
	for _, test := range run.Probe.NewTests {
		outcome := found.OnBase.outcome(test, statuses[test.Name], d.lacksNewFile)
		if outcome != "" && !slices.Contains(run.Probe.Unreliable, test.Name) {
			p.NewTests = append(p.NewTests, NewTest{Name: test.Name, OnBase: outcome})
		} else {
			unknown = append(unknown, test.Name)
		}
	}
	if len(unknown) > 0 {
		p.Notes = append(p.Notes, "Without the change, there is no reliable result for "+listed(unknown)+".")
	}
	return p
}

// lacksNewFile reports whether a test failed for want of a file that the change adds.
func (d *decision) lacksNewFile(f TestFailure) bool {
	return cannotLoad.MatchString(f.Message) && slices.ContainsFunc(d.facts.Patch, func(c Change) bool {
		return c.Added && !c.Test && strings.Contains(f.Message, path.Base(c.Path))
	})
}

// outcome is empty if the run does not tell. The status is empty for a test that it does not have.
func (r BaseRun) outcome(test TestCase, status TestStatus, lacksFile func(TestFailure) bool) BaseOutcome {
	// Some runners report a file that does not load as a test with the file's name.
	keptItOut := func(f TestFailure) bool { return f.Load || (test.Path != "" && strings.HasSuffix(f.Name, test.Path)) }
	switch {
	case status == TestPassed:
		return BasePasses
	case status == TestFailed:
		own := filter(r.Failures, func(f TestFailure) bool { return !f.Load && strings.Contains(f.Name, test.Title) })
		if len(own) > 0 && (all(own, lacksWhatItCalls) || all(own, lacksFile)) {
			return BaseDoesNotLoad
		}
		return BaseFails
	case status == "" && r.Failed && (len(r.Failures) == 0 || slices.ContainsFunc(r.Failures, keptItOut)):
		return BaseDoesNotLoad
	}
	return ""
}

// reportUntested gives one finding for the lines that did not run and the faults that were not noticed.
func (d *decision) reportUntested() {
	const maxSurvivors = 2
	p := d.verdict.Probes
	changed, executed := p.Lines()
	survivors := p.Survivors()
	var titles, sentences, fixes []string
	if missed := changed - executed; missed > 0 {
		var places []string
		for _, lines := range p.Missed() {
			places = append(places, lines.String())
		}
		titles = append(titles, words.Count(missed, "changed line")+" did not run")
		sentences = append(sentences, fmt.Sprintf("No test runs %d of %s: %s.",
			missed, words.Count(changed, "changed line"), listed(places)))
		fixes = append(fixes, "reaches those lines")
	}
	for _, m := range survivors[:min(len(survivors), maxSurvivors)] {
		place := code(fmt.Sprint(m.Path, ":", m.Line))
		sentences = append(sentences, m.Supposition()+" at "+place+", every test would still pass.")
	}
	if rest := len(survivors) - maxSurvivors; rest > 0 {
		sentences = append(sentences, "The same holds for "+words.Count(rest, "more fault")+".")
	}
	if len(survivors) > 0 {
		titles = append(titles, words.Count(len(survivors), "small fault")+" went unnoticed")
		fixes = append(fixes, "fails with each of those faults")
	}
	if len(titles) == 0 {
		return
	}
	d.add(finding{
		code: untestedChange, changes: d.productChanges(),
		title: "The tests do not prove the change: " + strings.Join(titles, ", and "), message: strings.Join(sentences, " "),
		fix: "Add a test that " + strings.Join(fixes, ", and one that ") +
			", or remove code that is not needed. `handoff verify --probe` lists it all before you push.",
	})
}

// noteTestsNotRun says why some of the added tests are not among the probed ones.
func (d *decision) noteTestsNotRun(tests suite) {
	// A test that no run has named is listed by its file and title.
	var unnamed []string
	for _, test := range d.side.Tests {
		if slices.Contains(d.verdict.TestChanges.Added, test.Path+" > "+test.Title) && !tests.names(test.Title) {
			unnamed = append(unnamed, test.Title)
		}
	}
	if len(unnamed) == 0 {
		return
	}
	note := "No check runs the new " + listed(unnamed) + "."
	if slices.ContainsFunc(tests, func(c *checkState) bool { return len(c.head.Cases) == 0 }) {
		note = "The runner does not name its tests, so the new ones were not run without the change."
	}
	d.verdict.Probes.Notes = append(d.verdict.Probes.Notes, note)
}

// names reports whether some check's run has a test with this title.
func (s suite) names(title string) bool {
	return slices.ContainsFunc(s, func(c *checkState) bool {
		return slices.ContainsFunc(c.head.Cases, func(test TestCase) bool { return test.Title == title })
	})
}
