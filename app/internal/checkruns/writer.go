// Package checkruns writes one pull request's check runs. A check run belongs to a commit, which
// several pull requests may share, and GitHub's answer to a write may be lost. This package deals with both.
package checkruns

import (
	"cmp"
	"context"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/metrics"
	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
)

// A Writer serves one reconcile. It updates and saves the pull request's record as it writes.
type Writer struct {
	DB      *store.DB
	Queue   *queue.Queue
	Metrics *metrics.Metrics
	AppID   int64
	Client  *github.Client
	Access  *gather.Access
	Pull    *store.Pull
	// PageURL is that of the latest verdict. It is empty if the server has no public address.
	PageURL string
}

// DetailsURL leads to the verdict on the head, also when the pull request has moved on.
func (w *Writer) DetailsURL() string {
	if w.PageURL == "" || w.Pull.Subject.IsMergeGroup() {
		return w.PageURL
	}
	return w.PageURL + "?commit=" + w.Pull.Head()
}

// write makes the newest check run of that name show run, unless it does already.
// A completed check run cannot be reopened, so a new one follows it.
func (w *Writer) write(ctx context.Context, run github.CheckRun, scope command.Scope) error {
	existing, err := w.existing(ctx)
	if err != nil {
		return err
	}
	run.DetailsURL = cmp.Or(run.DetailsURL, w.DetailsURL())
	last := existing[run.Name]
	next := store.CheckRun{Name: run.Name, ID: last.ID, Conclusion: run.Conclusion, Hash: digest.Of(run, scope)}
	if last.Hash == next.Hash {
		return nil
	}
	if leftOut, err := w.pace(ctx, last, run); leftOut || err != nil {
		return err
	}
	// The attempt is saved first: GitHub's answer may be lost, or this process may be killed before it comes.
	last.Name = run.Name
	last.Attempt = &store.Attempt{Conclusion: run.Conclusion, Title: run.Title, Hash: next.Hash, Scope: scope}
	if err := w.save(ctx, last, command.Scope{}); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if isInProgress(last) {
		err = w.Client.UpdateCheckRun(ctx, last.ID, run)
	} else {
		next.ID, err = w.Client.CreateCheckRun(ctx, w.Pull.Head(), run)
	}
	if err != nil {
		return err
	}
	return w.save(ctx, next, scope)
}

func isInProgress(run store.CheckRun) bool { return run.ID != 0 && run.Conclusion == github.InProgress }

func (w *Writer) save(ctx context.Context, run store.CheckRun, scope command.Scope) error {
	return w.DB.CheckRuns.Save(ctx, w.Pull.Repository, w.Pull.Head(), run, scope)
}

// existing returns our check runs on the head. It asks GitHub about those whose last write had no answer.
func (w *Writer) existing(ctx context.Context) (map[string]store.CheckRun, error) {
	runs, err := w.DB.CheckRuns.On(ctx, w.Pull.Repository, w.Pull.Head())
	if err != nil {
		return nil, err
	}
	for name, run := range runs {
		if run.Attempt == nil {
			continue
		}
		posted, err := w.Client.RunsNamed(ctx, w.Pull.Head(), name)
		if err != nil {
			return nil, err
		}
		var newest github.PostedRun
		if i := slices.IndexFunc(posted, func(p github.PostedRun) bool { return p.AppID == w.AppID }); i >= 0 {
			newest = posted[i]
		}
		resolved, scope := resolveAttempt(run, newest)
		if err := w.save(ctx, resolved, scope); err != nil {
			return nil, err
		}
		runs[name] = resolved
	}
	return runs, nil
}

// resolveAttempt works out from the newest check run on GitHub whether a write was made.
// If that is not clear, it forgets what the check run shows, so that it is written again.
func resolveAttempt(known store.CheckRun, newest github.PostedRun) (store.CheckRun, command.Scope) {
	attempt := known.Attempt
	resolved := store.CheckRun{Name: known.Name, ID: newest.ID, Conclusion: newest.Conclusion}
	changed := newest.ID != known.ID || newest.Conclusion != known.Conclusion
	showsAttempt := newest.ID != 0 && newest.Conclusion == attempt.Conclusion && newest.Title == attempt.Title
	if changed && showsAttempt {
		resolved.Hash = attempt.Hash
		return resolved, attempt.Scope
	}
	if !changed && known.Conclusion != github.InProgress {
		resolved.Hash = known.Hash
	}
	return resolved, command.Scope{}
}

// MayShowPass reports whether the gate on the head could be letting this pull request through.
func (w *Writer) MayShowPass(ctx context.Context) bool {
	if w.Pull.Gate.Passes() {
		return true
	}
	runs, err := w.DB.CheckRuns.On(ctx, w.Pull.Repository, w.Pull.Head())
	gate := runs[publish.GateName]
	attemptedPass := gate.Attempt != nil && github.AllowsMerge(gate.Attempt.Conclusion)
	return err != nil || attemptedPass || github.AllowsMerge(gate.Conclusion)
}

// withHead runs work under the head's lock. It passes the other open pull requests at that commit.
func (w *Writer) withHead(ctx context.Context, work func(others []store.Pull) error) error {
	unlock, err := w.DB.LockCommit(ctx, w.Pull.Head())
	if err != nil {
		return err
	}
	defer unlock()
	pulls, err := w.DB.Pulls.At(ctx, w.Pull.Repository, w.Pull.Head())
	if err != nil {
		return err
	}
	return work(slices.DeleteFunc(pulls, func(p store.Pull) bool { return p.Key == w.Pull.Key }))
}
