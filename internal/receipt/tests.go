package receipt

import "github.com/handoff-gate/handoff/checks"

// These keep a change with thousands of tests from making the envelope too large for the gate.
const (
	maxTestNamesBytes = 24_000
	maxProbeListBytes = 4_000
)

// TestChanges names the tests that are not as on the base. No list is null.
type TestChanges struct {
	Added        []string `json:"added"`
	Removed      []string `json:"removed"`
	Skipped      []string `json:"skipped"`
	Changed      []string `json:"changed"`
	NewlyFailing []string `json:"newly_failing"`
}

func (r *Receipt) setTestChanges(changes checks.TestChanges) {
	room := maxTestNamesBytes
	take := func(names []string) []string {
		taken := []string{}
		for _, name := range names {
			size := len(name) + len(`"",`)
			if size > room {
				r.TestNamesOmitted++
				continue
			}
			taken = append(taken, name)
			room -= size
		}
		return taken
	}
	r.TestSummary = changes.String()
	// The added tests come last, since they matter least if there is no room for all.
	r.TestChanges = &TestChanges{
		Removed:      take(changes.Removed),
		Skipped:      take(changes.Skipped),
		Changed:      take(changes.Changed),
		NewlyFailing: take(changes.NewlyFailing),
		Added:        take(changes.Added),
	}
}
