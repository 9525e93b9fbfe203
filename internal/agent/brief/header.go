package brief

import (
	"fmt"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
)

func (s *state) header(seen progress) []string {
	p := s.pull
	standing := "Open"
	switch {
	case p.Merged:
		standing = "Already merged"
	case !p.Open:
		standing = "Closed without merging"
	case p.Draft:
		standing = "Open, as a draft"
	}
	lines := []string{
		after("Title: ", data(p.Title)),
		fmt.Sprintf("%s: %s into %s, at %s.", standing, data(p.Branch), data(p.BaseBranch), short(p.Head)),
		after("Still open: ", s.stillOpen(seen)),
	}
	switch {
	case s.problem != nil:
		lines = append(lines, fmt.Sprintf("The latest handoff, by %s, is invalid: %s.", plain(s.sender),
			data(s.problem.String())))
	case s.sender == "":
		lines = append(lines, "There is no valid handoff.")
	default:
		lines = append(lines, fmt.Sprintf("Latest handoff%s, posted by %s%s: %s",
			s.parties(), plain(s.sender), s.status(seen), plain(s.url)))
	}
	if len(s.unchecked) > 0 {
		lines = append(lines, fmt.Sprintf("Handoffs by %s are left out: "+
			"GitHub shows who has write access only to a token that can push.", list(s.unchecked)))
	}
	if s.receipt == nil {
		return append(lines, "Verdict: NONE. "+s.missing)
	}
	lines = append(lines, "Verdict: "+s.verdict(), "Source: the check run of the App "+s.app+".")
	if s.isRetargeted() {
		lines = append(lines, "The verdict is from when the base was "+data(s.receipt.BaseBranch)+
			". Run this again shortly.")
	}
	if !s.judged {
		lines = append(lines, "The latest handoff has not been judged: "+
			"the verdict is about the thread as it was before. Run this again shortly.")
	}
	return lines
}

func (s *state) parties() string {
	return after(" from ", excerpt(s.said.From, shortText)) + after(" to ", excerpt(s.said.To, shortText))
}

// status leaves out "done" unless it can be believed: a handoff that gives no status is read as done.
func (s *state) status(p progress) string {
	isBlocked := s.receipt != nil && s.receipt.Outcome != checks.Pass
	isDoubtful := s.form == comments.FormReport || s.stillOpen(p) != "" || isBlocked || s.outage != nil
	if s.said.Status == comments.StatusDone && isDoubtful {
		return ""
	}
	return after(", status ", data(string(s.said.Status)))
}

func (s *state) verdict() string {
	r := s.receipt
	word := "BLOCKED"
	switch {
	case r.Exempt:
		return "EXEMPT. The App takes this for a person's pull request, and checked nothing."
	case r.Outcome == checks.Pass:
		word = "PASS"
	case r.Outcome == checks.NeedsReview:
		word = "BLOCKED, needs review,"
	}
	if r.Policy.Mode == "report" && r.Outcome != checks.Pass {
		return fmt.Sprintf("%s at %s. The policy only reports, so a merge is not stopped.", word, short(r.Commit))
	}
	return fmt.Sprintf("%s at %s.", word, short(r.Commit))
}
