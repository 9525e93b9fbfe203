package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/probe"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
)

// maxMutants count for one change. As many again are tried in the place of those that do not compile.
const maxMutants = 10

// slowSeconds is how long a step's tests must take before it pays to start their runner twice.
const slowSeconds = 3

// A mutation tries the mutants of a probe.
type mutation struct {
	*prober
	covered *coverage
	trials  []*trial
	// flaky names the tests that have failed with no fault put in, or have not failed again with one.
	flaky map[string]bool
	// isNew holds the added and changed tests, by path and title.
	isNew map[lang.Wanted]bool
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
	hangs    bool
}

type fate int

const (
	untried fate = iota
	// unclear is not counted: the mutant does not compile, or its tests give no reliable result.
	unclear
	survived
	// suspected becomes caught once its catchers have failed again with it, and passed without it.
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
	m.isNew = map[lang.Wanted]bool{}
	for _, test := range m.probe.NewTests {
		m.isNew[lang.Wanted{Path: test.Path, Title: test.Title}] = true
	}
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
	tests := slices.DeleteFunc(reaching, m.isFlaky)
	if !reaches || (isNamed && len(tests) == 0) {
		return untried, nil
	}
	// Where many tests reach a line, the new ones are the likeliest to notice a fault in it.
	const many = 50
	isOld := func(test checks.TestCase) bool { return !m.isNew[lang.Wanted{Path: test.Path, Title: test.Title}] }
	fresh := slices.DeleteFunc(slices.Clone(tests), isOld)
	if len(fresh) > 0 && len(tests)-len(fresh) > many && m.covered.steps[step].Seconds > slowSeconds {
		if result, err := m.tryTests(ctx, t, step, fresh); err != nil || result == suspected {
			return result, err
		}
	}
	result, err := m.tryTests(ctx, t, step, tests)
	if err != nil || result != survived || !keepsResults.Match(t.file.content) {
		return result, err
	}
	// A test can depend on a line that only an earlier one has run.
	if all := slices.DeleteFunc(m.covered.steps[step].withStatus(checks.TestPassed), m.isFlaky); len(all) > len(tests) {
		return m.tryTests(ctx, t, step, all)
	}
	return survived, nil
}

// keepsResults matches a file that may work something out only once.
var keepsResults = regexp.MustCompile(`(?i)cache|memo(\b|i[sz])|lazy|singleton|once[.(]|(?m:^let |^\s+global )`)

func (m *mutation) tryTests(ctx context.Context, t *trial, step int, tests []checks.TestCase) (fate, error) {
	before := m.spent
	outcome, err := m.runWith(ctx, t.file, probe.Apply(t.file.content, t.Mutant), step, tests)
	if err != nil {
		return untried, err
	}
	t.step = step
	t.catchers = tests
	t.hangs = outcome.TimedOut || outcome.Limit != ""
	failed := outcome.failuresAmong(tests)
	took := m.spent - before
	switch {
	case t.hangs:
		took = m.covered.steps[step].longestWait
	case len(failed) > 0:
		t.catchers = failed[:1]
	case outcome.hasPassed(tests, m.covered.steps[step]):
		return survived, nil
	case outcome.Passed(), outcome.didNotLoad(), outcome.startedNoTest(m.covered.steps[step]):
		return unclear, nil
	}
	// The catchers run twice more, side by side with the others.
	m.reserve = max(m.reserve, 2*took) + took/4
	return suspected, nil
}

// runWith runs some of a step's tests with other content in a file, up to the first of them that fails.
func (m *mutation) runWith(
	ctx context.Context, file *changedFile, content []byte, step int, tests []checks.TestCase,
) (probeOutcome, error) {
	files := maps.Clone(m.written)
	files[file] = content
	return m.runAfterBuilds(ctx, probeCommand{step: step, only: tests, files: files, stopsAtFailure: true})
}

// runAfterBuilds gives the outcome of the first build that fails, with no test, or else the command's.
func (m *mutation) runAfterBuilds(ctx context.Context, c probeCommand) (probeOutcome, error) {
	needsBuild := false
	for file := range c.files {
		needsBuild = needsBuild || m.covered.copied[file.path]
	}
	for i, role := range m.probe.Steps[:c.step] {
		if !role.Builds || !needsBuild {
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

func (m *mutation) report() {
	for _, t := range m.having(survived, caught) {
		if t.file.holdsSecret(t.Old) && t.New != "" {
			t.New = "another value"
		}
		m.result.Mutants = append(m.result.Mutants, checks.Mutant{
			Path: t.file.path, Line: t.Line, Old: t.file.quote(t.Old), New: shown(t.New),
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
