package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/secret"
)

// shownInFull is how many of the latest handoffs a page shows with their words, and maxChanged how many paths between two.
const shownInFull, maxChanged = 20, 500

// pageURL is where this pull request's Details links lead.
func (r *reconciliation) pageURL() string {
	return r.link(fmt.Sprintf("/r/%s/pull/%d", r.record.Repo, r.record.Number))
}

// saveReport stores a verdict for the pull request's page, unless it has it already.
func (r *reconciliation) saveReport(ctx context.Context, verdict checks.Verdict, unenforced bool) error {
	report := store.Report{Title: secret.Redact(r.live.Title), Author: r.live.Description.Author.Login, URL: r.live.Description.URL, Unenforced: unenforced}
	if verdict.Outcome != checks.Running {
		report.Receipt = r.record.Receipt
	}
	for _, f := range verdict.Findings {
		if f.Approvable() {
			report.Approvable = append(report.Approvable, f.ID)
		}
	}
	// The page needs only the number of runs.
	verdict.Pending, verdict.Suites, verdict.Chain = make([]checks.Run, len(verdict.Pending)), nil, slices.Clone(verdict.Chain)
	for i := range verdict.Chain {
		link := &verdict.Chain[i]
		link.Changed = link.Changed[:min(len(link.Changed), maxChanged)]
		if i < len(verdict.Chain)-shownInFull {
			link.Said, link.Changed = nil, nil
		}
	}
	report.Verdict = verdict
	version := digest.Of(report)
	if version == r.record.Reported {
		return nil
	}
	report.UpdatedAt = time.Now().UTC()
	if err := r.store.SaveReport(ctx, r.record.Key, report); err != nil {
		return err
	}
	r.record.Reported = version
	return r.store.Save(ctx, r.record)
}
