package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// verified is what the App saw for itself, good or bad.
func (s *state) verified() (lines []string) {
	if s.receipt == nil {
		return nil
	}
	for _, c := range s.receipt.Checks {
		if !proves(c) {
			continue
		}
		line := "passed: "
		if c.Observed == checks.ObservedFailed {
			line = "FAILED: "
		}
		line += command(c.Run, c.Dir) + after(", ", plain(c.Tests)) + after(", in the CI check ", data(c.CI))
		if string(c.Claimed) != string(c.Observed) {
			line += after("; the handoff said ", data(string(c.Claimed)))
		}
		lines = append(lines, line)
	}
	if s.receipt.TestSummary != "" {
		lines = append(lines, plain(s.receipt.TestSummary))
	}
	for _, c := range s.receipt.Claims {
		if c.Kind == comments.KindVerified && s.judged {
			lines = append(lines, fmt.Sprintf("The claim %s rests on %s, which passed", data(c.Text), list(c.By)))
		}
	}
	for _, stated := range s.receipt.Statements {
		switch {
		case !s.judged:
		case stated.Status == checks.StatementConfirmed:
			lines = append(lines, "Git confirms "+data(stated.Text))
		case stated.Status == checks.StatementContradicted:
			lines = append(lines, "CONTRADICTED: "+data(stated.Text)+after("; git shows ", data(stated.Found)))
		}
	}
	return lines
}

func proves(c receipt.Check) bool {
	return c.Observed == checks.ObservedFailed || (c.Observed == checks.ObservedPassed && c.Reason == "")
}

// claimed is what rests on the sender's word alone.
func (s *state) claimed() []string {
	h := s.said
	lines := append([]string{after("Summary: ", data(h.Brief))}, each("Completed: ", h.Completed)...)
	if s.judged {
		lines = append(lines, s.unproven()...)
	} else {
		lines = append(lines, s.unjudged()...)
	}
	var files []string
	for _, file := range h.ChangedFiles {
		files = append(files, file.Path+after(": ", file.Why))
	}
	return append(lines, after("Changed: ", list(files)), after("Artifacts: ", list(references(h.Artifacts))),
		after("Performed: ", list(h.Performed)), after("Tools used: ", list(h.ToolsUsed)))
}

// unproven is what the App looked at and could not confirm.
func (s *state) unproven() (lines []string) {
	for _, c := range s.receipt.Checks {
		if proves(c) {
			continue
		}
		why := "The App could not run it"
		if c.Observed == checks.ObservedPassed {
			why = "Its pass proves nothing"
		}
		lines = append(lines, fmt.Sprintf("Check %s%s. %s%s", command(c.Run, c.Dir),
			after(", said to be ", data(string(c.Claimed))), why, after(": ", data(c.Reason))))
	}
	for _, c := range s.receipt.Claims {
		if c.Status == checks.ClaimRefuted {
			lines = append(lines, "REFUTED: "+data(c.Text)+after("; the App found ", data(c.Found)))
		} else if c.Kind != comments.KindVerified {
			lines = append(lines, claim(c.Text, c.Kind))
		}
	}
	return lines
}

func (s *state) unjudged() (lines []string) {
	for _, c := range s.said.Verification {
		lines = append(lines, fmt.Sprintf("Check %s, said to be %s", command(c.Run, c.Dir), data(string(c.Result))))
	}
	for _, c := range s.said.Claims {
		lines = append(lines, claim(c.Claim, c.Kind))
	}
	return lines
}

// claim never repeats a sender's own "verified".
func claim(text string, kind comments.ClaimKind) string {
	labels := map[comments.ClaimKind]string{
		comments.KindInference:      "Inference",
		comments.KindRecommendation: "Recommendation",
	}
	return cmp.Or(labels[kind], "Claim") + ": " + data(text)
}

func command(run, dir string) string { return data(run) + after(" in ", data(dir)) }

func references(refs []comments.Reference) (texts []string) {
	for _, r := range refs {
		parts := slices.DeleteFunc([]string{r.Path, r.Commit, r.URL, r.Note, r.Date}, func(part string) bool {
			return part == ""
		})
		texts = append(texts, strings.Join(parts, ", "))
	}
	return texts
}
