package runner

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
)

// A baseline holds the results of a run on a base commit, which any pull request may reuse.
type baseline struct {
	Steps   []checks.Step   `json:"steps"`
	Results []checks.Result `json:"results"`
}

// buildID changes when the program is built or installed again.
func buildID() string {
	if program, err := os.Executable(); err == nil {
		if info, err := os.Stat(program); err == nil {
			return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
		}
	}
	return time.Now().String() // so that it shares results with no other process
}

func (a *activeRun) isKeptBaseline() bool {
	return a.hasCaches() && a.run.IsBaseline() && a.run.Attempt == 0 && len(a.run.Steps) > 0
}

// baseline returns the kept results, or else makes the run and keeps them. A run can do without the store.
func (a *activeRun) baseline(ctx context.Context) ([]checks.Result, error) {
	steps := a.run.Steps
	keys := a.baselineKeys()
	dir, storeErr := a.holdFolder(ctx, "baselines")
	store := baselineStore{dir}
	if storeErr == nil {
		key := keys[len(keys)-1]
		if unlock, err := store.lock(ctx, key); err == nil {
			defer unlock()
		}
		if a.source.Fresh {
			store.remove(keys)
		} else if results, found := store.read(key).serve(steps); found {
			return results, nil
		}
	}
	tree, results, err := a.checkOutAndExecute(ctx)
	if len(results) == 0 {
		return nil, err
	}
	isWhole := tree.missingSubmodules == nil && tree.missingLFS == nil
	if storeErr == nil && isWhole && ctx.Err() == nil {
		lasting := a.lastingResults(results)
		store.write(a.sharedKeys(ctx, tree, keys[:len(lasting)]), baseline{Steps: steps, Results: lasting})
	}
	return results, err
}

// baselineKeys has a key for each prefix of the steps, the shortest first.
func (a *activeRun) baselineKeys() (keys []string) {
	key := digest.Of(a.build, a.environmentKey(), a.run.Commit, a.run.Refs.BaseBranch, a.run.Sandbox)
	for _, step := range a.run.Steps {
		step.Expect = ""
		step.CountTests = false
		key = digest.Of(key, step)
		keys = append(keys, key)
	}
	return keys
}

// lastingResults stops at the first result that another try might not repeat, since later steps may rest on it.
func (a *activeRun) lastingResults(results []checks.Result) []checks.Result {
	isOnline := len(a.run.Sandbox.Network) > 0
	for i, result := range results {
		mayBeOutage := isOnline && !result.Passed()
		if result.Cause() != (checks.Cause{}) || result.Unmet != "" || mayBeOutage {
			return results[:i]
		}
	}
	return results
}

// sharedKeys leaves out the prefixes that would have had another setup on their own. Setup comes before
// the first step, so a later step of a handoff could otherwise choose code that changes an earlier one's result.
func (a *activeRun) sharedKeys(ctx context.Context, tree *checkout, keys []string) (shared []string) {
	steps := a.run.Steps
	if a.trustedSteps || len(steps) == 1 {
		return keys
	}
	plan := a.planSetup(ctx, tree, steps)
	for i, key := range keys {
		if i == len(steps)-1 || reflect.DeepEqual(plan, a.planSetup(ctx, tree, steps[:i+1])) {
			shared = append(shared, key)
		}
	}
	return shared
}

// serve gives the results for steps that have the key of one of the baseline's prefixes.
func (b baseline) serve(steps []checks.Step) (results []checks.Result, found bool) {
	if len(b.Results) < len(steps) || len(b.Steps) < len(steps) {
		return nil, false
	}
	results = slices.Clone(b.Results[:len(steps)])
	for i, step := range steps {
		if step.CountTests != b.Steps[i].CountTests && !servesAnyCounting(results[i]) {
			return nil, false
		}
		if step.Expect != b.Steps[i].Expect {
			// A verdict that needs it then searches the output.
			results[i].Searched = false
			results[i].Missing = ""
		}
	}
	return results, true
}

// servesAnyCounting reports whether a result has counts, and need not be compared by
// its output, which a runner may word differently when it is asked to count.
func servesAnyCounting(result checks.Result) bool {
	hasCounts := result.Tests != nil && len(result.Tests.Totals) > 0
	return hasCounts && (result.Passed() || len(result.Cases) > 0)
}
