package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/statement"
)

// A parsedClaim is one of the latest handoff's claims, taken apart.
type parsedClaim struct {
	comments.Claim
	parts []claim.Part
	// isNote is set for what is said beside a command.
	isNote bool
}

// maxParsedClaims bounds the work on a long text. Any more stay unverified.
const maxParsedClaims = 200

func parseClaims(current *Revision) (claims []parsedClaim) {
	if current == nil || current.Handoff == nil {
		return nil
	}
	for i, c := range current.Handoff.Claims {
		parsed := parsedClaim{Claim: c, parts: []claim.Part{{Text: c.Claim, Topic: claim.Behaviour}}}
		if c.Kind == comments.KindVerified && i < maxParsedClaims {
			parsed.parts = claim.Parse(c.Claim)
		}
		claims = append(claims, parsed)
	}
	for _, check := range current.Handoff.Verification {
		if parts := claim.BeyondCommand(check.Note); len(parts) > 0 && check.Result == comments.Passed {
			claims = append(claims, parsedClaim{comments.Claim{Claim: check.Note, Kind: comments.KindVerified}, parts, true})
		}
	}
	return claims
}

// ClaimParts lists all that the latest handoff claims, so that the facts for it can be gathered.
func ClaimParts(thread []Revision) (parts []claim.Part) {
	for _, c := range parseClaims(Latest(thread)) {
		parts = append(parts, c.parts...)
	}
	return parts
}

// claimed lists the parts of all the claims that have one of the topics.
func (d *decision) claimed(topics ...claim.Topic) (parts []claim.Part) {
	for _, c := range d.claims {
		parts = append(parts, filter(c.parts, func(p claim.Part) bool { return slices.Contains(topics, p.Topic) })...)
	}
	return parts
}

// An answer is what the evidence says about one part of a claim.
type answer struct {
	status ClaimStatus
	// found is a clause that says what was seen, or what is missing.
	found string
	by    []string
	// isMinor is set if all that is missing lies outside the change, or beyond what Handoff can do.
	isMinor bool
	// refuter is the check that shows the opposite, if one does.
	refuter *checkState
}

func verified(found string, by ...string) answer {
	return answer{status: ClaimVerified, found: found, by: by}
}
func refuted(found string) answer    { return answer{status: ClaimRefuted, found: found} }
func unverified(found string) answer { return answer{status: ClaimUnverified, found: found} }
func minor(found string) answer      { return answer{status: ClaimUnverified, found: found, isMinor: true} }

// severity orders answers from the best to the worst.
func (a answer) severity() int {
	if a.isMinor {
		return 2
	}
	return map[ClaimStatus]int{ClaimNotChecked: 0, ClaimVerified: 1, ClaimUnverified: 3, ClaimRefuted: 4}[a.status]
}

// worst merges answers. The whole is verified only if every one is.
func worst(answers ...answer) answer {
	merged := slices.MaxFunc(answers, func(a, b answer) int { return cmp.Compare(a.severity(), b.severity()) })
	if merged.status != ClaimVerified {
		return merged
	}
	var found []string
	merged.by = nil
	for _, a := range filter(answers, func(a answer) bool { return a.status == ClaimVerified }) {
		found = appendNew(found, strings.Split(a.found, "; ")...)
		merged.by = appendNew(merged.by, a.by...)
	}
	merged.found = strings.Join(found, "; ")
	return merged
}

// A claimJudge compares claims with the checks that count as evidence.
type claimJudge struct {
	evidence
	own    *selection
	checks suite
}

func (j claimJudge) judgeAll() {
	for _, c := range j.claims {
		switch c.Kind {
		case comments.KindVerified:
			j.judgeClaim(c)
		case comments.KindUnverified:
			j.report(c.Claim, c.Claim.Claim, unverified("the handoff itself marks it as unverified"))
		default:
			j.verdict.Claims = append(j.verdict.Claims, Claim{Text: c.Claim.Claim, Kind: c.Kind, Status: ClaimNotChecked})
		}
	}
}

// judgeClaim never shows "verified" beside a part that was not shown.
func (j claimJudge) judgeClaim(c parsedClaim) {
	answers := make([]answer, len(c.parts))
	var shown, unchecked []string
	for i, part := range c.parts {
		answers[i] = j.judgePart(c, part)
		switch {
		case answers[i].status == ClaimVerified:
			shown = appendNew(shown, part.Text)
		case answers[i].status == ClaimNotChecked && !statement.IsWhole(part.Text):
			unchecked = append(unchecked, part.Text)
		}
	}
	merged := worst(answers...)
	isPartly := slices.ContainsFunc(answers, func(a answer) bool { return a.status == ClaimNotChecked })
	switch {
	case merged.status == ClaimVerified && isPartly:
		j.report(c.Claim, strings.Join(shown, ", "), merged)
		if len(unchecked) > 0 {
			j.report(c.Claim, strings.Join(unchecked, ", "), answer{status: ClaimNotChecked})
		}
		return
	case merged.status == ClaimUnverified && len(shown) > 0:
		merged.found = "only " + listed(shown) + " was shown: " + merged.found
	}
	j.report(c.Claim, c.Claim.Claim, merged)
}

func (j claimJudge) judgePart(c parsedClaim, part claim.Part) answer {
	if slices.Contains([]claim.Topic{claim.FailsWithoutFix, claim.OldFailure, claim.FailsOnBase}, part.Topic) {
		return j.judgeAboutBase(part)
	}
	cited, problem := j.cited(c.By)
	if problem != "" {
		return unverified(problem)
	}
	var a answer
	switch part.Topic {
	case claim.Check:
		a = j.judgeChecks(part)
		// Beside a command, a name that we cannot place or run may only be the author's word for that command.
		if c.isNote && a.status == ClaimUnverified && len(part.Platforms) == 0 {
			a.isMinor = a.isMinor || claim.IsSlowSuite(part.Suite) || len(j.reachOf(part).unplaced) > 0
		}
	case claim.AllChecks:
		a = j.judgeEveryKind(part)
	case claim.GreenCI:
		a = j.judgeGreenCI()
	case claim.Install:
		a = j.judgeInstall()
	case claim.Covered:
		a = j.judgeCovered(part)
	case claim.Measurement:
		a = j.judgeMeasurement(part)
	default:
		a = j.judgeBehaviour(c, part, cited)
	}
	failed := slices.IndexFunc(cited, func(c *checkState) bool { return !c.holds() })
	if a.status == ClaimVerified && failed >= 0 && !part.HasExceptions {
		return unverified("it relies on " + code(cited[failed].label()) + ", which did not pass here or proves nothing")
	}
	return a
}

// cited returns the checks that a claim's `by` names.
func (j claimJudge) cited(by string) (found suite, problem string) {
	named := func(name string) suite {
		name = strings.Trim(name, " `")
		return filter(j.checks, func(c *checkState) bool { return c.Run == name || strings.EqualFold(c.Name, name) })
	}
	if by == "" {
		return nil, ""
	}
	if exact := named(by); len(exact) > 0 {
		return exact, ""
	}
	for name := range strings.SplitSeq(by, ",") {
		matches := named(name)
		if len(matches) == 0 {
			return nil, "it cites " + code(by) + ", but no check has that name"
		}
		found = append(found, matches...)
	}
	return found, ""
}

// report shows a claim, or the part of it that text holds, and adds its finding.
func (j claimJudge) report(c comments.Claim, text string, a answer) {
	shown := Claim{Text: text, Kind: comments.KindUnverified, Status: a.status, Found: a.found}
	switch a.status {
	case ClaimVerified:
		shown.Kind = comments.KindVerified
		shown.By = a.by
	case ClaimRefuted:
		j.addRefuted(c, a)
	case ClaimUnverified:
		j.addUnverified(c, a)
	}
	j.verdict.Claims = append(j.verdict.Claims, shown)
}

func (j claimJudge) addRefuted(c comments.Claim, a answer) {
	if a.refuter != nil && j.refuted(a.refuter) {
		return // the finding on that command says it already
	}
	j.add(finding{
		code: claimRefuted, level: LevelReview, subject: c.Claim,
		title:   "Claimed " + brief(c.Claim) + "; " + a.found,
		message: "The handoff claims " + code(c.Claim) + ", but " + a.found + ".",
		fix:     "Make it true and push, or correct what the handoff says.",
	})
}

func (j claimJudge) addUnverified(c comments.Claim, a answer) {
	if j.verdict.AwaitsPermit || j.waiting {
		return
	}
	f := finding{
		code: unverifiedClaim, level: unbackedLevel(j.decision, c), subject: c.Claim,
		title:   "No check backs the claim " + brief(c.Claim),
		message: "The handoff claims " + code(c.Claim) + ", but " + a.found + ".",
		fix: "Record a command that shows it, or say only what was checked. In a block, name that command under `by`, " +
			"or mark the claim `kind: inference`. A maintainer can also approve it.",
	}
	if a.isMinor {
		f.level = LevelNotice
		f.title = "Only part of the claim " + brief(c.Claim) + " was checked"
		f.fix = "Nothing is needed."
	}
	j.add(f)
}
