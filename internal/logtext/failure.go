package logtext

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
)

// A Severity says how surely a line reports a failure.
type Severity int

// The severities. Passing tests print errors too, so an error counts for less than a failed test.
const (
	Harmless Severity = iota
	ReportsError
	ReportsFailure
)

// maxLineBytes is how much of a line is read.
const maxLineBytes = 2000

var (
	// cues has a part of every line that failureMark or errorMark matches. Searching for them is far quicker.
	cues        = strings.Fields("ail AIL not rror RROR atal ATAL anic Traceback ✗ ✖ ✕ × ✘ ❌")
	failureMark = regexp.MustCompile(`\bFAIL(ED|URES?)?\b|^\W*(not ok\b|(?i:fail(ed|ure)?)[:)\]!])|^\s*[✗✖✕×✘❌]|` +
		`\bAssertionError\b|^panic: |(\.\.\.|:) ?(?i:failed)$`)
	errorMark = regexp.MustCompile(`(?i:\b(error|fatal))( ?\[\w+\]| [A-Z]+\d+)?:|\wError:|\b(ERROR|FATAL)\b|^Traceback `)
	// passMark matches the line of a test that starts, passes or is skipped, whatever its name says.
	passMark = regexp.MustCompile(`^\W*((?i:ok|pass(ed)?|skip(ped)?)\b|RUN |CONT |PAUSE |NAME |Subtest: )|^\s*[✓✔✅]|` +
		`\b(PASSED|SKIPPED|XFAIL)\b|(\.\.\.|:) ?(?i:ok|pass(ed)?)$|# (TODO|SKIP)\b`)
	noFailures = regexp.MustCompile(
		`(?i)\b(0|no) (errors?|fail(ed|ures?)?)\b|\b(errors?|fail(ed|ures?)?)(: *|=| +)(0|none|nil)\b`)
	expectation = regexp.MustCompile(`(?i)\bexpected\b`)
)

// MayReport is a quick test of many lines at once. If it is false, they are all Harmless.
func MayReport(text string) bool {
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(text, cue) })
}

// SeverityOf judges one line of output, whatever printed it.
func SeverityOf(line string) Severity {
	if !MayReport(line) {
		return Harmless
	}
	line = shown(line)
	switch {
	case passMark.MatchString(line):
		return Harmless
	case failureMark.MatchString(noFailures.ReplaceAllString(line, "")):
		return ReportsFailure
	case errorMark.MatchString(noFailures.ReplaceAllString(line, "")):
		return ReportsError
	}
	return Harmless
}

// shown is a line as a terminal would leave it.
func shown(line string) string {
	line = strings.TrimRight(line, "\r\n ")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	line = line[:min(len(line), maxLineBytes)]
	if strings.Contains(line, "\x1b") {
		return words.WithoutEscapeCodes(line)
	}
	return line
}

// FirstFailure finds the line of a failed command's output that best shows why, or -1 if all are empty.
// tests are those that its runner reported as failed.
func FirstFailure(lines []string, tests []FailedTest) int {
	if at := firstFailedTest(lines, tests); at >= 0 {
		return at
	}
	firstError := -1
	for i, line := range lines {
		severity := SeverityOf(line)
		if severity == ReportsFailure {
			return i
		}
		if severity == ReportsError && firstError < 0 {
			firstError = i
		}
	}
	if firstError >= 0 {
		return firstError
	}
	return lastWords(lines)
}

// lastWords finds the first complaint near the end, where a command says why it stops, or else the last line.
func lastWords(lines []string) int {
	const lastLines = 40
	last := -1
	for i := max(0, len(lines)-lastLines); i < len(lines); i++ {
		shape := Shape(shown(lines[i]))
		if shape == "" {
			continue
		}
		last = i
		isComplaint := complains.MatchString(shape) || expectation.MatchString(shape)
		isGoodNews := succeeds.MatchString(shape) && !failureMark.MatchString(shape)
		if isComplaint && !isGoodNews && !noFailures.MatchString(lines[i]) && !isRoutine(lines[:i], shape) {
			return i
		}
	}
	return last
}

// isRoutine reports whether lines of this shape come so often that the command evidently goes on after one.
func isRoutine(lines []string, shape string) bool {
	const lookBack, often = 100, 5
	same := 0
	for _, line := range lines[max(0, len(lines)-lookBack):] {
		if Shape(shown(line)) == shape {
			same++
		}
	}
	return same >= often
}
