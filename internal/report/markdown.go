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
	// findingsBytes leaves room for the checks and the handoff below the findings.
	findingsBytes = 36_000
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
	markdown, _ := body(v, false)
	heading := fmt.Sprintf("### %s Handoff: %s", outcomeIcons[v.Outcome], sentence(Title(v)))
	return sendable(Marker + "\n" + heading + "\n\n" + markdown)
}

// GateSummary returns the text of the gate and the findings that it has room to show.
// They are still shown after Clip has made room for a few kilobytes.
func GateSummary(v checks.Verdict) (markdown string, shown []checks.Finding) {
	markdown, shown = body(v, true)
	return sendable(markdown), shown
}

func body(v checks.Verdict, withExcerpts bool) (markdown string, shown []checks.Finding) {
	if v.Exempt {
		return "The policy does not apply to this pull request. It has no handoff, " +
			"and its author, branch name and commits show no sign of an agent.\n", nil
	}
	if v.WaitsFor != "" {
		return "There is nothing to check yet. The checks start by themselves when there is.\n", nil
	}
	var b strings.Builder
	shown = writeFindings(&b, v.Findings, withExcerpts)
	writeHowToApprove(&b, v, shown)
	writeChecks(&b, v.Checks)
	writeClaims(&b, v.Claims)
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

func finding(f checks.Finding) string {
	heading := fmt.Sprintf("**%s** · %s · id `%s`", code(f.Code), f.Level, f.ID)
	if f.Lifted != nil {
		return fmt.Sprintf("☑️ %s · %s\n\n%s\n\n", heading, lifted(*f.Lifted), sentence(f.Message))
	}
	text := fmt.Sprintf("%s %s\n\n%s\n\n", levelIcons[f.Level], heading, sentence(f.Message))
	if strings.TrimSpace(f.Excerpt) != "" {
		text += fenced("text", f.Excerpt, maxExcerptBytes) + "\n"
	}
	if f.Diff != "" {
		// Every line of a diff starts with a sign, so none is a command to another bot.
		text += "Old (`-`) and new (`+`):\n\n" + fenced("diff", withoutContext(f.Diff), maxDiffBytes) + "\n"
	}
	return text + "**Fix:** " + sentence(f.Fix) + "\n\n"
}

func writeChecks(b *strings.Builder, all []checks.Check) {
	if len(all) == 0 {
		return
	}
	b.WriteString("| Check | Claimed | Observed | Time |\n|---|---|---|--:|\n")
	for _, check := range all {
		name := cell(check.Run)
		if check.Name != check.Run {
			name = prose(clip(check.Name, 100)) + ": " + name
		}
		if check.Dir != "" {
			name += " in " + cell(check.Dir)
		}
		seen := observedIcon(check) + " " + observed(check)
		if check.CI != "" && check.Reason == "" {
			seen += ", as " + cell(check.CI)
		}
		if check.Result != nil && check.Result.Tests.String() != "" {
			seen += " (" + check.Result.Tests.String() + ")"
		}
		if len(check.Services) > 0 {
			seen += " with " + cell(strings.Join(check.Services, ", "))
		}
		if check.Reason != "" {
			seen += ": " + prose(strings.ReplaceAll(check.Reason, "`", ""))
		}
		fmt.Fprintf(b, "| %s | %s | %s | %s |\n", name, claimed(check), seen, took(check))
	}
	b.WriteString("\n")
}

func observedIcon(check checks.Check) string {
	switch {
	case check.Observed == "":
		return "⏳"
	case check.Observed == checks.ObservedFailed:
		return "❌"
	case check.Observed == checks.ObservedPassed && check.Reason == "":
		return "✅"
	}
	return "⚠️"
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

func writeClaims(b *strings.Builder, claims []checks.Claim) {
	const maxClaims = 20
	if len(claims) == 0 {
		return
	}
	b.WriteString("| Claim | Status |\n|---|---|\n")
	for _, claim := range claims[:min(len(claims), maxClaims)] {
		fmt.Fprintf(b, "| %s | %s |\n", prose(clip(claim.Text, 200)), claimStatus(claim, cell))
	}
	if rest := len(claims) - maxClaims; rest > 0 {
		fmt.Fprintf(b, "| …and %d more | |\n", rest)
	}
	b.WriteString("\n")
}

func claimStatus(claim checks.Claim, name func(string) string) string {
	if claim.Status == checks.ClaimRefuted {
		return string(claim.Status)
	}
	if len(claim.By) == 0 {
		return string(claim.Kind)
	}
	return "verified by " + strings.Join(each(claim.By, name), ", ")
}
