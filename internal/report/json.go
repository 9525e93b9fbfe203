package report

import "github.com/handoff-gate/handoff/checks"

// A Document is a verdict as `handoff verify --json` prints it. Fields may be added, never changed.
type Document struct {
	// Verdict is "pass" or "blocked".
	Verdict  string            `json:"verdict"`
	Commit   string            `json:"commit"`
	Title    string            `json:"title"`
	Findings []documentFinding `json:"findings"`
	Checks   []documentCheck   `json:"checks"`
	Claims   []documentClaim   `json:"claims,omitempty"`
}

type documentClaim struct {
	Claim string   `json:"claim"`
	Kind  string   `json:"kind"`
	By    []string `json:"by,omitempty"`
}

type documentFinding struct {
	ID      string `json:"id"`
	Code    string `json:"code"`
	Level   string `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	Excerpt string `json:"excerpt,omitempty"`
	Diff    string `json:"diff,omitempty"`
}

type documentCheck struct {
	Name     string        `json:"name"`
	Run      string        `json:"run"`
	Dir      string        `json:"dir,omitempty"`
	Claimed  string        `json:"claimed"`
	Observed string        `json:"observed"`
	Reason   string        `json:"reason,omitempty"`
	Tests    *checks.Tests `json:"tests,omitempty"`
}

// JSON returns the verdict for programs to read.
func JSON(v checks.Verdict) Document {
	doc := Document{Verdict: "blocked", Commit: v.Commit, Title: Title(v), Findings: []documentFinding{}, Checks: []documentCheck{}}
	if v.Outcome == checks.Pass {
		doc.Verdict = "pass"
	}
	for _, f := range v.Findings {
		doc.Findings = append(doc.Findings, documentFinding{f.ID, f.Code, string(f.Level), f.Message, f.Fix, printable(f.Excerpt), printable(f.Diff)})
	}
	for _, c := range v.Checks {
		check := documentCheck{Name: c.Name, Run: c.Run, Dir: c.Dir, Claimed: string(c.Claimed), Observed: string(c.Observed), Reason: c.Reason}
		if c.Result != nil {
			check.Tests = c.Result.Tests
		}
		doc.Checks = append(doc.Checks, check)
	}
	for _, c := range v.Claims {
		doc.Claims = append(doc.Claims, documentClaim{c.Text, string(c.Kind), c.By})
	}
	return doc
}
