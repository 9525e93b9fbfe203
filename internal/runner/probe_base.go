package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/handoff-gate/handoff/checks"
)

// maxBaseRuns bounds the runs of one step that follow a test which has ended the process.
const maxBaseRuns = 4

// runNewTestsOnBase may take half of the budget, since a test can wait for ever for what the change adds.
func (p *prober) runNewTestsOnBase(ctx context.Context) error {
	if len(p.probe.NewTests) == 0 || !p.hasProductCode {
		return nil
	}
	onBase := &activeRun{Runner: p.Runner, source: p.source, spec: p.spec, run: checks.Run{
		Commit: p.probe.Base, Graft: p.probe.Graft, Steps: p.run.Steps, Sandbox: p.run.Sandbox, Refs: p.run.Refs,
		KeepGoing: true,
	}}
	onBase.source.Live = nil
	onBase.source.Ended = nil
	defer onBase.cleanUp()
	tree, err := onBase.checkout(ctx, p.probe.Base, p.probe.Graft)
	if err != nil {
		return err
	}
	workspace, err := onBase.prepare(ctx, tree)
	if err != nil {
		return err
	}
	p.reportProbing("running the new tests without the change")
	var results checks.BaseRun
	for i := range p.run.Steps {
		err := p.runStepOnBase(ctx, onBase, workspace, i, &results)
		if errors.Is(err, errBudget) {
			p.note("The new tests did not end on the base's code within half of the budget (`probes.budget`).")
			return nil
		}
		if err != nil {
			return err
		}
	}
	p.result.OnBase = &results
	return nil
}

// runStepOnBase goes on with the other tests after one that has ended the process, as a panic does.
func (p *prober) runStepOnBase(
	ctx context.Context, onBase *activeRun, workspace *preparedWorkspace, step int, results *checks.BaseRun,
) error {
	onBase.run.Only = p.probe.NewTests
	for range maxBaseRuns {
		var ran probeOutcome
		err := p.spend(ctx, p.budget/2-p.spent, func(ctx context.Context) (err error) {
			ran.Result, err = onBase.runStep(ctx, workspace, step)
			return err
		})
		if err != nil {
			return err
		}
		results.Add(ran.Result)
		wanted := onBase.run.Only
		failed := ran.failuresAmong(wanted)
		ended := slices.Concat(failed, ran.among(wanted, checks.TestPassed), ran.among(wanted, checks.TestSkipped))
		onBase.run.Only = slices.DeleteFunc(slices.Clone(wanted), func(test checks.TestCase) bool {
			return slices.Contains(ended, test)
		})
		if len(failed) == 0 || len(onBase.run.Only) == 0 || ran.didNotLoad() {
			break
		}
	}
	return nil
}
