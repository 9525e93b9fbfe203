package logtext

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	digits    = regexp.MustCompile(`\d+`)
	complains = regexp.MustCompile(`(?i)\b(error|fail(s|ed|ure)?|not ok|fatal|panic|wrong)\b|\wError\b|[✗✖❌]|^\S+:0[:(]`)
	succeeds  = regexp.MustCompile(`(?i)\b(ok|pass(ed|es)?|success(ful)?|succeeded|done)\b|[✓✔✅]`)
	// tallies matches a summary, whose wording changes with its numbers.
	tallies = regexp.MustCompile(`(?i)(^| )0 (problem|error|warning|issue|file|violation|offense)s?\b`)
	// givesStatus matches the line of a task runner, which comes last whatever has failed.
	givesStatus = regexp.MustCompile(`(?i)\berror 0$|\bexit(ed)? (with )?(code|status)`)
)

// shapes lists the lines that are not empty. All numbers are 0, since positions and counts change with any edit.
func shapes(output string) (lines []string) {
	for line := range strings.Lines(output) {
		if shape := Shape(line); shape != "" {
			lines = append(lines, shape)
		}
	}
	return lines
}

// Shape is what stays the same when a line is printed again, with other numbers.
func Shape(line string) string { return digits.ReplaceAllString(Normalize(line), "0") }

// NewComplaint returns a line of one failure's output that shows another cause than the earlier failure had.
// That is a complaint which the earlier output lacks, or has less often, or else a last line that it lacks.
func NewComplaint(earlier, output string) string {
	known := map[string]int{}
	for _, shape := range shapes(earlier) {
		known[shape]++
	}
	lastNew := ""
	for line := range strings.Lines(output) {
		shape := Shape(line)
		if shape == "" || tallies.MatchString(shape) || givesStatus.MatchString(shape) {
			continue
		}
		known[shape]--
		switch {
		case known[shape] >= 0:
			lastNew = ""
		case complains.MatchString(shape):
			return strings.TrimSpace(line)
		case !succeeds.MatchString(shape):
			lastNew = strings.TrimSpace(line)
		}
	}
	return lastNew
}

// MissingEnd returns the last report of success in a whole output, if another output is that one cut short before it.
func MissingEnd(whole, output string) string {
	lines := shapes(whole)
	printed := shapes(output)
	if len(printed) >= len(lines) || !slices.Equal(printed, lines[:len(printed)]) {
		return ""
	}
	for _, line := range slices.Backward(strings.Split(whole, "\n")) {
		if shape := Shape(line); succeeds.MatchString(shape) && !slices.Contains(printed, shape) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// Successes counts the lines that report one.
func Successes(output string) int {
	return len(slices.DeleteFunc(shapes(output), func(shape string) bool { return !succeeds.MatchString(shape) }))
}
