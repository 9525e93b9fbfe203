package receipt

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
)

// Print writes a summary for a terminal. Text from an agent is quoted, so that it cannot look like one of our lines.
func (r Receipt) Print(out io.Writer) {
	fmt.Fprintf(out, "Verdict   %s\nFor       %s", r.Verdict, r.Repository)
	if r.PullRequest != 0 {
		fmt.Fprintf(out, "#%d", r.PullRequest)
	}
	fmt.Fprintf(out, " at %s\nDecided   %s\n", r.Commit, r.DecidedAt.Format(time.RFC3339))
	fmt.Fprintf(out, "Policy    sha256:%s (%s)\n", r.Policy.SHA256, r.Policy.Mode)
	if h := r.Handoff; h != nil {
		fmt.Fprintf(out, "Handoff   %q by %s\n", h.ID, h.Sender.Login)
	}
	for _, c := range r.Checks {
		claimed := cmp.Or(string(c.Claimed), "nothing")
		fmt.Fprintf(out, "Check     %q: claimed %s, observed %s\n", c.Run, claimed, c.Observed)
	}
	if r.TestSummary != "" {
		fmt.Fprintf(out, "Tests     %s\n", strings.TrimPrefix(r.TestSummary, "Tests: "))
	}
	for _, f := range r.Findings {
		fmt.Fprintf(out, "Finding   %s (%s) %s", f.Code, f.Level, f.ID)
		if f.LiftedBy != "" {
			fmt.Fprintf(out, ", lifted by %s", f.LiftedBy)
		}
		fmt.Fprintln(out)
	}
}
