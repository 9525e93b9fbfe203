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
	maxLinks = 15
	maxRules = 40
)

// Line turns one of our sentences into Markdown. Users' text in it must be between backticks.
func Line(text string) string { return sendable(sentence(text)) }

// Summons is posted with the mention that starts the next agent.
// It contains no user's words, since they could instruct that agent.
func Summons(v checks.Verdict) string {
	state := "the gate is blocked"
	if v.Outcome == checks.Pass {
		state = "the gate passes"
	}
	return fmt.Sprintf("A handoff for you was checked at %s, and %s. "+
		"The Handoff report on this pull request says what was verified and what is still open.",
		code(words.Short(v.Commit)), state)
}

// Clip shortens a page so that the caller can add room bytes to it.
func Clip(page string, room int) string { return clip(page, maxBytes-room) }

func lifted(approval checks.Approval) string {
	switch {
	case approval.Override == "":
		return "approved by " + code(approval.By)
	case approval.Reason == "":
		return "overridden by " + code(approval.By)
	}
	return "overridden by " + code(approval.By) + ": " + prose(approval.Reason)
}

func writeHowToApprove(b *strings.Builder, v checks.Verdict, shown []checks.Finding, where place) {
	const maxIDs = 12
	var ids, byReview []string
	for _, f := range shown {
		if f.Approvable() && f.ReviewLifts && !slices.Contains(byReview, code(f.Code)) {
			byReview = append(byReview, code(f.Code))
		}
		if f.Approvable() && len(ids) < maxIDs {
			ids = append(ids, f.ID)
		}
	}
	waiting := v.Outcome == checks.Running || v.AwaitsPermit
	openPull := !v.Merged && !v.Group
	if len(ids) > 0 && openPull && !waiting {
		how := "A maintainer can press **Approve** on the `handoff` check, or comment `/handoff approve %s`\n\n"
		if where == inJob {
			how = "A maintainer can comment `/handoff approve %s`, and then re-run this job.\n\n"
		}
		fmt.Fprintf(b, how, strings.Join(ids, " "))
		if len(byReview) > 0 {
			fmt.Fprintf(b, "For %s, a maintainer's approving review from now on is enough.\n\n",
				strings.Join(byReview, " and "))
		}
	}
	if v.PermittedBy != "" {
		fmt.Fprintf(b, "This commit was allowed to run by %s.\n\n", code(v.PermittedBy))
	}
}

// writeChain shows who handed off to whom at which commit. It skips a single handoff that names nobody.
func writeChain(b *strings.Builder, chain []checks.Link) {
	if len(chain) == 0 || (len(chain) == 1 && chain[0].To == "" && chain[0].From == "") {
		return
	}
	b.WriteString("| Handoff | From | To | Commit | Status |\n|--:|---|---|---|---|\n")
	for i := max(0, len(chain)-maxLinks); i < len(chain); i++ {
		link := chain[i]
		number := fmt.Sprint(i + 1)
		if plainURL.MatchString(link.URL) && !link.Deleted {
			number = "[" + number + "](" + link.URL + ")"
		}
		from := cell(link.Sender)
		if link.From != "" {
			from = prose(clip(link.From, 60)) + " (" + from + ")"
		}
		status := strings.ReplaceAll(cmp.Or(string(link.Status), "invalid"), "_", " ")
		switch {
		case link.Deleted:
			status += "; deleted, but its restrictions still apply"
		case link.Edited:
			status += "; edited"
		}
		to := prose(clip(link.To, 60))
		fmt.Fprintf(b, "| %s | %s | %s | %s | %s |\n", number, from, to, cell(words.Short(link.Commit)), status)
	}
	b.WriteString("\n")
}

func writeUnpushed(b *strings.Builder, replies int) {
	if replies > 0 {
		fmt.Fprintf(b, "Codex reported on %s whose work is not in this pull request. "+
			"Such a reply is checked once its work is pushed.\n\n", words.Count(replies, "task"))
	}
}

func writeRules(b *strings.Builder, rules []checks.Rule) {
	if len(rules) == 0 {
		return
	}
	b.WriteString("<details><summary>Rules in force</summary>\n\n")
	for i, r := range rules {
		if i == maxRules || b.Len() > handoffBytes {
			fmt.Fprintf(b, "- …and %d more\n", len(rules)-i)
			break
		}
		fmt.Fprintf(b, "- **%s:** %s, from %s\n", r.Kind, rule(r.Action), sentence(r.Source))
	}
	b.WriteString("\n</details>\n\n")
}
