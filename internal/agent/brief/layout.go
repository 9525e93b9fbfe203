package brief

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/words"
)

// The sizes, in bytes, leave room for the headings.
const (
	// openingBytes is for the header and the first sections. Claude Code keeps 10,000 characters of a hook's text.
	openingBytes = 9000
	// restBytes keeps the whole brief within the 30,000 characters that it keeps of a command's output.
	restBytes = 18000
)

// A section is a list under a heading, most important line first.
type section struct {
	title string
	// ifEmpty stands in for the lines. Without it, an empty section is left out.
	ifEmpty string
	lines   []string
}

// layOut gives each of the first sections its share of the opening, so that a long one cannot push out the next.
// What does not fit there comes after the rest.
func layOut(header string, first, rest []section) string {
	var b strings.Builder
	b.WriteString(header)
	overflow := writeWithin(&b, first, openingBytes-len(header), "Continued below, with %s.")
	writeWithin(&b, slices.Concat(rest, overflow), restBytes, "Left out to keep this brief short: at least %s.")
	return b.String()
}

// writeWithin writes as much of the sections as fits, and returns the rest. note is the format that counts it.
func writeWithin(b *strings.Builder, sections []section, room int, note string) (overflow []section) {
	for i := range sections {
		sections[i].lines = withoutEmpty(sections[i].lines)
	}
	for i, count := range share(sections, room) {
		s := sections[i]
		lines := slices.Clone(s.lines[:count])
		if rest := s.lines[count:]; len(rest) > 0 {
			lines = append(lines, fmt.Sprintf(note, words.Count(len(rest), "more item")))
			overflow = append(overflow, section{title: s.title + " (continued)", lines: rest})
		}
		if len(lines) > 0 {
			fmt.Fprintf(b, "\n## %s\n- %s\n", s.title, strings.Join(lines, "\n- "))
		} else if s.ifEmpty != "" {
			fmt.Fprintf(b, "\n## %s\n%s\n", s.title, s.ifEmpty)
		}
	}
	return overflow
}

// share says how many lines of each section fit. The next line is always that of the section that stays shortest.
func share(sections []section, room int) []int {
	counts := make([]int, len(sections))
	used := make([]int, len(sections))
	for {
		next := -1
		shortest := 0
		for i, s := range sections {
			if counts[i] == len(s.lines) {
				continue
			}
			size := len(s.lines[counts[i]]) + len("- \n")
			if size <= room && (next < 0 || used[i]+size < shortest) {
				next = i
				shortest = used[i] + size
			}
		}
		if next < 0 {
			return counts
		}
		room -= shortest - used[next]
		used[next] = shortest
		counts[next]++
	}
}

func withoutEmpty(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" })
}
