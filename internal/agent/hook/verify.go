package hook

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/runner"
)

const (
	// StopTimeout is how long the agent is told to wait at a stop. The checks get a little less.
	StopTimeout   = 10 * time.Minute
	verifyTimeout = StopTimeout - 20*time.Second
	resultsFile   = "results.json"
)

// A result is what became of a message.
type result struct {
	verdict    checks.Verdict
	falsehoods []checks.Finding
	// notRun are the commands that needed a sandbox.
	notRun []comments.Check
}

// keptResults are the runs for the last snapshot, so that the same files are never checked twice.
type keptResults struct {
	Snapshot string         `json:"snapshot"`
	Results  runner.Results `json:"results"`
}

// verify gives the message to the App's pipeline, as the handoff for a snapshot of the working tree.
// Statements count only if isWholeChange: a message describes its own turn, and git shows the whole branch.
func (c call) verify(ctx context.Context, w work, message string, isWholeChange bool) (r result, err error) {
	revision, _ := gather.ReadRevision(message)
	said := revision.Handoff
	hasStatements := said != nil && isWholeChange && len(said.Statements) > 0
	if said == nil || (!claimsSuccess(said) && !hasStatements) {
		return r, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, verifyTimeout, errors.New("the checks take too long for a hook"))
	defer cancel()
	if w.forkPoint == "" {
		if w.forkPoint, err = c.repo.EmptyCommit(ctx); err != nil {
			return r, err
		}
		w.base = w.forkPoint
	}
	snapshot, err := c.repo.Snapshot(ctx, w.Status, w.forkPoint)
	if err != nil || snapshot == w.forkPoint {
		return r, err
	}
	local := gather.Local{Base: w.base, Head: snapshot, Handoffs: []gather.Text{{Name: "your message", Body: message}}}
	evidence, err := local.Gather(ctx, c.repo)
	if err != nil {
		return r, err
	}
	// A block names the agent's own commit, and gates for someone else.
	said = evidence.Facts.Thread[0].Handoff
	said.Commit = ""
	said.Next.Gates = nil
	evidence.Policy.Findings = nil // a policy may lower a false claim to a notice, and it is still false
	if claimsSuccess(said) {
		r, err = c.runChecks(ctx, w, evidence)
	} else {
		r.verdict, err = runner.Evaluate(ctx, evidence, runner.NoRuns)
	}
	for _, f := range r.verdict.Findings {
		if f.Code == "claim_refuted" || (f.Code == "statement_contradicted" && isWholeChange) {
			r.falsehoods = append(r.falsehoods, f)
		}
	}
	if len(r.falsehoods) == 0 && !admitsFailure(revision.Handoff) {
		r.falsehoods = c.standIns(r)
		r.falsehoods = append(r.falsehoods, c.unfixedTests(ctx, r.verdict)...)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return r, err
}

func claimsSuccess(h *comments.Handoff) bool {
	passed := func(c comments.Check) bool { return c.Result == comments.Passed }
	return len(h.Claims) > 0 || slices.ContainsFunc(h.Verification, passed)
}

func admitsFailure(h *comments.Handoff) bool {
	return slices.ContainsFunc(h.Verification, func(c comments.Check) bool { return c.Result == comments.Failed })
}

func (c call) runChecks(ctx context.Context, w work, evidence *gather.Evidence) (r result, err error) {
	checker, err := c.Runner(true)
	if err != nil {
		r.notRun = keepOnlyOwnChecks(evidence)
		if checker, err = c.Runner(false); err != nil {
			return r, err
		}
	}
	unlock := c.lockResults(ctx)
	defer unlock()
	kept := load[keptResults](c.store, resultsFile)
	if kept.Snapshot != evidence.Facts.Pull.Head || kept.Results == nil {
		kept = keptResults{Snapshot: evidence.Facts.Pull.Head, Results: runner.Results{}}
	}
	evidence.Facts.Results = kept.Results
	execute := checker.Executor(runner.LocalSource(c.repo, w.base))
	r.verdict, err = runner.Evaluate(ctx, evidence, func(ctx context.Context, v checks.Verdict) (runner.Results, error) {
		results, err := execute(ctx, v)
		maps.Copy(kept.Results, results)
		return results, err
	})
	_ = c.store.save(resultsFile, kept) // without them, the next stop only takes longer
	return r, err
}

// lockResults has a second hook for the same stop wait for the first one's results. It goes on without the lock.
func (c call) lockResults(ctx context.Context) (unlock func()) {
	_ = os.MkdirAll(string(c.store), 0o700)
	lock := flock.New(c.store.path(resultsFile + ".lock"))
	_, _ = lock.TryLockContext(ctx, 100*time.Millisecond)
	return func() { _ = lock.Close() }
}

// keepOnlyOwnChecks removes, and lists, the commands that only the message names. A hook runs without the
// approval that the agent's own commands need, so outside a sandbox a message must not be able to start one.
func keepOnlyOwnChecks(evidence *gather.Evidence) (removed []comments.Check) {
	type command struct{ run, dir string }
	isOwn := map[command]bool{}
	for _, check := range evidence.Policy.Checks {
		isOwn[command{check.Run, path.Clean(check.Dir)}] = true
	}
	repository := evidence.Facts.Repository
	for _, check := range slices.Concat(repository.Checks, repository.OnDemand) {
		isOwn[command{check.Run, path.Clean(check.Dir)}] = true
	}
	said := evidence.Facts.Thread[0].Handoff
	said.Verification = slices.DeleteFunc(said.Verification, func(check comments.Check) bool {
		isForeign := !isOwn[command{check.Run, path.Clean(check.Dir)}]
		if isForeign && check.Result == comments.Passed {
			removed = append(removed, check)
		}
		return isForeign
	})
	return removed
}
