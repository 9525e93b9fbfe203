package app

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
)

// wantedRuns adds a run of no steps where there is no check yet, so that the checkout, the cache and
// the setup are ready when a handoff comes. No verdict waits for it, and the handoff does not cancel it.
func (r *reconciliation) wantedRuns(verdict checks.Verdict) []checks.Run {
	facts, record := r.facts, r.record
	if verdict.Exempt || verdict.Merged || verdict.Group || facts.Pull.Untrusted || facts.BrokenPolicy != nil || facts.Unreadable != "" {
		return verdict.Pending
	}
	if len(verdict.Checks) == 0 {
		record.Warmed = record.Head
	}
	if record.Warmed != record.Head {
		return verdict.Pending
	}
	return append(slices.Clone(verdict.Pending), checks.Run{Commit: record.Head, Sandbox: r.policy.Sandbox})
}
