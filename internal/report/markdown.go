package report

import (
	"fmt"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/words"
)

// Marker distinguishes our report from the App's other comments. It proves nothing: anyone can write it.
const Marker = "<!-- handoff:report -->"

const (
	maxExcerptBytes = 2_000
	maxDiffBytes    = 6_000
	// findingsBytes includes the summary above the findings, and leaves room for the handoff below them.
	findingsBytes = 44_000
)

var (
	outcomeIcons = map[checks.Outcome]string{
		checks.Running: "⏳", checks.Pass: "✅", checks.NeedsReview: "✋", checks.Fail: "❌",
	}
	levelIcons = map[checks.Level]string{checks.LevelFail: "❌", checks.LevelReview: "✋", checks.LevelNotice: "ℹ️"}
)

// Comment is the text of our one comment on a pull request.
func Comment(v checks.Verdict) string {
	// Logs stay in the check runs: other bots take commands from a comment's lines, fenced or not.
	markdown, _ := body(v, inComment)
	return sendable(Marker + "\n" + heading(v) + markdown)
}

func heading(v checks.Verdict) string {
	return fmt.Sprintf("### %s Handoff: %s\n\n", outcomeIcons[v.Outcome], sentence(Title(v)))
}

// GateSummary returns the text of the gate and the findings that it has room to show.
// They are still shown after Clip has made room for a few kilobytes.
func GateSummary(v checks.Verdict) (markdown string, shown []checks.Finding) {
	markdown, shown = body(v, inGate)
	return sendable(markdown), shown
}

// A place is where a report is shown. A comment has no logs and no details of the tests, and a job has no buttons.
type place int

const (
	inComment place = iota
	inGate
	inJob
)

func body(v checks.Verdict, where place) (markdown string, shown []checks.Finding) {
	if v.Exempt {
		return "The policy does not apply to this pull request. It has no handoff, " +
			"and its author, branch name and commits show no sign of an agent.\n", nil
	}
	if v.WaitsFor != "" {
		return "There is nothing to check yet. The checks start by themselves when there is.\n", nil
	}
	var b strings.Builder
	writeSummary(&b, Summarize(v))
	if v.TestChanges != nil {
		b.WriteString(v.TestChanges.String() + "\n\n")
	}
	if v.Probes != nil && v.Probes.String() != "" {
		b.WriteString("Probes: " + v.Probes.String() + "\n\n")
	}
	shown = writeFindings(&b, v.Findings, where != inComment)
	writeHowToApprove(&b, v, shown, where)
	if v.TestChanges != nil && where != inComment {
		writeTestDetails(&b, *v.TestChanges)
	}
	writeChain(&b, v.Chain)
	writeUnpushed(&b, v.Unpushed)
	writeRules(&b, v.Rules)
	writeHandoff(&b, v)
	fmt.Fprintf(&b, "<sub>Commit %s</sub>\n", code(words.Short(v.Commit)))
	return b.String(), shown
}

// writeFindings writes findings until findingsBytes is used up, and returns those that it wrote.
func writeFindings(b *strings.Builder, findings []checks.Finding, withExcerpts bool) []checks.Finding {
	diffShown := false
	for i, f := range findings {
		if b.Len() > findingsBytes {
			rest := words.Count(len(findings)-i, "more finding")
			fmt.Fprintf(b, "…and %s, which will appear when these are resolved.\n\n", rest)
			return findings[:i]
		}
		if !withExcerpts || b.Len() >= findingsBytes/2 {
			f.Excerpt = ""
		}
		if diffShown {
			f.Diff = ""
		} else {
			diffShown = f.Diff != "" && f.Lifted == nil
		}
		// Breaking mentions makes the text longer, so it must happen before the text is measured.
		b.WriteString(withoutMentions(finding(f)))
	}
	return findings
}

const diffHeading = "Old (`-`) and new (`+`):\n\n"

// findingHead is a finding's label and message.
func findingHead(f checks.Finding) string {
	label := fmt.Sprintf("**%s** · %s · id `%s`", code(f.Code), f.Level, f.ID)
	if f.Lifted != nil {
		return fmt.Sprintf("☑️ %s · %s\n\n%s\n\n", label, lifted(*f.Lifted), sentence(f.Message))
	}
	return fmt.Sprintf("%s %s\n\n%s\n\n", levelIcons[f.Level], label, sentence(f.Message))
}

func finding(f checks.Finding) string {
	text := findingHead(f)
	if f.Lifted != nil {
		return text
	}
	if strings.TrimSpace(f.Excerpt) != "" {
		text += fenced("text", f.Excerpt, maxExcerptBytes) + "\n"
	}
	if f.Diff != "" {
		// Every line of a diff starts with a sign, so none is a command to another bot.
		text += diffHeading + fenced("diff", withoutContext(f.Diff), maxDiffBytes) + "\n"
	}
	return text + "**Fix:** " + sentence(f.Fix) + "\n\n"
}

var toneIcons = map[Tone]string{ToneFail: "❌", ToneReview: "⚠️", ToneRunning: "⏳", TonePass: "✅", ToneNotice: "➖"}

// writeSummary keeps each row on one line, so that no test's message can start one.
func writeSummary(b *strings.Builder, s Summary) {
	// A bar ends a cell even inside a code span. Outside one, it is escaped already.
	inCell := strings.NewReplacer(`\|`, `\|`, "|", `\|`).Replace
	if len(s.Checked) > 0 {
		b.WriteString("| The agent said | We found | Evidence |\n|---|---|---|\n")
	}
	rest := writeRows(b, s.Checked, func(r Row) string {
		found := toneIcons[r.Tone] + " " + r.Found
		return fmt.Sprintf("| %s | %s | %s |\n", inCell(r.markdown()), found, inCell(sentence(r.Evidence)))
	})
	if rest > 0 {
		fmt.Fprintf(b, "| …and %d more | | |\n", rest)
	}
	if len(s.Unchecked) > 0 {
		b.WriteString("\n**What we did not check**\n\n")
	}
	rest = writeRows(b, s.Unchecked, func(r Row) string {
		line := fmt.Sprintf("- %s %s · %s: %s", toneIcons[r.Tone], r.markdown(), r.Found, sentence(r.Evidence))
		return strings.TrimSuffix(line, ": ") + "\n"
	})
	if rest > 0 {
		fmt.Fprintf(b, "- …and %d more\n", rest)
	}
	b.WriteString("\n")
}

// writeRows returns the number of rows that it had no room for.
func writeRows(b *strings.Builder, rows []Row, line func(Row) string) int {
	const maxRows, maxBytes = 25, 8_000
	start := b.Len()
	for i, row := range rows {
		if i == maxRows || b.Len()-start > maxBytes {
			return len(rows) - i
		}
		b.WriteString(withoutMentions(line(row)))
	}
	return 0
}

func (r Row) markdown() string {
	if r.Quote != "" {
		return "“" + sentence(short(r.Quote, 200)) + "”"
	}
	return sentence(r.Said)
}

// withoutContext drops the unchanged lines of a diff.
func withoutContext(diff string) string {
	var b strings.Builder
	for line := range strings.Lines(diff) {
		if strings.ContainsAny(line[:1], "+-@") {
			b.WriteString(line)
		}
	}
	return b.String()
}
