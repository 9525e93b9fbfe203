package checks

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	maxQuoted = 300
	maxTitled = 70
	maxListed = 8
)

// code sets a user's text between backticks, on one line, so that it stays text.
func code(text string) string { return quoted(text, maxQuoted) }

// brief is code for a title.
func brief(text string) string { return quoted(text, maxTitled) }

func quoted(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.ReplaceAll(strings.Join(words, " "), "`", "'"))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return "`" + string(runes) + "`"
}

// listed names the first few items and counts the rest.
func listed(items []string) string {
	var names []string
	for _, item := range items[:min(len(items), maxListed)] {
		names = append(names, code(item))
	}
	if rest := len(items) - maxListed; rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), rest)
	}
	return strings.Join(names, ", ")
}

// firstOf is listed for a title.
func firstOf(items []string) string {
	if len(items) == 0 {
		return "nothing"
	}
	if len(items) == 1 {
		return brief(items[0])
	}
	return fmt.Sprintf("%s and %d more", brief(items[0]), len(items)-1)
}

func paths(changes []Change) []string {
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Path
	}
	return names
}

// String gives the line, where there is one, and the cause.
func (p Problem) String() string {
	if p.Line == 0 {
		return p.Cause
	}
	return fmt.Sprintf("line %d: %s", p.Line, p.Cause)
}
