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

// A Mark is a remark on a line of a file, such as a failing test.
type Mark struct {
	Path           string
	Line           int
	Title, Message string
}

// CheckPage shows the command, its claimed and observed results, its duration and the end of its log.
func CheckPage(check checks.Check) Page {
	page := Page{Name: checkRunName(check.Name), Title: checkTitle(check)}
	var b strings.Builder
	item := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&b, "- **%s:** %s\n", label, value)
		}
	}
	b.WriteString(fenced("text", check.Run, maxExcerptBytes) + "\n")
	item("Folder", code(check.Dir))
	if check.Claimed == "" {
		item("Claimed", "nothing; this check runs even if the handoff does not list it")
	} else {
		item("Claimed", claimed(check))
	}
	if result := check.Result; result != nil {
		detail := fmt.Sprintf("exit status %d", result.ExitCode)
		if check.Observed == checks.CouldNotRun {
			detail = sentence(check.Reason)
		}
		item("Observed", observed(check)+" ("+detail+")")
		item("Duration", took(check))
		item("Ran", result.Tests.String())
		item("Services", code(strings.Join(check.Services, ", ")))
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

// checkRunName adds a hash to a name that it has to shorten, so that different names stay different.
func checkRunName(name string) string {
	if oneLine(name) == name && len(name) <= maxNameBytes {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s (%x)", short(name, maxNameBytes-10), sum[:3])
}

func checkTitle(check checks.Check) string {
	claim := "Required"
	if check.Claimed != "" {
		claim = "Claimed " + claimed(check)
	} else if check.FromRepository() {
		claim = "The repository's own check"
	}
	switch {
	case check.Result == nil:
		return "Running"
	case check.Observed == checks.CouldNotRun:
		return clip(claim+"; could not run: "+oneLine(check.Reason), maxTitleBytes)
	case check.Observed == checks.ObservedPassed && check.Reason != "":
		return clip(claim+"; no evidence: "+oneLine(check.Reason), maxTitleBytes)
	}
	return fmt.Sprintf("%s; %s in %s", claim, observed(check), took(check))
}

func writeFailures(b *strings.Builder, failures []checks.TestFailure) (marks []Mark) {
	const maxShown = 15
	for i, f := range failures {
		message := cmp.Or(strings.TrimSpace(printable(f.Message)), "Failed.")
		if i < maxShown {
			fmt.Fprintf(b, "\n❌ %s\n\n%s", code(f.Name), fenced("text", message, maxExcerptBytes))
		}
		if f.Path != "" {
			marks = append(marks, Mark{f.Path, max(f.Line, 1), short(f.Name, maxTitleBytes), sendable(message)})
		}
	}
	return marks
}
