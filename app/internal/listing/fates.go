package listing

import (
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// What became of a kind of finding that blocked a pull request.
const (
	Fixed      = "fixed"
	Approved   = "approved"
	Overridden = "overridden"
	// Merged and Closed mean that it still stood at that time, and Standing that it does now.
	Merged   = "merged"
	Closed   = "closed"
	Standing = "open"
)

// Fates lists them. Where findings of one kind differ, the later one here counts.
func Fates() []string { return []string{Fixed, Approved, Overridden, Merged, Closed, Standing} }

// fates has each kind of finding that ever blocked, as the last verdict with an outcome left it.
func (h history) fates() map[string]string {
	fates := map[string]string{}
	if len(h.receipts) == 0 {
		return fates
	}
	for _, r := range h.receipts {
		for _, f := range r.Findings {
			if f.Level != checks.LevelNotice {
				fates[f.Code] = Fixed
			}
		}
	}
	last := h.receipts[len(h.receipts)-1]
	// Letting the code run is how untrusted code is approved. The finding then goes away.
	wasPermitted := func(r receipt.Receipt) bool { return r.PermittedBy != "" }
	if fates["untrusted_code"] != "" && slices.ContainsFunc(h.receipts, wasPermitted) {
		fates["untrusted_code"] = Approved
	}
	for _, f := range last.Findings {
		fate := h.fateOf(f, last)
		if f.Level != checks.LevelNotice && slices.Index(Fates(), fate) > slices.Index(Fates(), fates[f.Code]) {
			fates[f.Code] = fate
		}
	}
	return fates
}

func (h history) fateOf(f receipt.Finding, in receipt.Receipt) string {
	overridesIt := func(a checks.Approval) bool {
		return a.By == f.LiftedBy && a.Override != "" && slices.Contains(a.Findings, f.ID)
	}
	switch state := h.pull.PullState(); {
	case slices.ContainsFunc(in.Approvals, overridesIt):
		return Overridden
	case f.LiftedBy != "":
		return Approved
	case state == store.Merged:
		return Merged
	case state == store.Closed:
		return Closed
	}
	return Standing
}
