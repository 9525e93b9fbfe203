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
}

type documentFinding struct {
	ID      string `json:"id"`
	Code    string `json:"code"`
	Level   string `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	Excerpt string `json:"excerpt,omitempty"`
}

type documentCheck struct {
	Name     string `json:"name"`
	Run      string `json:"run"`
	Dir      string `json:"dir,omitempty"`
	Claimed  string `json:"claimed"`
	Observed string `json:"observed"`
	Reason   string `json:"reason,omitempty"`
}

// JSON returns the verdict for programs to read.
func JSON(v checks.Verdict) Document {
	doc := Document{Verdict: "blocked", Commit: v.Commit, Title: Title(v), Findings: []documentFinding{}, Checks: []documentCheck{}}
	if v.Outcome == checks.Pass {
		doc.Verdict = "pass"
	}
	for _, f := range v.Findings {
		doc.Findings = append(doc.Findings, documentFinding{f.ID, f.Code, string(f.Level), f.Message, f.Fix, printable(f.Excerpt)})
	}
	for _, c := range v.Checks {
		doc.Checks = append(doc.Checks, documentCheck{c.Name, c.Run, c.Dir, string(c.Claimed), string(c.Observed), c.Reason})
	}
	return doc
}
