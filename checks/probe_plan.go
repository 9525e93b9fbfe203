package checks

import (
	"math"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/shell"
)

// The default budget is twice the tests' time, within these bounds in seconds.
const (
	leastDefaultBudget = 60
	mostDefaultBudget  = 600
)

// NoteOtherLanguage says why a changed file was not measured.
const NoteOtherLanguage = "Lines and small faults are probed only in Go, JavaScript, TypeScript and Python."

// judgeProbes asks for the probe, or reports what it found. It reports false if the outcome must wait for it.
func (e evidence) judgeProbes(suites []suite) bool {
	files := e.filesToProbe()
	isOff := e.policy.Probes.Budget != nil && *e.policy.Probes.Budget == 0
	if isOff || len(files) == 0 || e.verdict.AwaitsPermit {
		return true
	}
	tests, notes := testsToProbe(suites)
	if len(tests) == 0 {
		e.verdict.Probes = &Probes{Notes: notes}
		return true
	}
	run := e.probeRun(suites, tests, files)
	results := e.probeResults(run)
	canMeasure := func(file ProbeFile) bool { return ecosystem.OfSource(file.Path).Probing != nil }
	switch {
	case len(run.Probe.NewTests) == 0 && !slices.ContainsFunc(files, canMeasure):
		e.verdict.Probes = &Probes{Notes: []string{NoteOtherLanguage}}
	case results != nil:
		e.verdict.Probes = e.newProbes(run, results[len(results)-1], notes)
		e.noteTestsNotRun(tests)
		e.reportUntested()
	case e.facts.Pull.isOver(), e.facts.Pull.Merged && !run.Probe.Awaited:
	case run.Probe.Awaited:
		e.verdict.Probes = &Probes{Running: true}
		e.verdict.Pending = append(e.verdict.Pending, run)
		return false
	default:
		e.verdict.Probes = &Probes{Running: true}
		e.verdict.Background = append(e.verdict.Background, run)
	}
	return true
}

// probeResults also takes those of a probe that has finished before the outcome came to depend on it, or after.
func (d *decision) probeResults(run Run) []Result {
	probe := *run.Probe
	run.Probe = &probe
	for _, probe.Awaited = range []bool{true, false} {
		if results := d.facts.Results[run.Key()]; len(results) == len(run.Steps) {
			return results
		}
	}
	return nil
}

func (d *decision) productChanges() []Change {
	return d.changesBeside(filter(d.side.Files, func(f SideFile) bool { return !f.Unnamed }))
}

func (d *decision) filesToProbe() (files []ProbeFile) {
	oldPaths := map[string]string{}
	for _, change := range d.facts.Patch {
		oldPaths[change.RenamedTo] = change.Path
	}
	for _, change := range d.productChanges() {
		if !change.Deleted && !change.Test && !change.Runner && ecosystem.OfSource(change.Path) != nil {
			files = append(files, ProbeFile{Path: change.Path, OldPath: oldPaths[change.Path]})
		}
	}
	return files
}

// testsToProbe lists the checks that ran tests here, and says which others do not count.
func testsToProbe(suites []suite) (tests suite, notes []string) {
	for _, c := range slices.Concat(suites...) {
		isOfTests := c.kind()&shell.Test != 0 || (c.head != nil && len(c.head.Cases) > 0)
		switch {
		case c.role != roleCurrent || !c.verifies():
		case c.ci == "" && c.mayRunTests() && (isOfTests || c.kind() == 0), isOfTests && c.hasOnlyOldFailures():
			tests = append(tests, c)
		case !isOfTests, c.passed() && c.ci == "":
		case c.ci != "" || c.head == nil || c.blockedByEnvironment():
			notes = appendNew(notes, code(c.Run)+" did not run here, so its tests are not counted.")
		default:
			return nil, []string{code(c.Run) + " fails, so the tests were not probed."}
		}
	}
	if len(tests) == 0 && len(notes) == 0 {
		notes = []string{"No check runs a test."}
	}
	return withoutRepeats(tests), notes
}

// withoutRepeats leaves out each check whose tests another one runs too.
func withoutRepeats(tests suite) suite {
	includes := func(outer, inner *checkState) bool {
		if len(inner.head.Cases) == 0 {
			return isSameCommand(outer.Run, outer.Dir, inner)
		}
		ran := map[testKey]bool{}
		for _, test := range withStatus(outer.head.Cases, TestPassed) {
			ran[test.key()] = true
		}
		return all(withStatus(inner.head.Cases, TestPassed), func(test TestCase) bool { return ran[test.key()] })
	}
	var kept suite
	for _, c := range tests {
		if !slices.ContainsFunc(kept, func(other *checkState) bool { return includes(other, c) }) {
			kept = append(slices.DeleteFunc(kept, func(other *checkState) bool { return includes(c, other) }), c)
		}
	}
	return kept
}

func (e evidence) probeRun(suites []suite, tests suite, files []ProbeFile) Run {
	pull := e.facts.Pull
	claims := e.claimed(claim.Covered)
	probe := &Probe{Base: pull.MergeBase, Files: files, Awaited: len(claims) > 0 || e.enforces(untestedChange)}
	run := Run{Commit: pull.Head, Probe: probe, Sandbox: e.policy.Sandbox, Refs: e.refs()}
	seconds := 0.0
	for _, s := range suites {
		seconds += s.addToProbe(&run, tests)
	}
	for _, c := range tests {
		probe.NewTests = append(probe.NewTests, e.newTestsOf(c)...)
		for _, result := range []*Result{c.head, c.flaky} {
			if result != nil {
				probe.Unreliable = append(probe.Unreliable, namesOf(withStatus(result.Cases, TestFailed))...)
			}
		}
	}
	probe.Seconds = min(max(math.Ceil(2*seconds), leastDefaultBudget), mostDefaultBudget)
	if budget := e.policy.Probes.Budget; budget != nil {
		probe.Seconds = budget.Seconds()
	}
	if probe.NewTests = distinct(probe.NewTests); len(probe.NewTests) > 0 {
		probe.Graft = e.newTestsOnBase()
		probe.NewTestsAlone = slices.ContainsFunc(claims, func(part claim.Part) bool { return part.New })
	}
	return run
}

// addToProbe adds those of the tests that are the suite's, and the steps before them that they may need.
// It returns how long they took.
func (s suite) addToProbe(run *Run, tests suite) (seconds float64) {
	for len(s) > 0 && !slices.Contains(tests, s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	for _, c := range s {
		step := ProbeStep{Tests: slices.Contains(tests, c)}
		isPreparation := c.role == rolePreparation || (c.passed() && !c.verifies())
		switch {
		case step.Tests:
			step.Ran = c.head.Verdicts()
		case c.head == nil || c.ci != "":
			continue
		case c.kind()&shell.Build != 0 && !c.failed():
			step.Builds = true
		case !isPreparation:
			continue
		}
		run.Steps = append(run.Steps, Step{
			Script: c.step.Script, Dir: c.step.Dir, BaseBranch: c.step.BaseBranch, Base: c.step.Base,
		})
		run.Probe.Steps = append(run.Probe.Steps, step)
		seconds += c.head.Seconds
	}
	return seconds
}

// newTestsOf lists the check's passing tests that are added, or that expect something new.
func (d *decision) newTestsOf(c *checkState) []TestCase {
	isListed := map[string]bool{}
	for _, name := range slices.Concat(d.verdict.TestChanges.Added, d.verdict.TestChanges.Changed) {
		isListed[name] = true
	}
	isEdited := func(test TestCase) bool {
		return slices.ContainsFunc(d.declared.editsOf(test), func(e TestEdit) bool { return !e.refactors() })
	}
	passed := withStatus(c.head.Cases, TestPassed)
	hasNewCase := map[testKey]bool{}
	for _, test := range passed {
		hasNewCase[test.key()] = hasNewCase[test.key()] || isListed[test.Name]
	}
	candidates := filter(passed, func(test TestCase) bool {
		return isListed[test.Name] || (!hasNewCase[test.key()] && isEdited(test))
	})
	return withoutSubtests(candidates)
}

// withoutSubtests leaves out each test whose parent is listed.
func withoutSubtests(tests []TestCase) []TestCase {
	isListed := map[string]bool{}
	for _, name := range namesOf(tests) {
		isListed[name] = true
	}
	return filter(tests, func(test TestCase) bool {
		parent, isInner := strings.CutSuffix(test.Name, " > "+test.Title)
		return isListed[test.Name] && (!isInner || !isListed[parent])
	})
}
