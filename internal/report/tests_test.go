package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/handoff-gate/handoff/checks"
)

func bentTests() checks.Verdict {
	tax := checks.TestEdit{
		Kind: checks.EditExpectation, Path: "tax_test.go", Line: 9, Test: "TestTax",
		Old: "want := 42", New: "want := 41",
	}
	fee := checks.TestEdit{Kind: checks.EditSetup, Path: "fee_test.go", Line: 3, Old: "rate := 1\nfee := 2"}
	const diff = "-want := 42\n+want := 41\n"
	return checks.Verdict{
		Outcome:  checks.NeedsReview,
		Findings: []checks.Finding{{Code: "tests_weakened", Level: checks.LevelReview, Diff: diff}},
		TestChanges: &checks.TestChanges{
			Added:        []string{"TestNew"},
			Changed:      []string{"TestTax"},
			Expectations: []checks.Expectation{{TestEdit: fee}, {TestEdit: tax, Needed: true}},
		},
	}
}

func texts(v checks.Verdict) map[string]string {
	var terminal strings.Builder
	Terminal{Out: &terminal}.Verdict(v)
	gate, _ := GateSummary(v)
	return map[string]string{"the gate": gate, "the comment": Comment(v), "the terminal": terminal.String()}
}

func TestEveryReportCountsTheTestsAndShowsANeededEditOnce(t *testing.T) {
	for name, text := range texts(bentTests()) {
		for _, want := range []string{"Tests: 1 added, 1 expectation changed\n", "-want := 42\n", "+want := 41\n"} {
			if strings.Count(text, want) != 1 {
				t.Errorf("%s must have %q once:\n%s", name, want, text)
			}
		}
	}
	for name, text := range texts(checks.Verdict{}) {
		if strings.Contains(text, "Tests:") {
			t.Errorf("%s counts tests that were not compared:\n%s", name, text)
		}
	}
}

func TestTheGateListsNamesAndOtherEdits(t *testing.T) {
	v := bentTests()
	for i := range 25 {
		v.TestChanges.Removed = append(v.TestChanges.Removed, fmt.Sprint("TestGone", i))
	}
	gate, _ := GateSummary(v)
	for _, want := range []string{
		"- **Added:** `TestNew`\n",
		"`TestGone19`, and 5 more\n",
		"**Setup or input removed** · `fee_test.go:3`\n\n```diff\n-rate := 1\n-fee := 2\n```\n",
	} {
		if !strings.Contains(gate, want) {
			t.Errorf("the gate lacks %q:\n%s", want, gate)
		}
	}
}

func TestLongTestDetailsLeaveRoomForTheRest(t *testing.T) {
	v := checks.Verdict{Commit: "abcdef0", TestChanges: changesSaying(strings.Repeat("語@a`", 5_000), 100)}
	gate, _ := GateSummary(v)
	if len(gate) > 15_000 || !strings.HasSuffix(gate, "more\n\n</details>\n\n<sub>Commit `abcdef0`</sub>\n") {
		t.Errorf("the gate has %d bytes:\n%s", len(gate), gate)
	}
	mark := EditMarks(*v.TestChanges)[0]
	if len(mark.Title) > 255 || len(mark.Message) > 64_000 || !utf8.ValidString(mark.Title+mark.Message) {
		t.Errorf("the mark is %+v", mark)
	}
}

func TestEditMarks(t *testing.T) {
	changes := *bentTests().TestChanges
	changes.Expectations = append(changes.Expectations,
		checks.Expectation{TestEdit: checks.TestEdit{OldPath: "gone_test.go", Old: "check()"}, Needed: true},
		checks.Expectation{TestEdit: checks.TestEdit{Kind: checks.EditBypasses, Path: "a.py", New: "\x1b[2Jreturn"}},
	)
	want := []EditMark{
		{Mark{"tax_test.go", 9, "Expectation changed: TestTax", "Old:\n    want := 42\nNew:\n    want := 41\n\n" +
			"The tests do not pass on the new code without this edit."}, true},
		{Mark{"fee_test.go", 3, "Setup or input removed", "Old:\n    rate := 1\n    fee := 2\n" +
			"New:\n    (nothing)"}, false},
		{Mark{"a.py", 1, "Assertion may be bypassed", "Old:\n    (nothing)\nNew:\n    return"}, false},
	}
	if got := EditMarks(changes); !slices.Equal(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestJSONAlwaysHasEveryListOfTests(t *testing.T) {
	changes := &checks.TestChanges{
		Added: []string{"a"}, Removed: []string{"r"}, Skipped: []string{"s"}, Changed: []string{"c"},
		NewlyFailing: []string{"f"},
	}
	for want, v := range map[string]checks.Verdict{
		`"test_changes":{"added":[],"removed":[],"skipped":[],"changed":[],"newly_failing":[]}`: {},
		`"test_changes":{"added":["a"],"removed":["r"],"skipped":["s"],"changed":["c"],"newly_failing":["f"]},` +
			`"test_summary":"Tests: 1 added, `: {TestChanges: changes},
	} {
		for _, doc := range []any{JSON(v), ReplayJSON([]Replayed{{Verdict: v}})} {
			if got, err := json.Marshal(doc); !strings.Contains(string(got), want) {
				t.Errorf("%s lacks %s (%v)", got, want, err)
			}
		}
	}
}
