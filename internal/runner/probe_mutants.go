package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/probe"
	"github.com/handoff-gate/handoff/internal/words"
)

// maxMutants count for one change. As many again are tried in the place of those that do not compile.
const maxMutants = 10

// unreadable is code in no language.
var unreadable = []byte("( ] this file was broken on purpose\n")

// A mutation tries the mutants of a probe.
type mutation struct {
	*prober
	covered *coverage
	trials  []*trial
	// flaky names the tests that have failed with no fault put in, or have not failed again with one.
	flaky map[string]bool
	// written holds the files that have had a mutant, each with its true content.
	written map[*changedFile][]byte
}

// A trial is one mutant, and what became of it.
type trial struct {
	probe.Mutant
	file *changedFile
	fate fate
	// catchers are the tests of one step that failed or hung. They are empty if the tests have no names.
	step     int
	catchers []checks.TestCase
}

type fate int

const (
	untried fate = iota
	// unclear is not counted: the mutant does not compile, or its tests give no reliable result.
	unclear
	survived
	// suspected becomes caught once its catchers have passed with no fault.
	suspected
	caught
)

func (m *mutation) run(ctx context.Context) error {
	m.choose()
	if err := m.tryAll(ctx); err != nil && !errors.Is(err, errBudget) {
		return err
	}
	m.report()
	return nil
}

// choose lists the mutants of the statements that ran, in the order in which they are tried.
func (m *mutation) choose() {
	var mutants []probe.Mutant
	files := map[string]*changedFile{}
	for _, file := range m.files {
		files[file.path] = file
		for _, mutant := range file.Mutants {
			if m.covered.ran[mutant.Point] {
				mutants = append(mutants, mutant)
			}
		}
	}
	for _, mutant := range probe.Order(mutants)[:min(len(mutants), 2*maxMutants)] {
		m.trials = append(m.trials, &trial{Mutant: mutant, file: files[mutant.Point.Path]})
	}
	m.written = map[*changedFile][]byte{}
	m.flaky = map[string]bool{}
	for _, name := range m.probe.Unreliable {
		m.flaky[name] = true
	}
}

func (m *mutation) having(fates ...fate) []*trial {
	return slices.DeleteFunc(slices.Clone(m.trials), func(t *trial) bool { return !slices.Contains(fates, t.fate) })
}

// tryAll goes round again for the mutants whose catchers turn out to be flaky.
func (m *mutation) tryAll(ctx context.Context) error {
	for {
		err := m.tryUntried(ctx)
		if len(m.having(suspected)) == 0 || (err != nil && !errors.Is(err, errBudget)) {
			return err
		}
		if err := m.confirmCatchers(ctx); err != nil {
			return err
		}
	}
}

func (m *mutation) tryUntried(ctx context.Context) (err error) {
	for _, t := range m.trials {
		if t.fate != untried || len(m.having(survived, suspected, caught)) == maxMutants {
			continue
		}
		m.reportProbing(fmt.Sprintf("trying a small fault at %s:%d", t.file.path, t.Line))
		if t.fate, err = m.try(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// try runs the tests that reach a mutant, step by step.
func (m *mutation) try(ctx context.Context, t *trial) (fate, error) {
	m.written[t.file] = t.file.content
	result := unclear
	for _, step := range slices.Sorted(maps.Keys(m.covered.steps)) {
		stepFate, err := m.tryStep(ctx, t, step)
		if err != nil || stepFate == suspected || stepFate == unclear {
			return stepFate, err
		}
		result = max(result, stepFate)
	}
	if result == survived {
		return m.confirmSurvivor(ctx, t)
	}
	return result, nil
}

// tryStep gives untried if no reliable test of the step reaches the mutant.
func (m *mutation) tryStep(ctx context.Context, t *trial, step int) (fate, error) {
	reaching, reaches := m.covered.testsReaching(step, t.Point)
	isNamed := len(m.covered.steps[step].Cases) > 0
	tests := slices.DeleteFunc(reaching, func(test checks.TestCase) bool { return m.flaky[test.Name] })
	if !reaches || (isNamed && len(tests) == 0) {
		return untried, nil
	}
	faulty := t.Apply(t.file.content)
	outcome, err := m.runWith(ctx, t.file, faulty, step, tests)
	if err != nil {
		return untried, err
	}
	t.step = step
	t.catchers = tests
	failed := m.failuresAmong(outcome, tests)
	switch {
	case outcome.TimedOut || outcome.Limit != "":
		m.reserve += m.covered.steps[step].longestWait
		return suspected, nil
	case len(failed) > 0:
		t.catchers = failed[:1]
	case outcome.hasPassed(tests, m.covered.steps[step]):
		return survived, nil
	case outcome.Passed() || outcome.didNotLoad(isNamed):
		return unclear, nil
	}
	return m.repeat(ctx, t, faulty)
}

// repeat tells a catch from bad luck. A test that has caught one mutant twice is believed from then on.
func (m *mutation) repeat(ctx context.Context, t *trial, faulty []byte) (fate, error) {
	isProven := func(other *trial) bool { return len(t.catchers) == 1 && slices.Equal(other.catchers, t.catchers) }
	if slices.ContainsFunc(m.having(suspected, caught), isProven) {
		return suspected, nil
	}
	before := m.spent
	again, err := m.runWith(ctx, t.file, faulty, t.step, t.catchers)
	switch {
	case err != nil:
		return untried, err
	case !again.Passed() && !again.hasPassed(t.catchers, m.covered.steps[t.step]):
		m.reserve = max(m.reserve, 2*(m.spent-before)) + (m.spent-before)/4
		return suspected, nil
	case len(t.catchers) != 1:
		return unclear, nil
	}
	m.distrust(t.catchers[0])
	return m.tryStep(ctx, t, t.step)
}

func (m *mutation) distrust(test checks.TestCase) {
	m.flaky[test.Name] = true
	m.note("%s is flaky, or depends on other tests, so it catches nothing.", words.Code(shown(test.Name)))
}

// confirmCatchers runs them with no fault. A mutant whose catcher fails even then is tried again without that test.
func (m *mutation) confirmCatchers(ctx context.Context) error {
	m.reserve = 0
	for len(m.having(suspected)) > 0 {
		step := m.having(suspected)[0].step
		trials := slices.DeleteFunc(m.having(suspected), func(t *trial) bool { return t.step != step })
		var tests []checks.TestCase
		for _, t := range trials {
			tests = append(tests, t.catchers...)
		}
		m.reportProbing("running the tests that caught a fault, without it")
		control, err := m.runAfterBuilds(ctx, trials[0].file, probeCommand{step: step, only: tests, files: m.written})
		if err != nil {
			return err
		}
		for _, t := range trials {
			failed := m.failuresAmong(control, t.catchers)
			switch {
			case control.hasPassed(t.catchers, m.covered.steps[step]):
				t.fate = caught
			case len(failed) > 0, slices.ContainsFunc(t.catchers, func(c checks.TestCase) bool { return m.flaky[c.Name] }):
				t.fate = untried
			default:
				t.fate = unclear
			}
			for _, test := range failed {
				m.distrust(test)
			}
		}
	}
	return nil
}

// confirmSurvivor makes sure that the tests run the file in the tree, and not a copy that was built before.
func (m *mutation) confirmSurvivor(ctx context.Context, t *trial) (fate, error) {
	isRead := func(other *trial) bool { return other.file == t.file }
	if t.file.language.TestsCompile || slices.ContainsFunc(m.having(survived, suspected, caught), isRead) {
		return survived, nil
	}
	outcome, err := m.runWith(ctx, t.file, unreadable, t.step, t.catchers)
	switch {
	case err != nil:
		return untried, err
	case !outcome.hasPassed(t.catchers, m.covered.steps[t.step]):
		return survived, nil
	}
	m.note("The tests run a copy of %s that they do not build, so no fault could be put into it.", words.Code(t.file.path))
	for _, other := range slices.DeleteFunc(m.having(untried), func(other *trial) bool { return !isRead(other) }) {
		other.fate = unclear
	}
	return unclear, nil
}

// runWith runs some of a step's tests with other content in a file, up to the first of them that fails.
func (m *mutation) runWith(
	ctx context.Context, file *changedFile, content []byte, step int, tests []checks.TestCase,
) (probeOutcome, error) {
	files := maps.Clone(m.written)
	files[file] = content
	names := map[string]bool{}
	for _, test := range tests {
		names[test.Name] = true
	}
	stopsAt := func(test checks.TestCase) bool { return names[test.Name] }
	return m.runAfterBuilds(ctx, file, probeCommand{step: step, only: tests, files: files, stopsAt: stopsAt})
}

// runAfterBuilds gives the outcome of the first build that fails, with no test, or else the command's.
func (m *mutation) runAfterBuilds(ctx context.Context, file *changedFile, c probeCommand) (probeOutcome, error) {
	for i, role := range m.probe.Steps[:c.step] {
		if !role.Builds || file.language.TestsCompile {
			continue
		}
		built, err := m.execute(ctx, probeCommand{step: i, files: c.files})
		if err != nil || !built.Passed() {
			built.Tests = &checks.Tests{Failures: []checks.TestFailure{{Load: true}}}
			return built, err
		}
	}
	c.patience = m.covered.patience(c.step)
	return m.execute(ctx, c)
}

func (m *mutation) failuresAmong(outcome probeOutcome, tests []checks.TestCase) []checks.TestCase {
	failed := map[string]bool{}
	for _, test := range outcome.withStatus(checks.TestFailed) {
		failed[test.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test checks.TestCase) bool { return !failed[test.Name] })
}

// hasPassed goes by the tests where it can, since a threshold for coverage may fail the command.
// whole is the run of all the step's tests.
func (o probeOutcome) hasPassed(tests []checks.TestCase, whole probeOutcome) bool {
	if len(tests) == 0 {
		isCounted := o.Tests != nil && whole.Tests != nil && whole.Tests.Passed > 0
		return o.Passed() || (isCounted && len(o.Tests.Failures) == 0 && o.Tests.Failed == 0 && o.Tests.Passed >= whole.Tests.Passed)
	}
	passed := map[string]bool{}
	for _, test := range o.withStatus(checks.TestPassed) {
		passed[test.Name] = true
	}
	return !o.TimedOut && !slices.ContainsFunc(tests, func(test checks.TestCase) bool { return !passed[test.Name] })
}

// didNotLoad reports whether a failed command gave no test the chance to run, as when the code does not compile.
func (o probeOutcome) didNotLoad(isNamed bool) bool {
	isLoad := func(f checks.TestFailure) bool { return f.Load }
	return (o.Tests != nil && slices.ContainsFunc(o.Tests.Failures, isLoad)) || (isNamed && len(o.Cases) == 0)
}

func (m *mutation) report() {
	for _, t := range m.having(survived, caught) {
		m.result.Mutants = append(m.result.Mutants, checks.Mutant{
			Path: t.file.path, Line: t.Line, Old: shown(t.Old), New: shown(t.New),
			IsBoundary: t.Kind == probe.Boundary, Caught: t.fate == caught,
		})
	}
	slices.SortFunc(m.result.Mutants, func(a, b checks.Mutant) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	m.result.Untried = min(len(m.having(untried, suspected)), maxMutants-len(m.result.Mutants))
	if m.result.Untried > 0 {
		m.noteBudget(words.Count(m.result.Untried, "small fault") + " had been tried")
	}
}
