package brief

import (
	"context"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
	"github.com/handoff-gate/handoff/internal/words"
)

// readCI lists what fails on the head, and then what has not finished.
func (s *state) readCI(ctx context.Context) part {
	var notes []string
	runs, err := s.pull.Client.CheckResults(ctx, s.pull.Head)
	if err != nil {
		notes = append(notes, unread("The check runs", err))
	}
	if s.receipt != nil {
		runs = withoutHandoffs(runs)
	}
	statuses, err := s.pull.Client.StatusResults(ctx, s.pull.Head)
	if err != nil {
		notes = append(notes, unread("The commit statuses", err))
	}
	var failed []github.CIResult
	var running []string
	passed := 0
	for _, result := range slices.Concat(runs, statuses) {
		switch {
		case result.Failed():
			failed = append(failed, result)
		case result.State == github.InProgress:
			running = append(running, result.Name)
		case result.State == github.Success && !isGate(result):
			passed++
		}
	}
	lines := append(firstOf(failed, maxItems, "failing", failure), after("Not finished: ", list(running)))
	if passed > 0 {
		lines = append(lines, words.Count(passed, "check")+" passed.")
	}
	return part{lines: append(lines, notes...), open: counted(len(failed), "failing CI check", "")}
}

func isGate(r github.CIResult) bool { return r.Name == publish.GateName && r.App != github.ActionsApp }

// withoutHandoffs leaves out the App's own check runs, of which the receipt says more.
func withoutHandoffs(runs []github.CIResult) []github.CIResult {
	apps := map[string]bool{}
	for _, run := range runs {
		apps[run.App] = apps[run.App] || isGate(run)
	}
	return slices.DeleteFunc(runs, func(run github.CIResult) bool { return apps[run.App] })
}

func failure(r github.CIResult) string {
	return fmt.Sprintf("FAILED: %s (%s)%s%s%s", excerpt(r.Name, shortText), plain(r.State),
		after(": ", excerpt(r.Title, shortText)), after("\n  ", excerpt(r.Summary, shortText)),
		after("\n  Details: ", excerpt(r.URL, shortText)))
}
