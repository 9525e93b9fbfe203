package web

import "github.com/handoff-gate/handoff/app/internal/store"

// A status is a few words, and the class that colours them.
type status struct{ Tone, Label string }

// resultStatus words a result. Nothing is blocked in report mode, and nothing is left to review after the end.
func resultStatus(result store.Result, state store.PullState, reportOnly bool) status {
	isStopped := result == store.Blocked || result == store.NeedsReview
	tone := "fail"
	if result == store.NeedsReview {
		tone = "review"
	}
	switch {
	case isStopped && reportOnly:
		return status{tone, "Would block"}
	case isStopped && state != store.Open:
		return status{tone, "Did not pass"}
	}
	return map[store.Result]status{
		store.Passed:      {"pass", "Passed"},
		store.Overridden:  {"review", "Overridden"},
		store.NeedsReview: {"review", "Needs review"},
		store.Blocked:     {"fail", "Blocked"},
		store.Running:     {"running", "Running"},
		store.Waiting:     {"running", "Waiting"},
		store.Cancelled:   {"notice", "Cancelled"},
		store.Exempt:      {"notice", "Exempt"},
	}[result]
}

func stateStatus(state store.PullState) status {
	return map[store.PullState]status{
		store.Open:   {"state open", "Open"},
		store.Merged: {"state merged", "Merged"},
		store.Closed: {"state closed", "Closed"},
	}[state]
}
