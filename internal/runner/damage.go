package runner

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/seal"
)

// errDamaged means that a run failed with a checkout, a cache or an image that was not whole.
var errDamaged = errors.New("the files that the server keeps for this repository are damaged")

// mendScratch restores what every run needs in the scratch space.
func (r *Runner) mendScratch() error {
	r.mending.Lock()
	defer r.mending.Unlock()
	if err := os.MkdirAll(r.checkouts.dir, 0o755); err != nil {
		return err
	}
	return r.sandbox.Mend()
}

// relyOn notes a kept folder that the run uses. Its listing has just been compared with its seal.
func (a *activeRun) relyOn(folder seal.Seal) { a.seals = append(a.seals, folder) }

// unlessDamaged withholds a failure that damage may have caused: in a file's content, or while the run went on.
func (a *activeRun) unlessDamaged(ctx context.Context, results []checks.Result, err error) ([]checks.Result, error) {
	if ctx.Err() != nil || (err == nil && allPassed(results)) {
		return results, err
	}
	var output strings.Builder
	for _, result := range results {
		if !result.Passed() {
			output.WriteString(result.Output + "\n")
		}
	}
	if err := a.source.Repo.CheckDamage(ctx, output.String()); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(a.seals, func(folder seal.Seal) bool { return !folder.IsIntact() }) {
		return results, err
	}
	// One may have been made from another, so none is used again.
	for _, folder := range a.seals {
		folder.Revoke()
	}
	return nil, errDamaged
}
