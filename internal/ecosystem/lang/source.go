package lang

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// Syntax is enough of a language's grammar to tell its code from its comments and strings.
type Syntax struct {
	// Comment matches a whole comment, and Text a whole string. Neither has a group that captures.
	Comment, Text string
	// Expected, if set, matches a comment that holds what a test must print. It counts as a string.
	Expected string
	// Indented is set if indentation, and not braces, shows where a block ends.
	Indented bool
}

// SlashComment and QuotedText are what many languages share.
const (
	SlashComment = `//[^\n]*|/\*(?s:.*?)\*/`
	QuotedText   = `"(?:[^"\\\n]|\\(?s:.))*"|'(?:[^'\\\n]|\\(?s:.))*'`
)

// A Scanner blanks parts of a source file. Lines and offsets stay as they are.
type Scanner struct {
	pattern  *regexp.Regexp
	indented bool
}

// NewScanner returns a Scanner for one syntax.
func NewScanner(s Syntax) Scanner {
	pattern := `(` + s.Comment + `)|` + s.Text
	if s.Expected != "" {
		pattern = s.Expected + `|` + pattern
	}
	return Scanner{regexp.MustCompile(pattern), s.Indented}
}

// Code is a source file in two forms of the same length.
type Code struct {
	// Text has no comments. Shape has nothing between its quotes either.
	Text, Shape string
	// Spans are its comments and strings, in order.
	Spans    []Span
	Indented bool
}

// A Span is the place of a comment or a string.
type Span struct {
	Start, End int
	IsComment  bool
}

// Scan blanks a file's comments and strings.
func (s Scanner) Scan(source []byte) Code {
	text := []byte(string(source))
	shape := []byte(string(source))
	var spans []Span
	for _, at := range s.pattern.FindAllSubmatchIndex(source, -1) {
		span := Span{Start: at[0], End: at[1], IsComment: at[2] >= 0}
		spans = append(spans, span)
		if span.IsComment {
			blank(text[span.Start:span.End])
			blank(shape[span.Start:span.End])
		} else {
			blank(shape[span.Start+1 : span.End-1])
		}
	}
	return Code{Text: string(text), Shape: string(shape), Spans: spans, Indented: s.indented}
}

// HashComments is the syntax of shell scripts and of most configuration, and SlashComments that of most other code.
var (
	HashComments  = NewScanner(Syntax{Comment: `(?m:^|[ \t])#[^!\n][^\n]*`, Text: QuotedText, Indented: true})
	SlashComments = NewScanner(Syntax{Comment: SlashComment, Text: QuotedText})
)

func blank(text []byte) {
	for i := range text {
		if text[i] != '\n' {
			text[i] = ' '
		}
	}
}

// End returns the offset after the bracket that closes the first one at or after from.
func (c Code) End(from int) int {
	depth := 0
	for i := from; i < len(c.Shape); i++ {
		switch c.Shape[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth <= 0 {
				return i + 1
			}
		}
	}
	return len(c.Shape)
}

// Items splits what is between the bracket at open and its partner at the commas.
func (c Code) Items(open int) (items []string) {
	end := c.End(open) - 1
	start := open + 1
	for i := start; i <= end; i++ {
		switch {
		case i == end || c.Shape[i] == ',':
			if item := OneLine(c.Text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		case strings.IndexByte("([{", c.Shape[i]) >= 0:
			i = min(c.End(i), end) - 1
		}
	}
	return items
}

// OneLine gives the same text for code that differs only in how much space it has.
func OneLine(code string) string { return strings.Join(strings.Fields(code), " ") }

// A DeclaredTest is a test as its source file has it.
type DeclaredTest struct {
	Name string
	// At is the offset of its name.
	At      int
	Skipped bool
	// MayRepeat is set if it may run as several tests, as a table or a loop does.
	MayRepeat bool
}

// A TestPattern finds the tests of a language in which each starts in a known way, and ends where the next starts.
type TestPattern struct {
	// Start matches from a test's first annotation to its name, which is the last group that matches.
	Start *regexp.Regexp
	// Skips and Repeats match anywhere in a test.
	Skips, Repeats *regexp.Regexp
	// End, if set, matches the end of a test that other code follows.
	End *regexp.Regexp
}

// Find lists the tests in order.
func (p TestPattern) Find(code Code) (tests []DeclaredTest) {
	var starts [][]int
	for _, at := range p.Start.FindAllStringSubmatchIndex(code.Text, -1) {
		if inString := strings.TrimSpace(code.Shape[at[0]:at[1]]) == ""; !inString {
			starts = append(starts, at)
		}
	}
	for i, at := range starts {
		end := len(code.Text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		if p.End != nil {
			if found := p.End.FindStringIndex(code.Shape[at[1]:end]); found != nil {
				end = at[1] + found[0]
			}
		}
		whole := code.Shape[at[0]:end]
		for at[len(at)-1] < 0 {
			at = at[:len(at)-2]
		}
		tests = append(tests, DeclaredTest{
			Name: code.Text[at[len(at)-2]:at[len(at)-1]], At: at[len(at)-2],
			Skipped: p.Skips.MatchString(whole), MayRepeat: p.Repeats.MatchString(whole),
		})
	}
	return tests
}

// A Dependency is a package that a manifest asks for.
type Dependency struct {
	Name, Version string
	// Dev is set if only tests or tools need it, and Indirect if only another dependency does.
	Dev, Indirect bool
}

// An API maps each public name to what its callers depend on, such as a function's parameters.
// Each line of such a shape is one aspect, and is empty if it could not be read.
type API map[string]string

// Incidental is the shape of a name that can be used, but is not offered, such as one that a module imports.
const Incidental = "incidental"

// ShapesDiffer reports whether an aspect that both shapes have is not the same.
func ShapesDiffer(a, b string) bool {
	if a == Incidental || b == Incidental {
		return false
	}
	first := strings.Split(a, "\n")
	second := strings.Split(b, "\n")
	for i := range min(len(first), len(second)) {
		if first[i] != second[i] && first[i] != "" && second[i] != "" {
			return true
		}
	}
	return false
}

// A Runner says how a test runner's arguments choose tests. Each list has spaces between its options.
type Runner struct {
	// Command matches its words up to the arguments.
	Command string
	// Selects run only the tests that match their value, and Excludes leave those out.
	Selects, Excludes string
	// Valued are the other options that take a value. Narrows take none, and run only some tests.
	Valued, Narrows string
	// Targets run only one kind of the tests, unless one of AllTargets stands beside them.
	Targets, AllTargets string
	// Folders are the options whose value is a folder of tests.
	Folders string
	// ByPackage is set if a folder stands for its own files only, and "..." for those below it.
	ByPackage bool
	// IgnoresOperands is set if its operands are goals, and choose no tests.
	IgnoresOperands bool
}
