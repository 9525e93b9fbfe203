package publish

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
)

func plan(verdict checks.Verdict, own ...github.Comment) Writes {
	return Plan(Input{Verdict: verdict, Pull: github.Pull{Number: 7}, Evidence: &gather.Evidence{OwnComments: own}})
}

func TestTheZeroVerdictFailsTheGate(t *testing.T) {
	if gate := plan(checks.Verdict{}).Gate; gate.Conclusion != github.Failure {
		t.Errorf("the conclusion is %q", gate.Conclusion)
	}
}

func TestButtonsCoverOnlyTheFindingsShown(t *testing.T) {
	verdict := checks.Verdict{Outcome: checks.NeedsReview}
	for i := range 500 {
		verdict.Findings = append(verdict.Findings, checks.Finding{
			ID: fmt.Sprintf("%020x", i), Code: "needs_approval", Level: checks.LevelReview, Message: strings.Repeat("x", 500),
		})
	}
	// An agent can put the id of a finding that is not shown into one that is.
	hidden := verdict.Findings[499].ID
	verdict.Findings[0].Message = "It changes `" + hidden + "`."
	scope := plan(verdict).Gate.Scope
	if !slices.Contains(scope.Approvable, verdict.Findings[0].ID) || slices.Contains(scope.Approvable, hidden) {
		t.Errorf("the buttons cover %v", scope.Approvable)
	}
}

func TestTheReportIsWrittenOnce(t *testing.T) {
	verdict := checks.Verdict{Outcome: checks.Pass}
	body := report.Comment(verdict)
	if write := plan(verdict).Report; write.Body != body || write.EditID != 0 {
		t.Errorf("with no report, the write is %+v", write)
	}
	write := plan(verdict, github.Comment{ID: 1, Body: "A reply."}, github.Comment{ID: 2, Body: body}, github.Comment{ID: 3, Body: body}).Report
	if write.Body != "" || !slices.Equal(write.Duplicates, []int64{3}) {
		t.Errorf("with the same report twice, the write is %+v", write)
	}
}

func TestNeededEditsAreAnnotatedFirst(t *testing.T) {
	changes := &checks.TestChanges{}
	for line := 1; line <= 60; line++ {
		edit := checks.TestEdit{Path: "tax_test.go", Line: line, Old: "42", New: "41"}
		changes.Expectations = append(changes.Expectations, checks.Expectation{TestEdit: edit, Needed: line == 60})
	}
	annotations := plan(checks.Verdict{Outcome: checks.NeedsReview, TestChanges: changes}).Gate.Annotations
	if len(annotations) != github.MaxAnnotations {
		t.Fatalf("there are %d annotations", len(annotations))
	}
	if first := annotations[0]; first.Line != 60 || first.Level != github.LevelWarning {
		t.Errorf("the first is %+v", first)
	}
	if second := annotations[1]; second.Line != 1 || second.Level != github.LevelNotice {
		t.Errorf("the second is %+v", second)
	}
}
