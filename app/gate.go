package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
)

// gateName is the check run that a ruleset requires.
const gateName = "handoff"

var (
	approveButton  = github.Button{ID: "approve", Label: "Approve", Description: "Approve the findings that need review"}
	runButton      = github.Button{ID: "run", Label: "Run", Description: "Run this fork's commit and commands"}
	overrideButton = github.Button{ID: "override", Label: "Override", Description: "Admins: let this commit merge anyway"}
	recheckButton  = github.Button{ID: "recheck", Label: "Recheck", Description: "Run everything again"}
)

func passes(gate github.CheckRun) bool {
	return gate.Conclusion == github.Success || gate.Conclusion == github.Neutral
}

// gateOf returns the gate for a verdict, with what its buttons cover: only the findings that it shows.
func (r *reconciliation) gateOf(verdict checks.Verdict) store.Gate {
	gate := store.Gate{CheckRun: github.CheckRun{Name: gateName, Conclusion: conclusionOf(verdict), Title: report.Title(verdict), Summary: report.Summary(verdict), DetailsURL: r.pageURL()}}
	if gate.Conclusion == "" || verdict.Exempt || r.record.Group != nil {
		return gate
	}
	gate.Covers = store.Covers{Number: r.record.Number, Commit: verdict.Commit}
	for _, f := range verdict.Findings {
		if f.Blocks() && strings.Contains(gate.Summary, f.ID) {
			gate.Covers.Blocking = append(gate.Covers.Blocking, f.ID)
			if f.Approvable() {
				gate.Covers.Approvable = append(gate.Covers.Approvable, f.ID)
			}
		}
	}
	switch {
	case verdict.AwaitsPermit:
		gate.Buttons, gate.Covers.Commands = append(gate.Buttons, runButton), checks.NewPermit("", "", r.facts.Thread).Commands
	case len(gate.Covers.Approvable) > 0:
		gate.Buttons = append(gate.Buttons, approveButton)
	}
	if len(gate.Covers.Blocking) > 0 {
		gate.Buttons = append(gate.Buttons, overrideButton)
	}
	gate.Buttons = append(gate.Buttons, recheckButton)
	return gate
}

func conclusionOf(verdict checks.Verdict) string {
	switch {
	case verdict.Outcome == checks.Running:
		return ""
	case verdict.Outcome == checks.Pass:
		return github.Success
	case verdict.ReportOnly:
		return github.Neutral
	case verdict.Outcome == checks.NeedsReview:
		return github.ActionRequired
	}
	return github.Failure
}

func holding() store.Gate {
	return store.Gate{CheckRun: github.CheckRun{Name: gateName, Title: "Checking this pull request", Summary: "Reading the handoffs, the policy and the changes."}}
}

// hold puts the gate in progress until there is a verdict.
func (r *reconciliation) hold(ctx context.Context) error {
	if gate := r.record.Gate; gate != nil && gate.Conclusion == "" {
		return r.setGate(ctx, *gate)
	}
	return r.setGate(ctx, holding())
}

// setGate records this pull request's own gate. A check run belongs to a
// commit, so the head shows the worst gate of the pull requests that share it.
func (r *reconciliation) setGate(ctx context.Context, gate store.Gate) error {
	record := r.record
	unlock, err := r.store.LockCommit(ctx, record.Head)
	if err != nil {
		return err
	}
	defer unlock()
	sharing, err := r.store.PullsAt(ctx, record.Repository, record.Head)
	if err != nil {
		return err
	}
	for i := range sharing {
		if sharing[i].Number == record.Number {
			sharing[i].Gate = &gate
		}
		sharing[i].Gate = cmp.Or(sharing[i].Gate, new(holding()))
	}
	shown := gate
	if len(sharing) > 1 {
		worst := slices.MinFunc(sharing, func(a, b store.Pull) int { return severity(a.Gate) - severity(b.Gate) })
		shown = *worst.Gate
		shown.Summary = fmt.Sprintf("%d open pull requests share this commit, and all get the worst verdict. This is the one on pull request %d.\n\n%s",
			len(sharing), worst.Number, report.Clip(shown.Summary, 200))
	}
	if err := r.write(ctx, record.Head, shown.CheckRun, shown.Covers); err != nil {
		return err
	}
	changed := record.Gate == nil || record.Gate.Conclusion != gate.Conclusion
	r.metrics.timeGate(record, gate)
	record.Gate = &gate
	record.GroupsBehind = record.GroupsBehind || changed && record.Group == nil
	if err := r.store.Save(ctx, record); err != nil || !record.GroupsBehind {
		return err
	}
	if err := r.store.WakeGroups(ctx, record.Key); err != nil {
		return err
	}
	record.GroupsBehind = false
	return r.store.Save(ctx, record)
}

func severity(gate *store.Gate) int {
	return slices.Index([]string{github.Failure, github.ActionRequired, "", github.Neutral, github.Success}, gate.Conclusion)
}
