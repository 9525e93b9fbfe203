package checks

import (
	"fmt"
	"strings"

	"github.com/handoff-gate/handoff/internal/words"
)

// TestChanges is what happened to the tests. A test has its runner's name, or else the title in its file.
type TestChanges struct {
	Added   []string `json:"Added,omitempty"`
	Removed []string `json:"Removed,omitempty"`
	// Skipped passed on the base. Changed still run, and expect something else.
	Skipped      []string `json:"Skipped,omitempty"`
	Changed      []string `json:"Changed,omitempty"`
	NewlyFailing []string `json:"NewlyFailing,omitempty"`
	// Expectations are the edits behind Changed, and behind a tests_weakened finding.
	Expectations []Expectation `json:"Expectations,omitempty"`
	// Unnamed is set if no runner named its tests. The lists then come from the files and from the checks' output.
	Unnamed bool `json:"Unnamed,omitempty"`
}

// An Expectation is an edit that can make a failing test pass.
type Expectation struct {
	TestEdit
	// Needed is set if the tests do not pass on the new code without it.
	Needed bool `json:"needed,omitempty"`
}

// String is the line for a report, such as "Tests: 12 added, 1 removed". It holds no user's text.
func (t TestChanges) String() string {
	var parts []string
	count := func(names []string, what string) {
		if len(names) > 0 {
			parts = append(parts, fmt.Sprint(len(names), " ", what))
		}
	}
	count(t.Added, "added")
	count(t.Removed, "removed")
	count(t.Skipped, "newly skipped")
	if len(t.Changed) > 0 {
		parts = append(parts, words.Count(len(t.Changed), "expectation")+" changed")
	}
	count(t.NewlyFailing, "newly failing")
	if len(t.Expectations) > 0 && len(t.Changed)+len(t.Removed)+len(t.Skipped) == 0 {
		parts = append(parts, words.Count(len(t.Expectations), "edit")+" to their data, helpers or settings")
	}
	if len(parts) == 0 {
		parts = []string{"none added, removed, skipped or changed"}
	}
	line := "Tests: " + strings.Join(parts, ", ")
	if t.Unnamed {
		line += " (by their files, since no run gave their names)"
	}
	return line
}
