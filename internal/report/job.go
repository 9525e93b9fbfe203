package report

import (
	"html"
	"strings"

	"github.com/handoff-gate/handoff/checks"
)

// maxJobSummaryBytes keeps within GitHub's 1 MiB, past which it shows nothing.
const maxJobSummaryBytes = 900_000

// JobSummary is the step summary of the Action. It holds what the App spreads over its check runs.
// The notes are sentences in which users' text stands between backticks.
func JobSummary(v checks.Verdict, notes []string) string {
	var b strings.Builder
	markdown, _ := body(v, inJob)
	b.WriteString(sendable(heading(v)+markdown) + "\n")
	writeItems(&b, "Notes", each(notes, Line))
	var pages []Page
	if v.Probes != nil && !v.Probes.Running {
		page := ProbesPage(*v.Probes)
		page.Name = "Probes"
		pages = append(pages, page)
	}
	for _, check := range v.Checks {
		if check.Result != nil && check.CI == "" {
			pages = append(pages, CheckPage(check))
		}
	}
	for _, page := range pages {
		label := html.EscapeString(withoutMentions(page.Name + ": " + page.Title))
		section := "<details><summary>" + label + "</summary>\n\n" +
			page.Summary + "\n" + page.Text + "\n\n</details>\n\n"
		if b.Len()+len(section) > maxJobSummaryBytes {
			b.WriteString("The other checks are in the job's log.\n")
			break
		}
		b.WriteString(section)
	}
	return b.String()
}
