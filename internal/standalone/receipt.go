package standalone

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/words"
)

// remembered returns what blocks in the App because of a handoff that has been edited or deleted.
func (e *evaluation) remembered() (findings []checks.Finding) {
	signed := e.request.Receipt
	hasChanged := func(link receipt.Link) bool { return link.Edited || link.Deleted }
	if signed == nil || e.PolicyFile != "" || !slices.ContainsFunc(signed.Chain, hasChanged) {
		return nil
	}
	codes := []string{"forbidden_action", "needs_approval"}
	if len(e.request.Drafts) == 0 {
		codes = append(codes, "open_blocker", "handoff_edited") // a new handoff can clear these
	}
	for _, f := range signed.Findings {
		if slices.Contains(codes, f.Code) && blocks(f) {
			findings = append(findings, checks.Finding{
				ID: f.ID, Code: f.Code, Level: f.Level, Title: f.Message, Message: f.Message, Fix: f.Fix,
			})
		}
	}
	return findings
}

func blocks(f receipt.Finding) bool { return f.Level != checks.LevelNotice && f.LiftedBy == "" }

// compareWithApp names anything else that blocks in the App and not here.
func (e *evaluation) compareWithApp(verdict checks.Verdict) {
	if e.request.Receipt == nil || len(e.request.Drafts) > 0 {
		return
	}
	for _, f := range e.request.Receipt.Findings {
		isHere := func(own checks.Finding) bool { return own.Code == f.Code }
		if blocks(f) && !slices.ContainsFunc(verdict.Findings, isHere) {
			e.notef("The App's own check is blocked by %s, which is not found here: %s", words.Code(f.Code), f.Message)
		}
	}
}
