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
