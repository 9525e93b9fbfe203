package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
)

func verdictSaying(words string) checks.Verdict {
	return checks.Verdict{
		Outcome:  checks.Fail,
		Findings: []checks.Finding{{Code: "check_failed", Level: checks.LevelFail, Title: words, Message: words, Fix: words, Excerpt: words, Repairable: true}},
		Checks: []checks.Check{
			{Name: words, Run: words + " ", Dir: words, Reason: words, Observed: checks.CouldNotRun, Result: &checks.Result{Output: words}},
			{Run: words, Observed: checks.ObservedFailed, Result: &checks.Result{Output: words}},
		},
		Claims:      []checks.Claim{{Text: words, Status: checks.ClaimRefuted, Found: words}},
		Statements:  []checks.Statement{{Text: words, Status: checks.StatementNotChecked, Found: words}},
		TestChanges: changesSaying(words, 2),
		Probes: &checks.Probes{
			NewTests: []checks.NewTest{{Name: words}}, Notes: []string{words},
			Files:   []checks.ProbedFile{{Path: words, Lines: []checks.ProbedLine{{State: checks.LineMissed, Text: words}}}},
			Mutants: []checks.Mutant{{Path: words, Old: words, New: words}},
		},
		Current: &checks.Revision{Handoff: &comments.Handoff{
			Brief: words, Risks: []string{words, words}, Artifacts: []comments.Reference{{URL: words}},
		}},
	}
}

func changesSaying(words string, count int) *checks.TestChanges {
	names := slices.Repeat([]string{words}, count)
	edit := checks.TestEdit{Path: words, Test: words, Old: words, New: words}
	return &checks.TestChanges{
		Added: names, Removed: names, Skipped: names, Changed: names, NewlyFailing: names,
		Expectations: slices.Repeat([]checks.Expectation{{TestEdit: edit}}, count),
	}
}

func pages(v checks.Verdict) []string {
	page := CheckPage(v.Checks[0])
	summary, _ := GateSummary(v)
	return []string{Comment(v), RepairRequest(v, 1, 3), summary, page.Summary, page.Text, ProbesPage(*v.Probes).Summary}
}

func TestUsersTextStaysText(t *testing.T) {
	for _, words := range []string{
		"[x](https://example.com) ![x](https://example.com/x.png)", "<img src=x>", "` <img src=x>", "`` ` <img src=x> `",
		"\n```\n<img src=x>\n````\n<img src=x>", "@maintainer and `@claude`", "a\n/close",
	} {
		v := verdictSaying(words)
		if strings.Contains(Comment(v), "\n/") {
			t.Errorf("%q starts a line of the comment with a command", words)
		}
		for _, page := range pages(v) {
			if strings.Contains(page, "@m") || strings.Contains(page, "@c") {
				t.Errorf("%q mentions someone in:\n%s", words, page)
			}
			source := []byte(page)
			_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, _ bool) (ast.WalkStatus, error) {
				markup := n.Kind() == ast.KindLink || n.Kind() == ast.KindImage
				switch n := n.(type) {
				case *ast.RawHTML:
					markup = strings.Contains(string(n.Segments.Value(source)), "img")
				case *ast.HTMLBlock:
					markup = strings.Contains(string(n.Lines().Value(source)), "img")
				}
				if markup {
					t.Errorf("%q became %s in:\n%s", words, n.Kind(), page)
				}
				return ast.WalkContinue, nil
			})
		}
	}
}

func TestEveryPageFits(t *testing.T) {
	v := verdictSaying(strings.Repeat("語@a`", 5_000))
	for range 30 {
		v.Findings, v.Checks = append(v.Findings, v.Findings[0]), append(v.Checks, v.Checks[0])
	}
	for _, page := range pages(v) {
		if len(page) > maxBytes || !utf8.ValidString(page) {
			t.Errorf("%d bytes, valid UTF-8: %t", len(page), utf8.ValidString(page))
		}
	}
}

func TestTheZeroVerdictIsShownAsBlocked(t *testing.T) {
	if doc := JSON(checks.Verdict{}); doc.Verdict != "blocked" || doc.Title != "Not verified" {
		t.Errorf("got %+v", doc)
	}
}

func TestGateSummaryReturnsOnlyTheFindingsThatItShows(t *testing.T) {
	const count = 100
	id := func(i int) string { return fmt.Sprintf("f%07d", i) }
	var v checks.Verdict
	for i := range count {
		// Mentions grow when they are broken, and each message quotes the id of the last finding.
		message := id(count-1) + strings.Repeat(" @a", 1_000)
		v.Findings = append(v.Findings, checks.Finding{ID: id(i), Level: checks.LevelReview, Message: message})
	}
	markdown, shown := GateSummary(v)
	if len(shown) == 0 || len(shown) == count {
		t.Fatalf("%d of %d findings are shown", len(shown), count)
	}
	markdown = Clip(markdown, 5_000)
	for i := range count {
		if got, want := strings.Contains(markdown, "id `"+id(i)+"`"), i < len(shown); got != want {
			t.Errorf("finding %d: in the text %t, returned %t", i, got, want)
		}
	}
}

func TestTheCommentOpensWithWhatFailed(t *testing.T) {
	known := &checks.Tests{Failed: 1, Failures: []checks.TestFailure{{Name: "TestTax", Message: "got 41, want 42"}}}
	for want, result := range map[string]checks.Result{
		"`TestTax`: `got 41, want 42`": {ExitCode: 1, Tests: known},
		"`FAIL tax: got 41`":           {ExitCode: 1, Output: "ok add\n\x1b[31mFAIL\x1b[0m tax: got 41\nmake: *** Error 1\n"},
		"`41 is not 42`":               {ExitCode: 1, Output: "starting\n41 is not 42\n"},
	} {
		check := checks.Check{Run: "make test", Claimed: comments.Passed, Observed: checks.ObservedFailed, Result: &result}
		lines := strings.Split(Comment(checks.Verdict{Outcome: checks.Fail, Checks: []checks.Check{check}}), "\n")
		if firstRow := lines[5]; !strings.Contains(firstRow, want) {
			t.Errorf("the first row lacks %s: %s", want, firstRow)
		}
	}
}
