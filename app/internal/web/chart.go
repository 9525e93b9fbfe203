package web

import (
	"cmp"
	"maps"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// A record counts an agent's handoffs by what became of their claims.
type record struct {
	Agent                   string
	Held, Unproven, Refuted int
}

// records takes verdicts newest first, and counts each handoff once for each commit at which it was judged.
func records(all []verdict) (agents []record, total record) {
	all = slices.DeleteFunc(slices.Clone(all), func(v verdict) bool {
		return v.Handoff == nil || v.Subject.IsMergeGroup()
	})
	byAgent := map[string]record{}
	handoffAtCommit := func(v verdict) any { return [4]any{v.Subject, v.Agent(), v.Handoff.ID, v.Commit} }
	for _, v := range firstOfEach(all, handoffAtCommit) {
		r := byAgent[v.Agent()]
		r.Agent = v.Agent()
		r.add(v)
		total.add(v)
		if r.Count() > 0 {
			byAgent[r.Agent] = r
		}
	}
	busiestFirst := func(a, b record) int { return cmp.Or(b.Count()-a.Count(), cmp.Compare(a.Agent, b.Agent)) }
	return slices.SortedFunc(maps.Values(byAgent), busiestFirst), total
}

// add counts a handoff, unless it claims nothing. An approval or an override makes no claim true.
func (r *record) add(v verdict) {
	found := func(codes ...string) bool {
		return slices.ContainsFunc(v.Findings, func(f receipt.Finding) bool { return slices.Contains(codes, f.Code) })
	}
	claimed := slices.DeleteFunc(slices.Clone(v.Checks), func(c receipt.Check) bool {
		return c.Claimed != comments.Passed && c.Claimed != comments.Failed
	})
	doubtful := func(c receipt.Check) bool {
		return string(c.Observed) != string(c.Claimed) || (c.Observed == checks.ObservedPassed && c.Reason != "")
	}
	isVerified := func(c receipt.Claim) bool { return c.Status == checks.ClaimVerified }
	switch {
	case found("claim_refuted", "statement_contradicted"):
		r.Refuted++
	case found("unverified_claim", "hollow_check", "tests_weakened", "file_mismatch", "artifact_missing"),
		slices.ContainsFunc(claimed, doubtful):
		r.Unproven++
	case len(claimed) > 0, slices.ContainsFunc(v.Claims, isVerified):
		r.Held++
	}
}

func (r record) Count() int { return r.Held + r.Unproven + r.Refuted }

// Percent rounds down, so that 100 means every one.
func (r record) Percent() int { return 100 * r.Held / max(r.Count(), 1) }

// A bar is one part of an agent's row, in hundredths of the row.
type bar struct {
	Tone     string
	X, Width float64
}

func (r record) Bars() (bars []bar) {
	x := 0.0
	for i, n := range []int{r.Held, r.Unproven, r.Refuted} {
		if width := 100 * float64(n) / float64(r.Count()); n > 0 {
			bars = append(bars, bar{[]string{"held", "unproven", "refuted"}[i], x, width})
			x += width
		}
	}
	return bars
}
