package runner

import (
	"context"
	"maps"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/probe"
	"github.com/handoff-gate/handoff/internal/words"
)

const failsByChance = "Some tests fail by chance, so not every small fault was counted."

// unreadable is code in no language.
var unreadable = []byte("( ] this file was broken on purpose\n")

// confirmCatchers tells a catch from bad luck. A mutant whose catcher is flaky is then untried again.
func (m *mutation) confirmCatchers(ctx context.Context) error {
	m.reserve = 0
	m.reportProbing("making sure that no flaky test has caught a fault")
	for _, step := range slices.Sorted(maps.Keys(m.covered.steps)) {
		if err := m.repeatCatches(ctx, step); err != nil {
			return err
		}
		if err := m.runWithoutFaults(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func (m *mutation) suspectedIn(step int) []*trial {
	return slices.DeleteFunc(m.having(suspected), func(t *trial) bool { return t.step != step })
}

func catchersOf(trials []*trial) (tests []checks.TestCase) {
	for _, t := range trials {
		tests = append(tests, t.catchers...)
	}
	return tests
}

// repeatCatches requires each catcher to fail again. One run with all their mutants at once settles most of them.
func (m *mutation) repeatCatches(ctx context.Context, step int) error {
	trials := slices.DeleteFunc(m.suspectedIn(step), func(t *trial) bool { return t.hangs })
	byOneTest := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return len(t.catchers) != 1 })
	if len(byOneTest) > 1 {
		command := probeCommand{step: step, only: catchersOf(byOneTest), files: m.withAll(byOneTest)}
		together, err := m.runAfterBuilds(ctx, command)
		if err != nil {
			return err
		}
		trials = slices.DeleteFunc(trials, func(t *trial) bool {
			return len(t.catchers) == 1 && len(together.failuresAmong(t.catchers)) == 1
		})
	}
	for _, t := range trials {
		again, err := m.runWith(ctx, t.file, probe.Apply(t.file.content, t.Mutant), step, t.catchers)
		switch {
		case err != nil:
			return err
		case !again.Passed() && !again.hasPassed(t.catchers, m.covered.steps[step]):
		case len(t.catchers) == 1:
			m.distrust(t.catchers[0])
			t.fate = untried
		default:
			t.fate = unclear
			m.note(failsByChance)
		}
	}
	return nil
}

func (m *mutation) withAll(trials []*trial) map[*changedFile][]byte {
	mutants := map[*changedFile][]probe.Mutant{}
	for _, t := range trials {
		mutants[t.file] = append(mutants[t.file], t.Mutant)
	}
	files := maps.Clone(m.written)
	for file := range mutants {
		files[file] = probe.Apply(file.content, mutants[file]...)
	}
	return files
}

// runWithoutFaults requires each catcher to pass on the true code.
func (m *mutation) runWithoutFaults(ctx context.Context, step int) error {
	trials := m.suspectedIn(step)
	if len(trials) == 0 {
		return nil
	}
	control, err := m.runAfterBuilds(ctx, probeCommand{step: step, only: catchersOf(trials), files: m.written})
	if err != nil {
		return err
	}
	for _, test := range control.failuresAmong(catchersOf(trials)) {
		m.distrust(test)
	}
	for _, t := range trials {
		switch {
		case slices.ContainsFunc(t.catchers, m.isFlaky):
			t.fate = untried
		case control.hasPassed(t.catchers, m.covered.steps[step]):
			t.fate = caught
		default:
			t.fate = unclear
			m.note(failsByChance)
		}
	}
	return nil
}

func (m *mutation) isFlaky(test checks.TestCase) bool { return m.flaky[test.Name] }

// distrust also takes back what the test has caught before.
func (m *mutation) distrust(test checks.TestCase) {
	m.flaky[test.Name] = true
	m.note("%s is flaky, or depends on other tests, so it catches nothing.", words.Code(shown(test.Name)))
	for _, t := range m.having(caught) {
		if slices.Contains(t.catchers, test) {
			t.fate = untried
		}
	}
}

// confirmSurvivor makes sure that a fault reaches the copy of its file that the tests run, if they run one.
func (m *mutation) confirmSurvivor(ctx context.Context, t *trial) (fate, error) {
	isRead := func(other *trial) bool { return other.file == t.file }
	if !m.covered.copied[t.file.path] || slices.ContainsFunc(m.having(survived, suspected, caught), isRead) {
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
