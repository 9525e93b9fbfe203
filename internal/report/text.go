// Package report shows a verdict: as check runs, as one comment, in a terminal and as JSON.
package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
)

// maxBytes is the most that is sent to GitHub in one field.
const maxBytes = 60_000

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$#!]")
	// mention also matches inside code, since other bots read a comment's raw text.
	mention   = regexp.MustCompile(`(^|[^A-Za-z0-9])@([A-Za-z0-9])`)
	backlink  = regexp.MustCompile(`(?i)(#|\bGH-|/(?:issues|pull)/)(\d)`)
	backticks = regexp.MustCompile("`+")
)

// printable drops colours and control characters, which could redraw a terminal.
func printable(text string) string {
	return words.Printable(words.WithoutEscapeCodes(text))
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

// short puts a text on one line of at most limit bytes.
func short(text string, limit int) string { return clip(oneLine(text), limit) }

// prose escapes a user's text, so that Markdown shows it as it is, on one line.
func prose(text string) string { return escape(short(text, 600)) }

func escape(text string) string {
	return markup.ReplaceAllString(backlink.ReplaceAllString(text, "${1}\u200b${2}"), `\$0`)
}

// code puts a user's text in a code span.
func code(text string) string {
	text = short(text, 300)
	if text == "" {
		return ""
	}
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	ticks := fenceFor(text, 1)
	return ticks + " " + text + " " + ticks
}

// cell is code for a table, where a bar ends the cell even inside a span.
func cell(text string) string { return strings.ReplaceAll(code(text), "|", `\|`) }

// sentence escapes one of our own sentences, but keeps its code spans.
func sentence(text string) string {
	parts := strings.Split(oneLine(text), "`")
	for i, part := range parts {
		betweenBackticks := i%2 == 1 && i < len(parts)-1
		if betweenBackticks {
			parts[i] = code(part)
		} else {
			parts[i] = escape(part)
		}
	}
	return strings.Join(parts, "")
}

// fenced puts the end of a text, up to limit bytes, in a fence that the text cannot close.
func fenced(language, text string, limit int) string {
	text = withoutRepeats(strings.TrimRight(text, "\n"))
	text = printable(strings.ToValidUTF8(text[max(0, len(text)-4*limit):], "")) // colours take room too
	text = backticks.ReplaceAllStringFunc(text, func(run string) string { return run[:min(len(run), 20)] })
	if len(text) > limit {
		text = "…" + strings.ToValidUTF8(text[len(text)-limit:], "")
	}
	fence := fenceFor(text, 3)
	return fence + language + "\n" + text + "\n" + fence + "\n"
}

// withoutRepeats replaces the copies of a repeated line with a count, so that the rest stays visible.
func withoutRepeats(text string) string {
	const maxRepeats = 3
	var kept []string
	lines := strings.Split(text, "\n")
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n] == lines[0] {
			n++
		}
		if n > maxRepeats {
			kept = append(kept, lines[0], fmt.Sprintf("[the line above, %d times in all]", n))
		} else {
			kept = append(kept, lines[:n]...)
		}
		lines = lines[n:]
	}
	return strings.Join(kept, "\n")
}

// fenceFor returns a run of backticks that is longer than any in the text.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// clip cuts a text to at most limit bytes, without splitting a character.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}

// sendable is the last step for any Markdown: the result mentions nobody and fits GitHub's limit.
func sendable(markdown string) string { return clip(withoutMentions(markdown), maxBytes) }

func withoutMentions(markdown string) string {
	return mention.ReplaceAllString(strings.ToValidUTF8(markdown, "\uFFFD"), "${1}@\u200b${2}")
}

func duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}
