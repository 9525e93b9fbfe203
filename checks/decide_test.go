package checks

import (
	"math"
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

func TestPartialFactsBlock(t *testing.T) {
	pull := Pull{Head: "head"}
	never := config.Policy{RequireHandoff: "never"}
	for name, facts := range map[string]Facts{
		"nothing":                 {},
		"no head":                 {KnownAgent: true},
		"an empty revision":       {Thread: []Revision{{}}},
		"an agent's empty one":    {Pull: pull, KnownAgent: true, Thread: []Revision{{}}},
		"a person's empty one":    {Pull: pull, Thread: []Revision{{}}},
		"an empty handoff":        {Pull: pull, KnownAgent: true, Thread: []Revision{{Handoff: &comments.Handoff{}}}},
		"an empty broken policy":  {Pull: pull, KnownAgent: true, BrokenPolicy: &BrokenPolicy{}},
		"an empty group's member": {Pull: pull, Group: []Member{{}}},
	} {
		for _, policy := range []config.Policy{{}, config.DefaultPolicy(), never} {
			if v := Decide(policy, facts); (v.Outcome != Fail && v.Outcome != NeedsReview) || v.Exempt {
				t.Errorf("%s: the outcome is %q, and exempt is %t", name, v.Outcome, v.Exempt)
			}
		}
	}
}

func TestUncappedRetriesOfAPassEndAtOnce(t *testing.T) {
	policy := config.DefaultPolicy()
	policy.RequireHandoff = "never"
	policy.Checks = []config.Check{{Name: "unit", Run: "make test"}}
	policy.Sandbox.Retries = math.MaxInt
	facts := Facts{KnownAgent: true, Pull: Pull{Head: "head"}}
	if v := decideAll(policy, facts, func(Run, Step) int { return 0 }); v.Outcome != Pass {
		t.Errorf("the outcome is %q", v.Outcome)
	}
}
