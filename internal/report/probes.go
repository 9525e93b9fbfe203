package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	maxProbeMarks = 7
	// maxProbeItems bounds each list in the check run.
	maxProbeItems = 30
)

// ProbesTitle says in one line what the probes found. It holds no Markdown.
func ProbesTitle(p checks.Probes) string {
	switch {
	case p.Running:
		return "Running"
	case p.String() != "":
		return p.String()
	case len(p.Notes) > 0:
		return short("Not probed: "+strings.ReplaceAll(p.Notes[0], "`", ""), maxTitleBytes)
	}
	return "No changed line of product code can run"
}

// ProbeMarks says what to do about each survivor, and then about the lines that did not run, the most first.
func ProbeMarks(p checks.Probes) (marks []Mark) {
	return append(survivorMarks(p), missedMarks(p)...)
}

func survivorMarks(p checks.Probes) (marks []Mark) {
	for _, m := range p.Survivors() {
		marks = append(marks, Mark{m.Path, m.Line, "No test notices a fault here", Survival(m)})
	}
	return marks
}

// Survival says what a surviving mutant shows, and what to do. Users' text stands between backticks.
func Survival(m checks.Mutant) string {
	advice := "Add an assertion that depends on it."
	if m.IsBoundary {
		advice = "Add a test in which both sides are equal."
	}
	return m.Supposition() + " here, every test would still pass. " + advice
}

func missedMarks(p checks.Probes) (marks []Mark) {
	mostFirst := func(a, b checks.MissedLines) int { return cmp.Compare(b.Count, a.Count) }
	for _, lines := range slices.SortedStableFunc(slices.Values(p.Missed()), mostFirst) {
		message := "No test runs this line. Add one that reaches it."
		if lines.Count > 1 {
			message = fmt.Sprintf("No test runs lines %d to %d. Add one that reaches them.", lines.First, lines.Last)
		}
		marks = append(marks, Mark{lines.Path, lines.First, "No test runs this", message})
	}
	return marks
}

// ProbesPage is the text of the probes' check run.
func ProbesPage(p checks.Probes) Page {
	page := Page{Title: ProbesTitle(p)}
	if p.Running {
		page.Summary = "Handoff is finding out whether the tests prove this change."
		return page
	}
	// Neither kind of mark may take all the places.
	survivors := survivorMarks(p)
	missed := missedMarks(p)
	survivors = survivors[:min(len(survivors), max(maxProbeMarks-len(missed), maxProbeMarks-2))]
	page.Marks = append(survivors, missed[:min(len(missed), maxProbeMarks-len(survivors))]...)
	for i := range page.Marks {
		page.Marks[i].Message = sendable(page.Marks[i].Message)
	}

	var b strings.Builder
	b.WriteString(escape(page.Title) + ".\n\n")
	if p.String() == "" && len(p.Notes) > 0 {
		b.Reset()
	}
	writeItems(&b, "What to test", each(ProbeMarks(p), func(m Mark) string {
		return code(fmt.Sprint(m.Path, ":", m.Line)) + ": " + sentence(m.Message)
	}))
	writeItems(&b, "The new tests without the change", each(NewTestsWorstFirst(p), func(test checks.NewTest) string {
		return code(short(test.Name, 200)) + " " + OnBase(test)
	}))
	writeItems(&b, "Not probed", each(p.Notes, sentence))
	page.Summary = sendable(cmp.Or(b.String(), page.Title))
	return page
}

func writeItems(b *strings.Builder, heading string, items []string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(b, "### %s\n\n", heading)
	for _, item := range items[:min(len(items), maxProbeItems)] {
		b.WriteString("- " + item + "\n")
	}
	if rest := len(items) - maxProbeItems; rest > 0 {
		fmt.Fprintf(b, "- and %d more\n", rest)
	}
	b.WriteString("\n")
}

// NewTestsWorstFirst starts with the tests that show the least.
func NewTestsWorstFirst(p checks.Probes) []checks.NewTest {
	order := []checks.BaseOutcome{checks.BasePasses, checks.BaseDoesNotLoad, checks.BaseFails}
	return slices.SortedStableFunc(slices.Values(p.NewTests), func(a, b checks.NewTest) int {
		return slices.Index(order, a.OnBase) - slices.Index(order, b.OnBase)
	})
}

// OnBase says what a test does without the change, as a verb phrase.
func OnBase(test checks.NewTest) string {
	switch test.OnBase {
	case checks.BasePasses:
		return "passes anyway"
	case checks.BaseDoesNotLoad:
		return "does not load, or does not find what it calls"
	default:
		return "fails an assertion"
	}
}

// Probing reports what a probe does next.
func (t Terminal) Probing(what string) {
	fmt.Fprintln(t.Out, t.paint(dim, "probing: "+short(what, 160)))
}

func (t Terminal) probes(p checks.Probes) {
	fmt.Fprintln(t.Out, "Probes: "+ProbesTitle(p))
	passing := NewTestsWorstFirst(p)[:p.Count(checks.BasePasses)]
	lines := slices.Concat(
		each(ProbeMarks(p), func(m Mark) string { return fmt.Sprint(m.Path, ":", m.Line, ": ", m.Message) }),
		each(passing, func(test checks.NewTest) string { return test.Name + " passes without the change too." }),
	)
	const maxLines = 50
	if rest := len(lines) - maxLines; rest > 0 {
		lines = append(lines[:maxLines], "And "+words.Count(rest, "more remark")+", which --json lists.")
	}
	if p.String() == "" && len(p.Notes) > 0 {
		p.Notes = p.Notes[1:] // the title has the first
	}
	for _, line := range append(lines, p.Notes...) {
		fmt.Fprintln(t.Out, "  "+oneLine(line))
	}
	fmt.Fprintln(t.Out)
}
