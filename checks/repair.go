package checks

import (
	"slices"
	"strings"
)

// aboutHandoff are the findings whose fix may be to change what the handoff says.
var aboutHandoff = []findingCode{
	claimRefuted, invalidHandoff, wrongTarget, statementContradicted, hollowCheck, checkDropped, missingHandoff,
	unverifiedClaim, handoffEdited, authorityEscalation, staleHandoff, openBlocker, unfinished, fileMismatch,
	artifactMissing,
}

// onlyEditsDescription reports whether the author is Copilot, which cannot call the API to post a handoff.
func (d *decision) onlyEditsDescription() bool {
	author := d.facts.Pull.Author
	return author.ID == copilotAccount || strings.EqualFold(author.Login, "Copilot")
}

// fixOf adds where the handoff is changed, for an author that has only one place for it.
func (d *decision) fixOf(f finding) string {
	needsPlace := d.onlyEditsDescription() && slices.Contains(aboutHandoff, f.code)
	if !needsPlace || f.needsPerson || !d.level(f).blocks() {
		return f.fix
	}
	if latest := Latest(d.facts.Thread); latest != nil && latest.Place != 0 {
		return f.fix + " To replace the latest handoff, put a `yaml handoff` block in the pull request's description."
	}
	return f.fix + " The handoff is the pull request's description, so edit that."
}

// forPeople are the findings that an agent cannot clear, or that come from trouble on our side.
// An agent could take a credential out of the history, but that would only hide that it must be revoked.
var forPeople = []findingCode{
	secretExposed, invalidPolicy, untrustedCode, couldNotVerify, needsApproval, policyCapped,
}

// markRepairable needs all the findings, since one that only follows from a person's is no work for the agent.
func (d *decision) markRepairable() {
	var lacksResult, awaitsDecision bool
	for _, f := range filter(d.verdict.Findings, Finding.Blocks) {
		lacksResult = lacksResult || f.Code == couldNotVerify.name
		awaitsDecision = awaitsDecision || (f.Code == openBlocker.name && d.needPerson[f.ID])
	}
	excluded := slices.Clone(forPeople)
	if lacksResult || d.heldForApproval() {
		excluded = append(excluded, unverifiedClaim, missingHandoff)
	}
	if awaitsDecision {
		excluded = append(excluded, unfinished, missingHandoff)
	}
	if d.isHandedOver() {
		excluded = append(excluded, unfinished)
	}
	for i, f := range d.verdict.Findings {
		isExcluded := slices.ContainsFunc(excluded, func(c findingCode) bool { return c.name == f.Code })
		d.verdict.Findings[i].Repairable = f.Blocks() && !isExcluded && !d.needPerson[f.ID]
	}
}

// isHandedOver reports whether the latest handoff leaves the rest of the work to someone else.
func (d *decision) isHandedOver() bool {
	latest := Latest(d.facts.Thread)
	if latest == nil || latest.Handoff == nil {
		return false
	}
	return latest.Handoff.To != "" && !strings.EqualFold(latest.Handoff.To, latest.Handoff.From)
}

// heldForApproval reports whether a check was not run because a maintainer has yet to allow it.
func (d *decision) heldForApproval() bool {
	isHeld := func(c Check) bool { return c.Reason == skippedForApproval }
	return d.verdict.AwaitsPermit || slices.ContainsFunc(d.verdict.Checks, isHeld)
}
