package logtext

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A FailedTest is a failure as package testrun read it. Load is set if the tests did not compile or load.
type FailedTest struct {
	Name, Message string
	Load          bool
}

// How many lines a test's message may stand before and after its name.
const (
	messageBefore = 10
	messageAfter  = 60
)

var (
	// heading matches how pytest, Mocha, RSpec and Jest start the account of a failure.
	heading = regexp.MustCompile(`^_+ .* _+$|^\s*(\d+\)|●) `)
	// groups and qualifiers match what stands before a test's own title in its name.
	groups     = regexp.MustCompile(`^.*( > | › )|^[^\[]*::`)
	qualifiers = regexp.MustCompile(`^.* |^[^/\[(]*\.`)
)

// title is the part of the name that the runner prints with each mention of the test.
func (t FailedTest) title() string {
	if title := groups.ReplaceAllString(t.Name, ""); title != t.Name {
		return title
	}
	return qualifiers.ReplaceAllString(t.Name, "")
}

// isQuotedBy reports whether a line has the start of the message.
func (t FailedTest) isQuotedBy(line string) bool {
	first, _, _ := strings.Cut(t.Message, "\n")
	return first != "" && strings.Contains(shown(line), first)
}

// firstFailedTest finds where the first of the tests to fail is described, or -1.
func firstFailedTest(lines []string, tests []FailedTest) int {
	var first []int
	var firstTest FailedTest
	reports := reportingLines(lines, tests)
	for _, test := range tests {
		if mentions := test.mentions(lines, reports); len(mentions) > 0 && (first == nil || mentions[0] < first[0]) {
			first = mentions
			firstTest = test
		}
	}
	if first == nil {
		return -1
	}
	// A runner may name a test as it fails, and say why only thousands of lines later, or earlier.
	for _, at := range first {
		near := lines[max(0, at-messageBefore):min(len(lines), at+messageAfter)]
		if slices.ContainsFunc(near, firstTest.isQuotedBy) {
			return at
		}
	}
	at := slices.IndexFunc(lines, firstTest.isQuotedBy)
	if at >= 0 && !slices.ContainsFunc(lines[at+1:], firstTest.isQuotedBy) {
		return at
	}
	return first[0]
}

// reportingLines lists the lines that may say that a test has failed.
func reportingLines(lines []string, tests []FailedTest) (found []int) {
	const most = 2000
	for i := 0; len(tests) > 0 && i < len(lines) && len(found) < most; i++ {
		if SeverityOf(lines[i]) != Harmless || heading.MatchString(shown(lines[i])) {
			found = append(found, i)
		}
	}
	return found
}

// mentions lists those of the reporting lines that name the test. What did not load is known by its message.
func (t FailedTest) mentions(lines []string, reports []int) (found []int) {
	if t.Load {
		if at := slices.IndexFunc(lines, t.isQuotedBy); at >= 0 {
			return []int{at}
		}
	}
	title := strings.ToValidUTF8(t.title(), "")
	whole := regexp.MustCompile(`(^|[^\w/])` + regexp.QuoteMeta(title) + `($|[^\w/])`)
	for _, at := range reports {
		if line := shown(lines[at]); title != "" && strings.Contains(line, title) && whole.MatchString(line) {
			found = append(found, at)
		}
	}
	return found
}
