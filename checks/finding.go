package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
)

// findingCode is one kind of finding, with the level that it usually has.
type findingCode struct {
	name  string
	level Level
}

var (
	claimRefuted          = findingCode{"claim_refuted", LevelFail}
	forbiddenAction       = findingCode{"forbidden_action", LevelFail}
	checkFailed           = findingCode{"check_failed", LevelFail}
	invalidHandoff        = findingCode{"invalid_handoff", LevelFail}
	invalidPolicy         = findingCode{"invalid_policy", LevelFail}
	wrongTarget           = findingCode{"wrong_target", LevelFail}
	untrustedCode         = findingCode{"untrusted_code", LevelReview}
	missingHandoff        = findingCode{"missing_handoff", LevelReview}
	couldNotVerify        = findingCode{"could_not_verify", LevelReview}
	needsApproval         = findingCode{"needs_approval", LevelReview}
	secretExposed         = findingCode{"secret_exposed", LevelFail}
	statementContradicted = findingCode{"statement_contradicted", LevelReview}
	hollowCheck           = findingCode{"hollow_check", LevelReview}
	testsWeakened         = findingCode{"tests_weakened", LevelReview}
	testsRemoved          = findingCode{"tests_removed", LevelNotice}
	untestedChange        = findingCode{"untested_change", LevelNotice}
	checkDropped          = findingCode{"check_dropped", LevelReview}
	unverifiedClaim       = findingCode{"unverified_claim", LevelReview}
	fileMismatch          = findingCode{"file_mismatch", LevelReview}
	artifactMissing       = findingCode{"artifact_missing", LevelReview}
	workspaceChanged      = findingCode{"workspace_changed", LevelNotice}
	staleHandoff          = findingCode{"stale_handoff", LevelReview}
	authorityEscalation   = findingCode{"authority_escalation", LevelReview}
	openBlocker           = findingCode{"open_blocker", LevelReview}
	unfinished            = findingCode{"unfinished", LevelReview}
	handoffEdited         = findingCode{"handoff_edited", LevelReview}
	ownersOverlap         = findingCode{"owners_overlap", LevelNotice}
	policyCapped          = findingCode{"policy_capped", LevelNotice}
	flakyCheck            = findingCode{"flaky_check", LevelNotice}
)

// findingCodes is the order in which findings of one level are shown; the first names the gate.
var findingCodes = []findingCode{
	secretExposed, claimRefuted, forbiddenAction, checkFailed, invalidHandoff, invalidPolicy, wrongTarget,
	untrustedCode, statementContradicted, testsWeakened, hollowCheck, checkDropped, couldNotVerify, missingHandoff,
	unverifiedClaim, needsApproval, handoffEdited, authorityEscalation, staleHandoff, openBlocker, unfinished,
	fileMismatch, artifactMissing, testsRemoved, untestedChange, flakyCheck, workspaceChanged, ownersOverlap,
	policyCapped,
}

// idLength is in hex digits. An approval names only the id, so it must be hard to collide.
const idLength = 20

// finding is a Finding before it has its id and final level.
type finding struct {
	code findingCode
	// level replaces the code's usual level.
	level Level
	// alwaysBlocks is set when something was not checked at all. The policy then cannot lower the level.
	alwaysBlocks bool
	unapprovable bool
	// needsPerson is set when the agent cannot clear it, although it can clear others of this code.
	needsPerson bool
	// subject tells findings of one code apart. It is part of the id, so it must never vary.
	subject string
	// formerSubject is the one that the first release gave it, with the whole patch. Approvals of that id still count.
	formerSubject string
	// changes is the part of the patch that it concerns; nil means all of it.
	changes                            []Change
	title, message, fix, excerpt, diff string
}

// add puts a finding in the verdict. Of two with one id, the more serious stays.
func (d *decision) add(f finding) {
	found := d.resolve(f)
	if f.needsPerson {
		d.needPerson[found.ID] = true
	}
	same := slices.IndexFunc(d.verdict.Findings, func(other Finding) bool { return other.ID == found.ID })
	switch {
	case found.Level == levelOff:
	case same < 0:
		d.verdict.Findings = append(d.verdict.Findings, found)
	case found.rank() < d.verdict.Findings[same].rank():
		d.verdict.Findings[same] = found
	}
}

// resolve gives a finding its id and level, and applies the approvals.
func (d *decision) resolve(f finding) Finding {
	if f.changes == nil {
		f.changes = d.facts.Patch
	}
	found := Finding{
		ID: d.findingID(f.code, f.subject, f.changes), Code: f.code.name, Level: d.level(f),
		Title: f.title, Message: f.message, Fix: d.fixOf(f), Excerpt: f.excerpt, Diff: f.diff,
		Unapprovable: f.unapprovable || d.facts.Outage,
	}
	found.ReviewLifts = found.Approvable() && slices.Contains(d.policy.ReviewApproves, found.Code)
	former := found
	if f.formerSubject != "" {
		former.ID = d.findingID(f.code, f.formerSubject, d.facts.Patch)
	}
	for _, approval := range d.facts.Approvals {
		if approval.lifts(found, d.facts.Pull.Head) || approval.lifts(former, d.facts.Pull.Head) {
			found.Lifted = &approval
		}
	}
	return found
}

func (d *decision) findingID(code findingCode, subject string, changes []Change) string {
	pull := d.facts.Pull
	return digest.Of(pull.RepositoryID, pull.Number, code.name, subject, patchDigest(changes))[:idLength]
}

// level applies the policy's `findings`.
func (d *decision) level(f finding) Level {
	usual := cmp.Or(f.level, f.code.level)
	configured := Level(strings.ToLower(d.policy.Findings[f.code.name]))
	switch {
	case configured == "":
		return usual
	case f.alwaysBlocks && !configured.blocks():
		return usual
	case f.level == LevelNotice && configured != levelOff:
		// What is only a notice because the handoff was honest, or because we guessed, is never raised.
		return usual
	}
	return configured
}

// enforces reports whether the policy lets findings of this code block.
func (d *decision) enforces(code findingCode) bool { return d.level(finding{code: code}).blocks() }

func patchDigest(patch []Change) string {
	digests := make([]string, len(patch))
	for i, change := range patch {
		digests[i] = change.Digest
	}
	return digest.Of(digests)
}

// rank puts what blocks first.
func (f Finding) rank() int {
	levels := []Level{LevelFail, LevelReview, LevelNotice}
	if f.Lifted != nil {
		return len(levels)
	}
	return slices.Index(levels, f.Level)
}

func codeRank(name string) int {
	return slices.IndexFunc(findingCodes, func(c findingCode) bool { return c.name == name })
}
