package checkruns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/publish"
)

// SetInProgress puts the gate in progress until there is a verdict.
func (w *Writer) SetInProgress(ctx context.Context) error {
	if gate := w.Pull.Gate; gate != nil && !gate.Concluded() {
		return w.SetGate(ctx, *gate)
	}
	return w.SetGate(ctx, publish.Placeholder())
}

// SetGate records this pull request's own gate, and shows the gate that the head must have.
func (w *Writer) SetGate(ctx context.Context, gate publish.Gate) error {
	if w.Pull.KeepsCheckRuns {
		return nil
	}
	return w.withHead(ctx, func(others []store.Pull) error {
		if w.Pull.IsFinishing() && len(others) > 0 {
			return w.recordGate(ctx, &gate) // the commit's gate belongs to those that can still be merged
		}
		own := *w.Pull
		own.Gate = &gate
		shown, rolesErr := w.sharedGate(ctx, append(others, own))
		if err := w.write(ctx, shown.CheckRun, shown.Scope); err != nil {
			return err
		}
		return errors.Join(rolesErr, w.recordGate(ctx, &gate))
	})
}

// sharedGate returns the worst gate of the pull requests that count for a commit.
// If it cannot tell which ones count, they all do, and it also returns the error.
func (w *Writer) sharedGate(ctx context.Context, pulls []store.Pull) (publish.Gate, error) {
	slices.SortFunc(pulls, func(a, b store.Pull) int { return a.Compare(b.Key) })
	for i := range pulls {
		pulls[i].Gate = cmp.Or(pulls[i].Gate, new(publish.Placeholder()))
	}
	if len(pulls) == 1 {
		return *pulls[0].Gate, nil
	}
	counted, err := w.withoutStrangers(ctx, pulls)
	if err != nil || len(counted) == 0 {
		counted = pulls
	}
	worst := counted[0]
	for _, pull := range counted[1:] {
		if pull.Gate.WorseThan(worst.Gate) {
			worst = pull
		}
	}
	rule := publish.WorstOfAll
	if len(counted) < len(pulls) {
		rule = "those by accounts without write access do not count for it; read their own reports"
	}
	gate := *worst.Gate
	gate.Prepend(fmt.Sprintf("%d open pull requests share this commit, and %s. This is the one on %s.",
		len(pulls), rule, worst.Subject))
	return gate, err
}

// withoutStrangers keeps the pull requests of the authors who are trusted, or whom a maintainer has let run.
// Anyone can open a pull request at any public commit, and that must not decide another's gate.
func (w *Writer) withoutStrangers(ctx context.Context, pulls []store.Pull) ([]store.Pull, error) {
	policy := config.DefaultPolicy()
	if w.Pull.Policy != nil {
		policy = *w.Pull.Policy
	}
	authors := map[int64]bool{}
	for i := range pulls {
		pull := &pulls[i]
		if pull.Subject.IsMergeGroup() {
			authors[pull.Origin.Author.ID] = true
			continue
		}
		if pull.Origin == (gather.Origin{}) { // the first release did not store it
			live, err := w.Client.Pull(ctx, pull.Subject.Number())
			if err != nil {
				return nil, err
			}
			pull.Origin = gather.OriginOf(live)
		}
		trusted, err := w.Access.Trusts(ctx, policy, pull.Origin)
		if err != nil {
			return nil, err
		}
		if trusted || pull.Permitted {
			authors[pull.Origin.Author.ID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(pulls), func(p store.Pull) bool { return !authors[p.Origin.Author.ID] }), nil
}

func (w *Writer) recordGate(ctx context.Context, gate *publish.Gate) error {
	pull := w.Pull
	wasInProgress := pull.Gate != nil && !pull.Gate.Concluded() && !pull.Gate.WaitsForWork()
	switch {
	case !wasInProgress && !gate.Concluded():
		pull.StartedAt = pull.Schedule.RequestedAt.UnixMilli()
	case wasInProgress && gate.Concluded():
		w.Metrics.TimeToVerdict.Observe(time.Since(time.UnixMilli(pull.StartedAt)).Seconds())
	}
	changed := pull.Gate == nil || pull.Gate.Conclusion != gate.Conclusion
	if changed && !pull.Subject.IsMergeGroup() {
		pull.GroupsOutdated = true
	}
	pull.Gate = gate
	if err := w.DB.Pulls.Save(ctx, pull); err != nil || !pull.GroupsOutdated {
		return err
	}
	if err := w.Queue.ReconcileMergeGroups(ctx, pull.Key); err != nil {
		return err
	}
	pull.GroupsOutdated = false
	return w.DB.Pulls.Save(ctx, pull)
}
