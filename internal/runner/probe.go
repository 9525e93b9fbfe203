package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
)

// errBudget ends a probe whose commands have used up their time.
var errBudget = errors.New("the budget ran out")

// A prober is the state of one probe. It finds out which changed lines the tests run, what the new tests do
// without the change, and whether the tests notice small faults.
type prober struct {
	*activeRun
	probe     *checks.Probe
	workspace *preparedWorkspace
	budget    time.Duration
	spent     time.Duration
	// reserve is kept back for running the tests that have caught a mutant, without it.
	reserve time.Duration
	files   []*changedFile
	// hasProductCode is set if the product has changed, whether or not its lines can be measured.
	hasProductCode bool
	result         checks.ProbeResult
}

// executeProbe gives an empty result for each step, and what the probe saw in the last.
// It takes no slot: its commands give way to the other runs.
func (a *activeRun) executeProbe(ctx context.Context) ([]checks.Result, error) {
	p := &prober{activeRun: a, probe: a.run.Probe, budget: time.Duration(a.run.Probe.Seconds * float64(time.Second))}
	if err := p.whenSpare(ctx, func(context.Context) error { return nil }); err != nil {
		return nil, err
	}
	tree, err := a.checkout(ctx, a.run.Commit, checks.Graft{})
	if err != nil {
		return nil, err
	}
	if err := p.readChanges(ctx, tree); err != nil {
		return nil, err
	}
	a.useLocalPaths(tree)
	if err := p.measure(ctx, tree); err != nil {
		return nil, err
	}
	results := make([]checks.Result, len(a.run.Steps))
	results[len(results)-1].Probe = &p.result
	return results, nil
}

// measure does the cheapest part first, so that a small budget still shows something.
func (p *prober) measure(ctx context.Context, tree *checkout) (err error) {
	if err := p.runNewTestsOnBase(ctx); err != nil || len(p.files) == 0 {
		return err
	}
	if p.workspace, err = p.prepare(ctx, tree); err != nil {
		return err
	}
	covered, err := p.cover(ctx)
	if errors.Is(err, errBudget) {
		p.noteBudget("the tests had run with coverage, so the lines and the small faults were left untried")
		err = nil
	}
	if err != nil || covered == nil {
		for _, file := range p.files {
			p.result.Unmeasured = append(p.result.Unmeasured, file.path)
		}
		return err
	}
	p.reportLines(covered)
	return (&mutation{prober: p, covered: covered}).run(ctx)
}

func (p *prober) noteBudget(task string) {
	p.note("The budget of %s (`probes.budget`) ran out before %s.", p.budget, task)
}

func (p *prober) note(format string, values ...any) {
	if note := fmt.Sprintf(format, values...); !slices.Contains(p.result.Notes, note) {
		p.result.Notes = append(p.result.Notes, note)
	}
}

// spend does work that counts against the budget, for at most the time given.
func (p *prober) spend(ctx context.Context, most time.Duration, work func(context.Context) error) error {
	if most <= 0 {
		return errBudget
	}
	return p.whenSpare(ctx, func(spare context.Context) error {
		limited, cancel := context.WithTimeout(spare, most)
		defer cancel()
		start := time.Now()
		err := work(limited)
		if err != nil && spare.Err() != nil {
			return err // it starts again
		}
		p.spent += time.Since(start)
		if err != nil && limited.Err() != nil {
			return errBudget
		}
		return err
	})
}

func (p *prober) reportProbing(what string) {
	if p.Probing != nil {
		p.Probing(what)
	}
}
