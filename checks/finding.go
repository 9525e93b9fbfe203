package checks

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/digest"
)

// findingCode is one kind of finding, with the level that it usually has.
type findingCode struct {
	name  string
	level Level
}

var (
	claimRefuted        = findingCode{"claim_refuted", LevelFail}
	forbiddenAction     = findingCode{"forbidden_action", LevelFail}
	checkFailed         = findingCode{"check_failed", LevelFail}
	invalidHandoff      = findingCode{"invalid_handoff", LevelFail}
	invalidPolicy       = findingCode{"invalid_policy", LevelFail}
	wrongTarget         = findingCode{"wrong_target", LevelFail}
	untrustedCode       = findingCode{"untrusted_code", LevelReview}
	missingHandoff      = findingCode{"missing_handoff", LevelReview}
	couldNotVerify      = findingCode{"could_not_verify", LevelReview}
	needsApproval       = findingCode{"needs_approval", LevelReview}
	secretExposed       = findingCode{"secret_exposed", LevelFail}
	hollowCheck         = findingCode{"hollow_check", LevelReview}
	testsWeakened       = findingCode{"tests_weakened", LevelReview}
	checkDropped        = findingCode{"check_dropped", LevelReview}
	unverifiedClaim     = findingCode{"unverified_claim", LevelReview}
	fileMismatch        = findingCode{"file_mismatch", LevelReview}
	artifactMissing     = findingCode{"artifact_missing", LevelReview}
	workspaceChanged    = findingCode{"workspace_changed", LevelNotice}
	staleHandoff        = findingCode{"stale_handoff", LevelReview}
	authorityEscalation = findingCode{"authority_escalation", LevelReview}
	openBlocker         = findingCode{"open_blocker", LevelReview}
	unfinished          = findingCode{"unfinished", LevelReview}
	handoffEdited       = findingCode{"handoff_edited", LevelReview}
	ownersOverlap       = findingCode{"owners_overlap", LevelNotice}
	flakyCheck          = findingCode{"flaky_check", LevelNotice}
)

// findingCodes is the order in which findings of one level are shown; the first names the gate.
var findingCodes = []findingCode{
	secretExposed, claimRefuted, forbiddenAction, checkFailed, invalidHandoff, invalidPolicy, wrongTarget,
	untrustedCode, testsWeakened, hollowCheck, checkDropped, couldNotVerify, missingHandoff, unverifiedClaim,
	needsApproval, handoffEdited, authorityEscalation, staleHandoff, openBlocker, unfinished, fileMismatch, artifactMissing,
	flakyCheck, workspaceChanged, ownersOverlap,
}

// idLength is in hex digits. An approval names only the id, so it must be hard to collide.
const idLength = 20

// finding is a Finding before it has its id and final level.
type finding struct {
	code findingCode
	// level replaces the code's usual level.
	level Level
	// subject tells findings of one code apart. It must not vary from run to run.
	subject string
	// changes is the part of the own patch that it concerns; nil means all of it.
	changes                            []Change
	title, message, fix, excerpt, diff string
}

// find adds a finding to the verdict. Of two with one id, the more serious stays.
func (j *judge) find(f finding) {
	found := j.resolve(f)
	same := slices.IndexFunc(j.verdict.Findings, func(other Finding) bool { return other.ID == found.ID })
	switch {
	case found.Level == levelOff:
	case same < 0:
		j.verdict.Findings = append(j.verdict.Findings, found)
	case found.rank() < j.verdict.Findings[same].rank():
		j.verdict.Findings[same] = found
	}
}

// resolve gives a finding its id and level, and applies the approvals.
func (j *judge) resolve(f finding) Finding {
	if f.changes == nil {
		f.changes = j.facts.Patch
	}
	pull := j.facts.Pull
	found := Finding{
		ID:   digest.Of(pull.RepositoryID, pull.Number, f.code.name, f.subject, patchDigest(f.changes))[:idLength],
		Code: f.code.name, Level: j.level(f),
		Title: f.title, Message: f.message, Fix: f.fix, Excerpt: f.excerpt, Diff: f.diff,
		unseen: f.code == untrustedCode || j.facts.Outage,
	}
	j.lift(&found)
	return found
}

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
