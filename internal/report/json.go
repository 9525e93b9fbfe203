package report

import (
	"math"

	"github.com/handoff-gate/handoff/checks"
)

// A Document is a verdict as `handoff verify --json` prints it. Fields may be added, never changed.
type Document struct {
	// Verdict is "pass" or "blocked".
	Verdict    string              `json:"verdict"`
	Commit     string              `json:"commit"`
	Title      string              `json:"title"`
	Findings   []documentFinding   `json:"findings"`
	Checks     []documentCheck     `json:"checks"`
	Claims     []documentClaim     `json:"claims,omitempty"`
	Statements []documentStatement `json:"statements,omitempty"`
	// TestChanges has empty lists, and TestSummary is empty, if the tests were not compared.
	TestChanges documentTestChanges `json:"test_changes"`
	TestSummary string              `json:"test_summary,omitempty"`
	// Probes is left out unless they have ended.
	Probes *checks.ProbeRecord `json:"probes,omitempty"`
}

type documentTestChanges struct {
	Added        []string `json:"added"`
	Removed      []string `json:"removed"`
	Skipped      []string `json:"skipped"`
	Changed      []string `json:"changed"`
	NewlyFailing []string `json:"newly_failing"`
}

type documentStatement struct {
	Statement string `json:"statement"`
	Status    string `json:"status"`
	Found     string `json:"found,omitempty"`
}

type documentClaim struct {
	Claim  string   `json:"claim"`
	Kind   string   `json:"kind"`
	By     []string `json:"by,omitempty"`
	Status string   `json:"status"`
	Found  string   `json:"found,omitempty"`
}

type documentFinding struct {
	ID      string `json:"id"`
	Code    string `json:"code"`
	Level   string `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	Excerpt string `json:"excerpt,omitempty"`
	Diff    string `json:"diff,omitempty"`
	// LiftedBy is who approved or overrode it.
	LiftedBy string `json:"lifted_by,omitempty"`
}

type documentCheck struct {
	Name     string        `json:"name"`
	Run      string        `json:"run"`
	Dir      string        `json:"dir,omitempty"`
	Source   string        `json:"source"`
	CI       string        `json:"ci,omitempty"`
	Claimed  string        `json:"claimed"`
	Observed string        `json:"observed"`
	Reason   string        `json:"reason,omitempty"`
	Tests    *checks.Tests `json:"tests,omitempty"`
}

// JSON returns the verdict for programs to read.
func JSON(v checks.Verdict) Document {
	doc := Document{
		Verdict: "blocked", Commit: v.Commit, Title: Title(v),
		Findings: each(v.Findings, findingForJSON), Checks: each(v.Checks, checkForJSON),
		Probes: v.Probes.Record(math.MaxInt),
	}
	if v.Outcome == checks.Pass {
		doc.Verdict = "pass"
	}
	for _, c := range v.Claims {
		doc.Claims = append(doc.Claims, documentClaim{c.Text, string(c.Kind), c.By, string(c.Status), c.Found})
	}
	for _, s := range v.Statements {
		doc.Statements = append(doc.Statements, documentStatement{s.Text, string(s.Status), s.Found})
	}
	var changes checks.TestChanges
	if v.TestChanges != nil {
		changes = *v.TestChanges
		doc.TestSummary = changes.String()
	}
	doc.TestChanges = testChangesForJSON(changes)
	return doc
}

// testChangesForJSON makes no list null.
func testChangesForJSON(changes checks.TestChanges) documentTestChanges {
	return documentTestChanges{
		Added:        each(changes.Added, printable),
		Removed:      each(changes.Removed, printable),
		Skipped:      each(changes.Skipped, printable),
		Changed:      each(changes.Changed, printable),
		NewlyFailing: each(changes.NewlyFailing, printable),
	}
}

func findingForJSON(f checks.Finding) documentFinding {
	finding := documentFinding{
		ID: f.ID, Code: f.Code, Level: string(f.Level), Message: f.Message, Fix: f.Fix,
		Excerpt: printable(f.Excerpt), Diff: printable(f.Diff),
	}
	if f.Lifted != nil {
		finding.LiftedBy = f.Lifted.By
	}
	return finding
}

func checkForJSON(c checks.Check) documentCheck {
	check := documentCheck{
		Name: c.Name, Run: c.Run, Dir: c.Dir, Source: string(c.Source), CI: c.CI,
		Claimed: string(c.Claimed), Observed: string(c.Observed), Reason: c.Reason,
	}
	if c.Result != nil {
		check.Tests = c.Result.Tests
	}
	return check
}
