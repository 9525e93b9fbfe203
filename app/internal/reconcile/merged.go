package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/runner"
)

// A merged pull request is first "finishing": it is judged like an open one, under the same rules of trust, until its
// verdict has an outcome. After that nothing runs, and only what comes later, such as a deployment, is reported.

// mustFinish reports whether the merge is news, and the merged commit may still need a verdict.
func (j *job) mustFinish(live github.Pull) bool {
	pull := j.pull
	wasRead := pull.Policy != nil
	isKnownAsPersons := pull.Exempt && pull.Head() == live.Head && pull.Gate.Concluded()
	switch {
	case !live.Merged || pull.IsFinishing() || isKnownAsPersons:
		return false
	case pull.IsOpen():
		return true
	case wasRead:
		return !pull.Merged
	}
	// A comment on one that was merged long before the App came must start nothing.
	return slices.ContainsFunc(j.notes, func(note store.Note) bool { return note.OpenedOrClosed })
}

func (j *job) startFinishing(ctx context.Context, live github.Pull) error {
	pull := j.pull
	if !pull.IsOpen() {
		pull.StartFinishing(live.Head)
		return nil
	}
	if pull.Head() != live.Head {
		if err := j.cancelWork(ctx); err != nil {
			return err
		}
	}
	return j.checkRuns.LeaveForMerge(ctx, live.Head)
}

// showsAnything reports whether a gate or a page waits to be told that the policy does not apply.
func (j *job) showsAnything() bool {
	return j.pull.Gate != nil || (j.pull.ReportHash != "" && !j.pull.Exempt)
}

// policyReader keeps a pull request that was merged before we read it from being judged by the policy that it brought.
// It returns nil if the default branch will do.
func (j *job) policyReader(live github.Pull) gather.FileReader {
	if !live.Merged || live.BaseBranch != live.DefaultBranch {
		return nil
	}
	return func(ctx context.Context, repository, path string) (*github.File, error) {
		if repository != live.Repo.Name {
			return j.client.DefaultBranchFile(ctx, repository, path)
		}
		return j.client.FileAt(ctx, repository, path, live.Base)
	}
}

// endFinishing follows the publishing of a merged pull request's outcome. After an outage, it is judged again.
func (e *evaluation) endFinishing(ctx context.Context) error {
	if e.evidence.Facts.Outage {
		return nil
	}
	e.pull.Close()
	e.watchEvents(e.live, e.evidence)
	return e.save(ctx)
}

// reportAfterMerge updates the comment, the receipt and the page. The check runs stay as they are.
func (j *job) reportAfterMerge(ctx context.Context, live github.Pull) error {
	if j.pull.Expired {
		return nil // the report that is there was made with the results
	}
	source := j.source(live)
	evidence, err := j.readGitHub(ctx, source)
	if err != nil {
		return err
	}
	if err := source.ReadGit(ctx, evidence); err != nil {
		return err
	}
	e := j.newEvaluation(live, evidence)
	verdict, err := e.evaluate(ctx, runner.NoRuns)
	if err != nil {
		return err
	}
	if _, err := e.storeReceipt(ctx, verdict, e.receiptOf(verdict)); err != nil {
		return err
	}
	if err := e.storeReport(ctx, e.reportOf(verdict, false)); err != nil {
		return err
	}
	return errors.Join(e.publisher().WriteReport(ctx, e.plan(verdict, false).Report), e.save(ctx))
}
