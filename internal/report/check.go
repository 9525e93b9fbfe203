package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/handoff-gate/handoff/checks"
)

const (
	maxNameBytes = 100
	maxLogBytes  = 50_000
)

// A Page is the text of the check run for one rerun.
type Page struct {
	Name, Title, Summary, Text string
	Marks                      []Mark
}

// A Mark is a failing test at its file and line.
type Mark struct {
	Path           string
	Line           int
	Title, Message string
}

// CheckPage shows the command, claimed against observed, the duration and the end of the log.
func CheckPage(check checks.Check) Page {
	page := Page{Name: oneLine(check.Name), Title: "Running"}
	if page.Name != check.Name || len(page.Name) > maxNameBytes {
		// Names that differ only in what was cut must still differ.
		sum := sha256.Sum256([]byte(check.Name))
		page.Name = fmt.Sprintf("%s (%x)", clip(page.Name, maxNameBytes-10), sum[:3])
	}
	var b strings.Builder
	b.WriteString(fenced("text", check.Run, maxExcerptBytes) + "\n")
	if check.Dir != "" {
		fmt.Fprintf(&b, "- **Folder:** %s\n", code(check.Dir))
	}
	claim := "Claimed " + claimed(check)
	if check.Claimed == "" {
		claim = "Required"
		b.WriteString("- **Claimed:** nothing; it runs whatever the handoff lists\n")
	} else {
		fmt.Fprintf(&b, "- **Claimed:** %s\n", claimed(check))
	}
	if result := check.Result; result != nil {
		page.Title = fmt.Sprintf("%s; %s in %s", claim, observed(check), took(check))
		detail := fmt.Sprintf("exit status %d", result.ExitCode)
		if check.Observed == checks.CouldNotRun {
			page.Title, detail = clip(claim+"; could not run: "+oneLine(check.Reason), maxTitleBytes), sentence(check.Reason)
		}
		fmt.Fprintf(&b, "- **Observed:** %s (%s)\n- **Duration:** %s\n", observed(check), detail, took(check))
		if check.Observed == checks.ObservedPassed && check.Reason != "" {
			page.Title = clip(claim+"; no evidence: "+oneLine(check.Reason), maxTitleBytes)
		}
		if counts := result.Tests.String(); counts != "" {
			fmt.Fprintf(&b, "- **Ran:** %s\n", counts)
		}
		if len(check.Services) > 0 {
			fmt.Fprintf(&b, "- **Services:** %s\n", code(strings.Join(check.Services, ", ")))
		}
		if result.Tests != nil {
			page.Marks = writeFailures(&b, result.Tests.Failures)
		}
		page.Text = "The command printed nothing."
		if strings.TrimSpace(result.Output) != "" {
			page.Text = sendable("End of the log:\n\n" + fenced("text", result.Output, maxLogBytes))
		}
	}
	page.Summary = sendable(b.String())
	return page
}

func writeFailures(b *strings.Builder, failures []checks.TestFailure) (marks []Mark) {
	const mostShown = 15
	for i, f := range failures {
		message := cmp.Or(strings.TrimSpace(printable(f.Message)), "Failed.")
		if i < mostShown {
			fmt.Fprintf(b, "\n❌ %s\n\n%s", code(f.Name), fenced("text", message, maxExcerptBytes))
		}
		if f.Path != "" {
			marks = append(marks, Mark{f.Path, max(f.Line, 1), clip(oneLine(f.Name), maxTitleBytes), sendable(message)})
		}
	}
	return marks
}
