package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	maxItems     = 12
	handoffBytes = 52_000
)

// writeHandoff shows the latest handoff as it was read, so that a misreading is easy to see.
func writeHandoff(b *strings.Builder, v checks.Verdict) {
	if v.Current == nil {
		return
	}
	tag := "<details>"
	note := "These are the sender's words. They have not been verified."
	if v.Current.Form != comments.FormBlock {
		tag = "<details open>"
		note = "It has no `yaml handoff` block, so the checks above and the fields below were read from its text. " +
			"If they are wrong, write such a block, which is read exactly."
	}
	fmt.Fprintf(b, "%s<summary>The handoff as it was read</summary>\n\n", tag)
	fmt.Fprintf(b, "From %s. %s\n\n", sentence(v.Current.Source), note)
	for _, f := range fields(v.Current.Handoff) {
		items := slices.DeleteFunc(f.items, isEmpty)
		switch {
		case len(items) == 0 || b.Len() > handoffBytes:
		case len(items) == 1:
			fmt.Fprintf(b, "- **%s:** %s\n", f.label, items[0])
		default:
			if rest := len(items) - maxItems; rest > 0 {
				items = append(items[:maxItems], fmt.Sprintf("…and %d more", rest))
			}
			// The joiner keeps an item such as "/close" or "1." from starting a line.
			fmt.Fprintf(b, "- **%s:**\n  - \u2060%s\n", f.label, strings.Join(items, "\n  - \u2060"))
		}
	}
	b.WriteString("\n</details>\n\n")
}

// A field is a label and its items, in Markdown.
type field struct {
	label string
	items []string
}

func fields(h *comments.Handoff) []field {
	text := func(label string, items ...string) field { return field{label, each(items, prose)} }
	spans := func(label string, items ...string) field { return field{label, each(items, code)} }
	rules := func(label string, items ...string) field { return field{label, each(items, rule)} }
	var evidence []comments.Reference
	for _, check := range h.Verification {
		evidence = append(evidence, check.Evidence...)
	}
	for _, claim := range h.Claims {
		evidence = append(evidence, claim.Evidence...)
	}
	return []field{
		spans("Id", h.ID), text("From", h.From), text("To", h.To), text("Status", string(h.Status)),
		text("Objective", h.Objective), text("Acceptance", h.Acceptance...), text("Brief", h.Brief),
		spans("Repository", h.Repository), spans("Branch", h.Branch), spans("Base", h.Base), spans("Commit", h.Commit),
		spans("Worktree", h.Worktree.Path),
		spans("Uncommitted", h.Worktree.Dirty...), spans("Untracked", h.Worktree.Untracked...),
		text("Instructions", h.Instructions...), text("Completed", h.Completed...),
		{"Changed files", each(h.ChangedFiles, changedFile)},
		{"Artifacts", each(h.Artifacts, reference)}, {"Evidence", each(evidence, reference)},
		{"Decisions", each(h.Decisions, decision)},
		{"Blockers", each(h.Blockers, blocker)}, spans("Resolved", h.Resolved...),
		rules("Allowed", h.Authority.Allowed...), rules("Forbidden", h.Authority.Forbidden...),
		rules("Needs approval", h.Authority.NeedsApproval...),
		text("Network", h.Authority.Network), text("Credentials", h.Authority.Credentials),
		text("Time budget", h.Authority.TimeBudget), text("Rollback", h.Authority.Rollback),
		{"Owners", owners(h.Authority.Owners)}, text("Integration owner", h.Authority.IntegrationOwner),
		spans("Performed", h.Performed...), spans("Tools used", h.ToolsUsed...),
		text("Next action", h.Next.Action), text("Next owner", h.Next.Owner),
		text("Done when", h.Next.DoneWhen), spans("Next gates", h.Next.Gates...),
		rules("Allowed next", h.Next.Allowed...), rules("Forbidden next", h.Next.Forbidden...),
		rules("Needs approval next", h.Next.NeedsApproval...),
		text("Assumptions", h.Assumptions...), text("Risks", h.Risks...), text("Open questions", h.OpenQuestions...),
		text("Left out", h.Omitted...), {"Context", each(h.Context, reference)}, text("History", h.History...),
	}
}

func isEmpty(text string) bool { return text == "" }

func changedFile(f comments.ChangedFile) string { return code(f.Path) + inParentheses(f.Why) }

func each[From, To any](items []From, show func(From) To) []To {
	shown := make([]To, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}

// inParentheses puts the remarks that are not empty in parentheses.
func inParentheses(remarks ...string) string {
	remarks = slices.DeleteFunc(remarks, isEmpty)
	if len(remarks) == 0 {
		return ""
	}
	return " (" + prose(strings.Join(remarks, "; ")) + ")"
}

// rule marks the actions that we cannot observe, so that nobody thinks that they were checked.
func rule(text string) string {
	return strings.Join(each(action.Parse(text), func(a action.Action) string {
		switch {
		case a.Kind == action.Text:
			return prose(a.String()) + " (kept as text; cannot be observed)"
		case !a.Observable():
			return code(a.String()) + " (cannot be observed)"
		}
		return code(a.String())
	}), ", ")
}

var plainURL = regexp.MustCompile(`^https?://[\w.:/?=&%+,;~#-]{1,300}$`)

func reference(r comments.Reference) string {
	shown := strings.TrimSpace(code(r.Path) + " " + code(r.Commit))
	switch {
	case plainURL.MatchString(r.URL) && !backlink.MatchString(r.URL):
		shown += " <" + r.URL + "> (link not checked)"
	case r.URL != "":
		shown += " " + code(r.URL) + " (link not checked)"
	}
	return strings.TrimSpace(shown + inParentheses(r.Note, r.Date))
}

func decision(d comments.Decision) string {
	rejected := ""
	if len(d.Rejected) > 0 {
		rejected = "rejected: " + strings.Join(d.Rejected, ", ")
	}
	return prose(d.Decision) + inParentheses(d.Standing, d.Reason, rejected, d.Source)
}

func blocker(b comments.Blocker) string {
	if b.NeedsHuman {
		return prose(b.Blocker) + inParentheses(b.ID, "needs a person")
	}
	return prose(b.Blocker) + inParentheses(b.ID)
}

func owners(globs map[string][]string) []string {
	return each(slices.Sorted(maps.Keys(globs)), func(writer string) string {
		return prose(writer) + ": " + code(strings.Join(globs[writer], ", "))
	})
}
