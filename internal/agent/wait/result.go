package wait

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/words"
)

// A Result is the verdict, as far as the gate shows it.
type Result struct {
	// Notes are no part of the verdict.
	Notes []string

	verdict checks.Verdict
	title   string
	// receipt is zero if the gate has none.
	receipt receipt.Receipt
}

// Passes is false for a gate that would block, were it not for `mode: report`.
func (r *Result) Passes() bool { return r.verdict.Outcome == checks.Pass }

// Print shows it as verify does.
func (r *Result) Print(t report.Terminal) {
	t.Summary(report.Summarize(r.verdict))
	if r.receipt.TestSummary != "" {
		fmt.Fprintf(t.Out, "%s\n\n", words.Printable(r.receipt.TestSummary))
	}
	t.Findings(r.verdict.Findings)
	t.Outcome(r.verdict, r.title)
}

// JSON has the fields of `verify --json`.
func (r *Result) JSON() report.Document {
	verdict := r.verdict
	if tests := r.receipt.TestChanges; tests != nil {
		verdict.TestChanges = &checks.TestChanges{
			Added: tests.Added, Removed: tests.Removed, Skipped: tests.Skipped, Changed: tests.Changed,
			NewlyFailing: tests.NewlyFailing,
		}
	}
	doc := report.JSON(verdict)
	doc.Title = r.title
	doc.TestSummary = r.receipt.TestSummary
	doc.Probes = r.receipt.Probes
	for i, check := range r.receipt.Checks {
		doc.Checks[i].Tests = countsIn(check.Tests)
	}
	return doc
}

func fromConclusion(run github.PostedRun, commit string) *Result {
	verdict := checks.Verdict{Outcome: checks.Fail, Commit: commit}
	if run.Conclusion == github.Success {
		verdict.Outcome = checks.Pass
	}
	return &Result{verdict: verdict, title: run.Title}
}

func fromReceipt(r receipt.Receipt, run github.PostedRun) *Result {
	verdict := checks.Verdict{Outcome: r.Outcome, Commit: r.Commit}
	for _, f := range r.Findings {
		finding := checks.Finding{ID: f.ID, Code: f.Code, Level: f.Level, Message: f.Message, Fix: f.Fix}
		if f.LiftedBy != "" {
			finding.Lifted = &checks.Approval{By: f.LiftedBy}
		}
		finding.Excerpt, finding.Diff = report.ExcerptsIn(run.Summary, finding)
		verdict.Findings = append(verdict.Findings, finding)
	}
	for _, c := range r.Checks {
		verdict.Checks = append(verdict.Checks, checks.Check{
			Name: c.Name, Run: c.Run, Dir: c.Dir, Required: c.Required, Source: c.Source,
			Claimed: c.Claimed, Observed: c.Observed, Reason: c.Reason, CI: c.CI,
		})
	}
	for _, claim := range r.Claims {
		verdict.Claims = append(verdict.Claims, checks.Claim(claim))
	}
	for _, statement := range r.Statements {
		verdict.Statements = append(verdict.Statements, checks.Statement(statement))
	}
	return &Result{verdict: verdict, title: run.Title, receipt: r}
}

var testCounts = regexp.MustCompile(`: (\d+) passed(?:, (\d+) failed)?(?:, (\d+) skipped)?$`)

// countsIn reads back the counts, which a receipt has only in words. It returns nil if there are none.
func countsIn(text string) *checks.Tests {
	m := testCounts.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	count := func(digits string) int {
		n, _ := strconv.Atoi(cmp.Or(digits, "0")) // the pattern allows only a number
		return n
	}
	return &checks.Tests{Passed: count(m[1]), Failed: count(m[2]), Skipped: count(m[3])}
}
