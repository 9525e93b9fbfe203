package store

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
)

// A PullState says whether a pull request is still open.
type PullState string

// The states.
const (
	Open   PullState = "open"
	Merged PullState = "merged"
	Closed PullState = "closed"
)

// PullState is as it was at the last reconcile.
func (p *Pull) PullState() PullState {
	switch {
	case p.IsOpen():
		return Open
	case p.Merged:
		return Merged
	}
	return Closed
}

// A Result is where a pull request's latest verdict stands. Its page and the lists both show it.
type Result string

// The results. Waiting means that there is nothing to judge yet, and Cancelled that it ended with no outcome.
const (
	Passed      Result = "pass"
	Overridden  Result = "overridden"
	NeedsReview Result = "review"
	Blocked     Result = "blocked"
	Running     Result = "running"
	Waiting     Result = "waiting"
	Cancelled   Result = "cancelled"
	Exempt      Result = "exempt"
)

// Result sums the report up, for a pull request in this state.
func (r Report) Result(state PullState) Result {
	isOverridden := func(f checks.Finding) bool { return f.Lifted != nil && f.Lifted.Override != "" }
	switch v := r.Verdict; {
	case v.Exempt:
		return Exempt
	case v.Outcome == checks.Running && (state == Closed || r.Cancelled):
		return Cancelled
	case v.WaitsFor != "":
		return Waiting
	case v.Outcome == checks.Running:
		return Running
	case v.Outcome == checks.NeedsReview:
		return NeedsReview
	case v.Outcome != checks.Pass:
		return Blocked
	case slices.ContainsFunc(v.Findings, isOverridden):
		return Overridden
	}
	return Passed
}
