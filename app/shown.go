package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/github"
)

// write makes the newest check run of that name show run, unless it already does.
// A completed run cannot be reopened, so it is succeeded by a new one.
func (r *reconciliation) write(ctx context.Context, commit string, run github.CheckRun, covers store.Covers) error {
	shown, err := r.shown(ctx, commit)
	if err != nil {
		return err
	}
	run.DetailsURL = cmp.Or(run.DetailsURL, r.pageURL())
	last, next := shown[run.Name], store.CheckRun{Name: run.Name, Conclusion: run.Conclusion, Digest: digest.Of(run, covers)}
	if last.Digest == next.Digest {
		return nil
	}
	// Noted first, since GitHub's answer may be lost, or we may be killed before it comes.
	last.Name, last.Attempt = run.Name, &store.Attempt{Conclusion: run.Conclusion, Title: run.Title, Digest: next.Digest, Covers: covers}
	if err := r.store.SaveCheckRun(ctx, r.record.Repository, commit, last, store.Covers{}); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if next.ID = last.ID; last.ID != 0 && last.Conclusion == "" {
		err = r.client.UpdateCheckRun(ctx, last.ID, run)
	} else {
		next.ID, err = r.client.CreateCheckRun(ctx, commit, run)
	}
	if err != nil {
		return err
	}
	return r.store.SaveCheckRun(ctx, r.record.Repository, commit, next, covers)
}

// shown returns our check runs on a commit. It asks GitHub about those whose last write had no answer.
func (r *reconciliation) shown(ctx context.Context, commit string) (map[string]store.CheckRun, error) {
	runs, err := r.store.CheckRuns(ctx, r.record.Repository, commit)
	if err != nil {
		return nil, err
	}
	for name, run := range runs {
		if run.Attempt == nil {
			continue
		}
		posted, err := r.client.RunsNamed(ctx, commit, name)
		if err != nil {
			return nil, err
		}
		var newest github.PostedRun
		if i := slices.IndexFunc(posted, func(p github.PostedRun) bool { return p.AppID == r.github.ID }); i >= 0 {
			newest = posted[i]
		}
		var covers store.Covers
		runs[name], covers = settleAttempt(run, newest)
		if err := r.store.SaveCheckRun(ctx, r.record.Repository, commit, runs[name], covers); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// settleAttempt works out from the newest run on GitHub whether a write was made. Where in doubt, it forgets what the run shows.
func settleAttempt(known store.CheckRun, newest github.PostedRun) (store.CheckRun, store.Covers) {
	attempt, now := known.Attempt, store.CheckRun{Name: known.Name, ID: newest.ID, Conclusion: newest.Conclusion}
	moved := newest.ID != known.ID || newest.Conclusion != known.Conclusion
	switch {
	case moved && newest.ID != 0 && newest.Conclusion == attempt.Conclusion && newest.Title == attempt.Title:
		now.Digest = attempt.Digest
		return now, attempt.Covers
	case !moved && known.Conclusion != "":
		now.Digest = known.Digest
	}
	return now, store.Covers{}
}

// mayShowPass reports whether the gate on the head could be letting this pull request through.
func (r *reconciliation) mayShowPass(ctx context.Context) bool {
	if gate := r.record.Gate; gate != nil && passes(gate.CheckRun) {
		return true
	}
	runs, err := r.store.CheckRuns(ctx, r.record.Repository, r.record.Head)
	gate := runs[gateName]
	return err != nil || passes(github.CheckRun{Conclusion: gate.Conclusion}) || gate.Attempt != nil && passes(github.CheckRun{Conclusion: gate.Attempt.Conclusion})
}
