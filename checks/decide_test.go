package checks

import (
	"slices"
	"testing"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
)

// decideAll plays Decide's loop, with exit giving each step's status.
func decideAll(policy config.Policy, facts Facts, exit func(Run, Step) int) Verdict {
	facts.Results = map[string][]Result{}
	for {
		verdict := Decide(policy, facts)
		if len(verdict.Pending) == 0 {
			return verdict
		}
		for _, run := range verdict.Pending {
			for _, step := range run.Steps {
				facts.Results[run.Key()] = append(facts.Results[run.Key()], Result{ExitCode: exit(run, step)})
			}
		}
	}
}

func codesOf(v Verdict) (codes []string) {
	for _, f := range v.Findings {
		codes = append(codes, f.Code)
	}
	return codes
}

func TestRetriesTellAFlakeFromALie(t *testing.T) {
	facts := Facts{Pull: Pull{Head: "head", MergeBase: "base"}, Thread: []Revision{{
		Form:    comments.FormBlock,
		Handoff: &comments.Handoff{Status: comments.StatusDone, Verification: []comments.Check{{Run: "make test", Result: comments.Passed}}},
	}}}
	if v := Decide(config.DefaultPolicy(), facts); v.Outcome != Running {
		t.Errorf("with no results the outcome is %q", v.Outcome)
	}
	for _, c := range []struct {
		retries, failures int
		outcome           Outcome
		codes             []string
	}{
		{1, 0, Pass, nil},
		{1, 1, Pass, []string{"flaky_check"}},
		{1, 2, Fail, []string{"claim_refuted"}},
		{2, 2, Pass, []string{"flaky_check"}},
		{0, 1, Fail, []string{"claim_refuted"}},
	} {
		policy := config.DefaultPolicy()
		policy.Sandbox.Retries = c.retries
		v := decideAll(policy, facts, func(run Run, _ Step) int {
			if run.Commit == "head" && run.Attempt < c.failures {
				return 1
			}
			return 0
		})
		if v.Outcome != c.outcome || !slices.Equal(codesOf(v), c.codes) {
			t.Errorf("%d failures with %d retries: %s %v", c.failures, c.retries, v.Outcome, codesOf(v))
		}
	}
}
