package brief

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	maxReplies   = 3
	maxCodeLines = 4
	// maxUnknown is how many threads are shown of people who may be strangers.
	maxUnknown = 10
)

// An openThread is a review thread that is not known to be resolved.
type openThread struct {
	github.ReviewThread
	// unresolved is set if GitHub said so.
	unresolved bool
}

// readThreads lists the open threads, outdated ones last, with a note on what GitHub would not say.
func (s *state) readThreads(ctx context.Context) (open []openThread, note string) {
	all, err := s.pull.Client.ReviewThreads(ctx, s.pull.Number)
	if err != nil {
		return nil, unread("The review comments", err)
	}
	if len(all) == 0 {
		return nil, ""
	}
	resolutions, err := s.pull.Client.ResolvedThreads(ctx, s.pull.Number)
	var outdated []openThread
	for _, thread := range all {
		switch resolved, known := resolutions.Of(thread); {
		case resolved:
		case thread.Outdated:
			outdated = append(outdated, openThread{thread, known})
		default:
			open = append(open, openThread{thread, known})
		}
	}
	open = append(open, outdated...)
	if slices.ContainsFunc(open, mayBeResolved) {
		note = "Whether these are resolved is not known, so some may be."
	}
	if err != nil {
		note += " " + unread("The GraphQL API, which says so,", err)
	}
	return open, note
}

func mayBeResolved(t openThread) bool { return !t.unresolved }

// leader is the comment that gives a thread its rank. A maintainer's reply raises a stranger's thread,
// but the author's does not.
func (p people) leader(t openThread) github.Comment {
	leader := t.Comments[0]
	for _, reply := range t.Comments[1:] {
		if p.rank(reply) < p.rank(leader) && reply.Author.ID != p.author.ID {
			leader = reply
		}
	}
	return leader
}

// threads takes them in the order of their ranks.
func (p people) threads(threads []openThread, note string) part {
	limit := maxListed
	isUnknown := func(t openThread) bool { return p.rank(p.leader(t)) == unknownAccess }
	if known := slices.IndexFunc(threads, isUnknown); known >= 0 {
		limit = min(limit, known+maxUnknown)
	}
	lines := append([]string{note}, firstOf(threads, limit, "on the pull request", p.thread)...)
	if slices.ContainsFunc(threads, mayBeResolved) {
		return part{lines: lines, open: counted(len(threads), "review comment", " not known to be resolved")}
	}
	return part{lines: lines, open: counted(len(threads), "unresolved review comment", "")}
}

func (p people) thread(t openThread) string {
	first := t.Comments[0]
	lines := []string{
		fmt.Sprintf("%s, %s: %s", place(t.ReviewThread), p.name(first), p.quote(first)),
		after("Code: ", commentedCode(t.ReviewThread)),
	}
	replies := slices.Clone(t.Comments[1:])
	slices.Reverse(replies)
	shown := p.ranked(replies)
	shown = shown[:min(len(shown), maxReplies)]
	slices.SortFunc(shown, func(a, b github.Comment) int { return cmp.Compare(a.ID, b.ID) })
	for _, reply := range shown {
		lines = append(lines, fmt.Sprintf("Reply by %s: %s", p.name(reply), excerpt(reply.Body, shortText)))
	}
	if rest := len(replies) - len(shown); rest > 0 {
		lines = append(lines, fmt.Sprintf("%s in the thread: %s", words.Count(rest, "more comment"), plain(first.URL)))
	}
	return strings.Join(withoutEmpty(lines), "\n  ")
}

// place names a thread's file and lines.
func place(t github.ReviewThread) string {
	text := data(fmt.Sprintf("%s:%d-%d", t.Path, t.StartLine, t.Line))
	if t.Line == 0 {
		text = data(t.Path)
	} else if t.StartLine == t.Line {
		text = data(fmt.Sprintf("%s:%d", t.Path, t.Line))
	}
	if t.OnOldSide {
		text += " as it was before the pull request"
	}
	if t.Outdated {
		text += " (outdated: the code has changed" + after(" since ", short(t.Commit)) + ")"
	}
	return text
}

// commentedCode is the last of the lines that a thread is about, as the reviewer saw them.
func commentedCode(t github.ReviewThread) string {
	otherSide := "-"
	if t.OnOldSide {
		otherSide = "+"
	}
	var lines []string
	for line := range strings.Lines(t.Hunk) {
		isCode := strings.ContainsAny(line[:1], " +-")
		if isCode && line[:1] != otherSide {
			lines = append(lines, line[1:])
		}
	}
	// A secret of several lines is recognised only as a whole.
	lines = strings.Split(strings.TrimSuffix(secret.Conceal(strings.Join(lines, "")), "\n"), "\n")
	count := min(max(t.Line-t.StartLine+1, 1), maxCodeLines, len(lines))
	return mark(cut(plain(strings.Join(lines[len(lines)-count:], "\n")), shortText))
}
