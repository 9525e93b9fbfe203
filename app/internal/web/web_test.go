package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/app/internal/signin"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
)

func TestPaint(t *testing.T) {
	for text, want := range map[string][]span{
		"a\x1b[1;31mb\x1b[22mc\x1b[md":           {{"", "a"}, {"ink1 bold", "b"}, {"ink1", "c"}, {"", "d"}},
		"\x1b[92;104ma\x1b[39;49mb":              {{"ink10 paper12", "a"}, {"", "b"}},
		"\x1b[38;5;196;1ma\x1b[0;38;2;0;200;0mb": {{"ink1 bold", "a"}, {"ink2", "b"}},
		"\x1b[38:2::0:0:255ma\x1b[38;5;240mb":    {{"ink4", "a"}, {"ink8", "b"}},
		"\x1b[38;5ma\x1b[38;2;1mb":               {{"", "ab"}},
		"\x1b[32m1%\r\x1b[K100%\r\nnext\n":       {{"ink2", "100%\nnext\n"}},
		"\x1b]8;;https://x.test\x07a\x1b(B\x1b":  {{"", "a"}},
		"a\u202eb\x00\x1b[8mc":                   {{"", "abc"}},
	} {
		if got := paint(text); !slices.Equal(got, want) {
			t.Errorf("paint(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestColourOutlastsAPieceButNotAStep(t *testing.T) {
	logs := joinPieces([]store.LogPiece{{}, {Text: "\x1b[31ma\n"}, {Text: "b\n"}, {Step: 1}, {Step: 1, Text: "c\n"}})
	if len(logs) != 2 || !slices.Equal(logs[0].Spans, []span{{"ink1", "a\n"}, {"ink1", "b\n"}}) || !slices.Equal(logs[1].Spans, []span{{"", "c\n"}}) {
		t.Errorf("got %d logs, the first %v", len(logs), logs[0])
	}
}

func TestALaterPieceRedrawsAnUnfinishedLine(t *testing.T) {
	logs := joinPieces([]store.LogPiece{{}, {Text: "a\n1%"}, {Text: "\r2%\r"}, {Text: "3%\r"}, {Text: "\nb"}})
	shown := ""
	for _, span := range logs[0].Spans {
		shown += span.Text
	}
	if shown != "a\n3%\nb" {
		t.Errorf("got %q", shown)
	}
}

func TestOnlyWebAddressesAreLinks(t *testing.T) {
	for _, address := range []string{"javascript:alert(1)", "javascript://x.test/%0aalert(1)", "mailto:a@x.test", "//x.test", "/logout", "https:logout"} {
		if link(address) != "" {
			t.Errorf("%q is a link", address)
		}
	}
	if link("https://x.test/a") == "" {
		t.Error("a web address is no link")
	}
}

func TestTimelineShowsRepeatedRulesAndWhatChanged(t *testing.T) {
	authority := comments.Authority{Rules: comments.Rules{Forbidden: []string{"force_push"}}}
	var view pullView
	view.Verdict.Chain = []checks.Link{{Said: &comments.Handoff{
		Verification: []comments.Check{{Run: "unit", Result: comments.Failed}, {Run: "lint", Result: comments.Passed}},
		Blockers:     []comments.Blocker{{ID: "k", Blocker: "No key"}}, Authority: authority,
	}}, {}, {Said: &comments.Handoff{
		Verification: []comments.Check{{Run: "unit", Result: comments.Passed}},
		Resolved:     []string{"k"}, Authority: authority, Next: comments.Next{Gates: []string{"soak"}},
	}}}
	last := view.Timeline()[2]
	var got []string
	for _, c := range slices.Concat(last.Checks, last.Rules, last.Blockers) {
		got = append(got, fmt.Sprintf("%s: %s", c.Subject, c.Label))
	}
	if want := "unit: claimed failed, now passed; lint: dropped; force_push: forbidden; soak: must pass next; No key: said resolved"; strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPullPageShowsEachKindOfVerdict(t *testing.T) {
	const planted = "<b id=planted>"
	blocks := []checks.Finding{{Level: checks.LevelFail, Title: planted, Message: planted, Fix: planted, Diff: "-" + planted + "\n+new\n"}}
	texts, references := []string{planted}, []comments.Reference{{Path: planted, URL: planted, Note: planted}}
	for want, v := range map[string]checks.Verdict{
		"the policy does not apply":   {Outcome: checks.Pass, Exempt: true},
		"too late to block":           {Outcome: checks.Fail, Merged: true, Findings: blocks},
		"queue it again":              {Outcome: checks.Fail, Group: true, Findings: blocks},
		"so the merge is not blocked": {Outcome: checks.Fail, ReportOnly: true, Findings: blocks},
		"<strong>admin</strong> overrode": {Outcome: checks.Pass, PermittedBy: planted,
			Findings: []checks.Finding{{Level: checks.LevelFail, Lifted: &checks.Approval{By: "admin", Override: "abc", Reason: planted}}}},
		"awaited": {Outcome: checks.Running, Checks: []checks.Check{{Name: planted, Run: "make", Dir: planted, CI: planted, Required: true}}},
		"2 tests: 2 passed": {Outcome: checks.Pass, Claims: []checks.Claim{{Text: planted, Kind: comments.KindVerified, By: texts}},
			Checks: []checks.Check{{Services: texts, Reason: planted, Result: &checks.Result{Tests: &checks.Tests{Passed: 2, Totals: []int{2}}}}}},
		"cannot be observed": {Outcome: checks.Pass, Rules: []checks.Rule{{Kind: "forbidden", Action: "spend", Source: planted}}},
		"its restrictions still apply": {Outcome: checks.Pass, Chain: []checks.Link{{Deleted: true}, {From: planted, Changed: slices.Repeat(texts, 20),
			Said: &comments.Handoff{Objective: planted, Omitted: texts, Artifacts: references, Decisions: []comments.Decision{{Decision: planted, Reason: planted}}}}}},
	} {
		response := httptest.NewRecorder()
		read("pull*.html").Write(response, http.StatusOK, pullView{visit: visit{Visitor: &signin.Visitor{}}, Subject: store.MergeGroup("abc"), Judged: true, Report: store.Report{Verdict: v}})
		if body := response.Body.String(); !strings.Contains(body, want) || strings.Contains(body, planted) {
			t.Errorf("the page lacks %q, or has markup:\n%s", want, body)
		}
	}
}

func TestPullPageShowsWhatHappenedToTheTests(t *testing.T) {
	const planted = "<b id=planted>"
	bent := checks.TestEdit{
		Kind: checks.EditExpectation, Path: planted, Line: 9, Test: planted, Old: "42" + planted, New: "41" + planted,
	}
	gone := checks.TestEdit{Kind: checks.EditExpectation, OldPath: "gone_test.go", Old: "check()"}
	unneeded := slices.Repeat([]checks.Expectation{{TestEdit: gone}}, 51)
	view := pullView{visit: visit{Visitor: &signin.Visitor{}}, Subject: store.PullRequest(1), Judged: true}
	view.Verdict.TestChanges = &checks.TestChanges{
		Added:        slices.Repeat([]string{planted}, 23),
		Removed:      []string{"TestGone"},
		Expectations: append(unneeded, checks.Expectation{TestEdit: bent, Needed: true}),
	}
	response := httptest.NewRecorder()
	read("pull*.html").Write(response, http.StatusOK, view)
	body := response.Body.String()
	for _, want := range []string{
		"Tests: 23 added, 1 removed", "<code>TestGone</code>", "and 3 more", "Needed to pass", "42&lt;b", "41&lt;b",
		"Expectation removed", "gone_test.go", "(nothing)", "And 2 more edits.",
	} {
		if !strings.Contains(body, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(body, planted) {
		t.Errorf("the page has markup:\n%s", body)
	}
}

func TestPullPageShowsTheProbedDiff(t *testing.T) {
	const planted = "<b id=planted>"
	view := pullView{visit: visit{Visitor: &signin.Visitor{}}, Subject: store.PullRequest(1), Judged: true}
	view.Verdict.Probes = &checks.Probes{
		NewTests: []checks.NewTest{{Name: planted, OnBase: checks.BasePasses}}, Notes: []string{planted},
		Files: []checks.ProbedFile{{Path: planted, Lines: []checks.ProbedLine{
			{Number: 4, State: checks.LineRemoved, Text: "return n"},
			{Number: 4, State: checks.LineRan, Text: "if n > 9 {"},
			{Number: 5, State: checks.LineMissed, Text: planted},
		}}},
		Mutants: []checks.Mutant{{Path: planted, Line: 4, Old: ">", New: ">="}},
	}
	response := httptest.NewRecorder()
	read("pull*.html").Write(response, http.StatusOK, view)
	body := response.Body.String()
	for _, want := range []string{
		"1 of 2 changed lines ran", "passes anyway", `<tr class="ran">`, `<tr class="missed">`, "not run",
		"If <code>&gt;</code> were <code>&gt;=</code> here",
	} {
		if strings.Count(body, want) != 1 {
			t.Errorf("the page does not have %q once", want)
		}
	}
	if strings.Contains(body, planted) {
		t.Errorf("the page has markup:\n%s", body)
	}
}
