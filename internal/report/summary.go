package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
)

// A Summary is what every view of a verdict opens with.
type Summary struct {
	// Checked has the worst news first. Unchecked is what nothing shows to be true or false.
	Checked, Unchecked []Row
}

// A Row sets one thing that the agent said beside what was found.
type Row struct {
	// Quote is the agent's own words. For a check it is empty, and Said names the command.
	Quote string
	// In Said and Evidence, users' text stands between backticks.
	Said, Found, Evidence string
	Tone                  Tone
	// Check is the index of the row's check in the verdict, if it has no Quote.
	Check int
}

// A Tone says whether a row is good news. The values are those of the pages' styles.
type Tone string

// The tones.
const (
	ToneFail    Tone = "fail"
	ToneReview  Tone = "review"
	ToneRunning Tone = "running"
	TonePass    Tone = "pass"
	ToneNotice  Tone = "notice"
)

var toneOrder = []Tone{ToneFail, ToneReview, ToneRunning, TonePass, ToneNotice}

// Summarize lists a verdict's claims, statements and checks.
func Summarize(v checks.Verdict) Summary {
	var s Summary
	for _, claim := range v.Claims {
		s.add(claimRow(claim))
	}
	for _, statement := range v.Statements {
		s.add(statementRow(statement))
	}
	for i, check := range v.Checks {
		row := checkRow(check)
		row.Check = i
		s.add(row)
	}
	worstFirst := func(a, b Row) int { return slices.Index(toneOrder, a.Tone) - slices.Index(toneOrder, b.Tone) }
	slices.SortStableFunc(s.Checked, worstFirst)
	slices.SortStableFunc(s.Unchecked, worstFirst)
	return s
}

func (s *Summary) add(row Row) {
	if row.Tone == ToneReview || row.Tone == ToneNotice {
		s.Unchecked = append(s.Unchecked, row)
	} else {
		s.Checked = append(s.Checked, row)
	}
}

func claimRow(c checks.Claim) Row {
	row := Row{Quote: c.Text, Evidence: c.Found}
	// A verdict of the first release has only the kind.
	switch status := cmp.Or(c.Status, checks.ClaimStatus(c.Kind)); status {
	case checks.ClaimVerified:
		row.Evidence = cmp.Or(row.Evidence, strings.Join(each(c.By, span), ", "))
		return row.with("verified", TonePass)
	case checks.ClaimRefuted:
		return row.with("refuted", ToneFail)
	case checks.ClaimUnverified:
		return row.with("unverified", ToneReview)
	default:
		if c.Kind == comments.KindInference || c.Kind == comments.KindRecommendation {
			return row.with(string(c.Kind), ToneNotice)
		}
		return row.with("not checked", ToneNotice)
	}
}

func statementRow(s checks.Statement) Row {
	row := Row{Quote: s.Text, Evidence: s.Found}
	switch s.Status {
	case checks.StatementConfirmed:
		return row.with("confirmed", TonePass)
	case checks.StatementContradicted:
		return row.with("contradicted", ToneFail)
	default:
		return row.with("not checked", ToneNotice)
	}
}

func (r Row) with(found string, tone Tone) Row {
	r.Found = found
	r.Tone = tone
	return r
}

func checkRow(check checks.Check) Row {
	row := Row{Said: checkSaid(check), Evidence: checkEvidence(check)}
	switch {
	case check.Observed == "":
		return row.with(observed(check), ToneRunning)
	case check.Observed == checks.Cancelled:
		return row.with(string(check.Observed), ToneNotice)
	case check.Observed == checks.ObservedFailed:
		return row.with(observed(check), ToneFail)
	case check.Observed == checks.CouldNotRun:
		return row.with(observed(check), ToneReview)
	case check.Reason != "":
		return row.with("no evidence", ToneReview)
	}
	return row.with(observed(check), TonePass)
}

// checkSaid names the command, and what the handoff says of it or why else it is there.
func checkSaid(check checks.Check) string {
	name := span(short(check.Run, 120))
	if check.Dir != "" {
		name += " in " + span(check.Dir)
	}
	if check.Name != check.Run && !check.FromRepository() && !strings.HasPrefix(check.Name, check.Run) {
		name += " (" + span(short(check.Name, 60)) + ")"
	}
	switch {
	case check.Claimed == "" && check.Required:
		return "nothing about " + name + ", which is required"
	case check.Claimed == "" && check.FromRepository():
		return "nothing about " + name + ", the repository's own check"
	case check.Claimed == "":
		return name + ", in an earlier handoff"
	case check.Required:
		return name + " " + claimed(check) + " (also required)"
	}
	return name + " " + claimed(check)
}

// checkEvidence leads with the first failing test and its assertion.
func checkEvidence(check checks.Check) string {
	var parts []string
	result := check.Result
	switch {
	case check.Reason != "":
		parts = append(parts, check.Reason)
	case check.CI != "":
		parts = append(parts, "the CI job "+span(check.CI))
	case result == nil:
	case check.Observed == checks.ObservedFailed && result.Tests != nil && len(result.Tests.Failures) > 0:
		first := result.Tests.Failures[0]
		parts = append(parts, strings.TrimSuffix(span(short(first.Name, 120))+": "+span(short(first.Message, 200)), ": "))
	case check.Observed == checks.ObservedFailed:
		parts = append(parts, "exit status "+strconv.Itoa(result.ExitCode), span(short(failureLine(result), 200)))
	}
	switch {
	case result == nil:
	case len(parts) == 0 && result.Tests.String() == "":
		parts = append(parts, "it ran in "+took(check))
	default:
		parts = append(parts, result.Tests.String(), took(check))
	}
	if len(check.Services) > 0 {
		parts = append(parts, "with "+span(strings.Join(check.Services, ", ")))
	}
	return strings.Join(slices.DeleteFunc(parts, isEmpty), " · ")
}

// span puts a user's text between backticks, as the sentences of a finding do.
func span(text string) string {
	if text = oneLine(text); text == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(text, "`", "'") + "`"
}
