package brief

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	// maxText and shortText are in characters.
	maxText   = 1500
	shortText = 400
	// maxItems is for a list on one line, and maxListed for one with a line for each item.
	maxItems  = 20
	maxListed = 50
)

var (
	lineBreaks = regexp.MustCompile(`\s*[\n\r\v\f\x{85}\x{2028}\x{2029}]\s*`)
	fences     = regexp.MustCompile("`{3,}|~{3,}")
	codeSpans  = regexp.MustCompile("`([^`]*)`")
)

// plain puts a text on one line, without secrets, hidden characters or anything that could end a mark of data.
func plain(text string) string {
	text = lineBreaks.ReplaceAllString(words.WithoutEscapeCodes(strings.TrimSpace(text)), "\n")
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '«' || r == '»':
			return '"'
		case r == '\t':
			return ' '
		case r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf):
			return -1
		}
		return r
	}, text)
	// Secrets go once hidden characters can no longer split them, and before a cut could.
	text = fences.ReplaceAllString(strings.ReplaceAll(secret.Conceal(text), "\n", " ⏎ "), "'''")
	return cut(text, maxText)
}

func cut(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "… [cut]"
	}
	return text
}

// data marks a text as somebody else's. An empty one stays empty.
func data(text string) string { return mark(plain(text)) }

// excerpt is data for the start of what a reader sees of some Markdown.
func excerpt(markdown string, limit int) string { return mark(cut(plain(visible(markdown)), limit)) }

// mark takes a text that is already plain.
func mark(text string) string {
	if text == "" {
		return ""
	}
	return "«" + text + "»"
}

// sentence sets one of the App's sentences, in which users' text stands between backticks.
func sentence(text string) string { return codeSpans.ReplaceAllString(plain(text), "«$1»") }

// list names the first few items and counts the rest.
func list(items []string) string {
	var shown []string
	for _, item := range items[:min(len(items), maxItems)] {
		shown = append(shown, data(item))
	}
	if rest := len(items) - maxItems; rest > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(shown, ", ")
}

// after puts a label before a text, unless that is empty.
func after(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// each gives every item a labelled line.
func each(label string, items []string) []string {
	lines := firstOf(items, maxListed, "in the handoff", data)
	for i, line := range lines {
		lines[i] = after(label, line)
	}
	return lines
}

// firstOf gives each of the first items a line. A last line counts the rest, and says where they are.
func firstOf[T any](items []T, limit int, where string, line func(T) string) (lines []string) {
	for _, item := range items[:min(len(items), limit)] {
		lines = append(lines, line(item))
	}
	if rest := len(items) - limit; rest > 0 {
		lines = append(lines, fmt.Sprintf("%d more %s", rest, where))
	}
	return lines
}

// short abbreviates a commit. A handoff may put anything in its place.
func short(sha string) string {
	if strings.Trim(strings.ToLower(sha), "0123456789abcdef") != "" {
		return data(sha)
	}
	return sha[:min(len(sha), 7)]
}
