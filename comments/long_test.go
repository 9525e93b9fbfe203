package comments

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// numbered repeats a piece up to a size, with a new number each time.
func numbered(piece string, size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		text.WriteString(strings.ReplaceAll(piece, "#", strconv.Itoa(i)))
	}
	return text.String()
}

func binding(h *Handoff) []any {
	return []any{h.Form, h.Verification, h.Claims, h.Statements, h.Authority, h.Blockers, h.Branch}
}

func TestPaddingHidesNothing(t *testing.T) {
	const said = "## Handoff\nThe work is on branch fix/cache. Only `a.go` changed.\n\n## Testing\n`make test`\n\n" +
		"- `make lint` failed\n\nThe e2e tests pass on Windows. The page rendered correctly.\n\n" +
		"## Forbidden\n- merge\n\n## Notes\n"
	want, err := Read(said)
	if err != nil || len(want.Verification) != 2 || len(want.Claims) != 2 || len(want.Statements) != 1 {
		t.Fatalf("alone, it is %+v, %v", want, err)
	}
	for name, piece := range map[string]string{
		"paragraphs":         "The cache keeps `record#` for later.\n\n",
		"one paragraph":      "The cache keeps record # for later. ",
		"a list":             "- record number #\n",
		"one line":           "A request can fail at any time. ",
		"likely statements":  "Record # is not new.\n\n",
		"words of a verdict": "Pass the flag # to it.\n\n",
	} {
		padding := numbered(piece, 40<<10)
		got, err := Read(padding + "\n\n" + said + padding)
		if err != nil || !reflect.DeepEqual(binding(got), binding(want)) {
			t.Errorf("among %s: got %.200v, %v; want %+v", name, got, err, want)
		}
	}
}

func TestStatementsHideNoLaterOne(t *testing.T) {
	const last = "No tests were removed"
	updates := numbered("- Updated `file#.go`\n", 5000)
	for name, text := range map[string]string{
		"a report":       updates + "\n" + last,
		"beside a block": fenced("brief: own") + updates + "\n" + last,
		"in a block":     fenced("brief: own\ncompleted:\n" + updates + "- " + last),
	} {
		h, err := Read(text)
		if err != nil || !slices.Contains(h.Statements, Statement{last}) {
			t.Errorf("%s: it is not read: %v", name, err)
		}
	}
}

func TestAReportIsReadBeforeAHugeLog(t *testing.T) {
	const report = "## Testing\n- `make test` passed\n\n## Output\n"
	const size = 70 << 10
	for name, log := range map[string]string{
		"a fence":         "```\n" + numbered("ok  example.com/shop/part# 0.1s\n", size) + "```\n",
		"no fence":        numbered("--- PASS: TestPart# (0.00s)\n", size),
		"a table":         "| Test | Result |\n|---|---|\n" + numbered("| TestPart# | passed |\n", size),
		"many prompts":    "```\n" + numbered("$ cat part#\n", 8<<10) + "```\n",
		"many short rows": "```\n" + strings.Repeat("- 1\n", maxContainers+1) + "```\n",
	} {
		h, err := Read(report + log)
		if err != nil || len(h.Verification) != 1 || h.Verification[0].Run != "make test" {
			t.Errorf("%s: got %.200v, %v", name, h, err)
		}
	}
}

// A person's pull request is judged only if its handoff is more than a report, so the error must keep the form.
func TestATextPastALimitIsAnInvalidHandoff(t *testing.T) {
	const title = "## Handoff\n"
	statements := numbered("- Updated `file#.go`\n", 30*maxStatements)
	for name, c := range map[string]struct {
		text, cause string
		form        Form
	}{
		"statements":     {title + statements, "1,000 statements", FormSections},
		"beside a block": {fenced("brief: own") + statements, "1,000 statements", FormBlock},
		"a report":       {statements, "1,000 statements", FormReport},
		"checks":         {title + "## Testing\n```\n" + numbered("$ make part#\n", 1000), "20 checks", FormSections},
		"one sentence":   {title + "Ran " + numbered("`ls part#`, ", 5000) + "`make test`.", "20 checks", FormSections},
		"rules":          {title + numbered("Do not edit `part#.go`.\n\n", 8000), "200 actions", FormSections},
		"lists":          {strings.Repeat("- - - a\n", maxContainers/4), "too many lists", FormSections},
	} {
		var invalid *Error
		_, err := Read(c.text)
		if !errors.As(err, &invalid) || !strings.Contains(invalid.Cause, c.cause) || invalid.Form != c.form {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

func TestManyLinesHideNoBlockOrCommand(t *testing.T) {
	for _, padding := range []string{strings.Repeat("a\n", 60_000), strings.Repeat("> - - a\n", maxContainers/3)} {
		text := padding + "\n" + fenced("brief: own") + "\n/handoff retry\n"
		if h, err := Read(text); err != nil || h == nil || h.Brief != "own" {
			t.Errorf("after %.10q: got %+v, %v", padding, h, err)
		}
		if got := Commands(text); len(got) != 1 {
			t.Errorf("after %.10q: got the commands %v", padding, got)
		}
	}
}

func TestOnlyRepeatsInARowAreLeftOut(t *testing.T) {
	for text, want := range map[string]string{
		"aaaaab":       "aab",
		"xababababay":  "xababay",
		"abcabcabcabc": "abcabc",
		"apbpcpdp":     "apbpcpdp",
		"aabaabaabaab": "aabaab",
	} {
		if got := withoutRepeats([]byte(text), func(a, b *byte) bool { return *a == *b }); string(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSentences(t *testing.T) {
	for _, want := range [][]string{
		{"One.", "**Two!**", "Three?", "four"},
		{"Use e.g. this, approx. that (not. here) `a. b` ./... too.", "Next"},
		{"一。", "二！", "三"},
	} {
		if got := sentences(strings.Join(want, " ")); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
