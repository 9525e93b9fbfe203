package checks

import (
	"fmt"
	"strings"

	"github.com/handoff-gate/handoff/internal/words"
)

// Probes says whether the tests prove the change.
type Probes struct {
	// Running is set until there is a result.
	Running  bool      `json:"Running,omitempty"`
	NewTests []NewTest `json:"NewTests,omitempty"`
	// Files are the diffs of the product's code whose coverage is known. Unmeasured are its other changed files.
	Files      []ProbedFile `json:"Files,omitempty"`
	Unmeasured []string     `json:"Unmeasured,omitempty"`
	// Mutants were caught, or survived. Untried counts those that the budget had no room for.
	Mutants []Mutant `json:"Mutants,omitempty"`
	Untried int      `json:"Untried,omitempty"`
	// Notes are sentences on what could not be done. Users' text stands between backticks.
	Notes []string `json:"Notes,omitempty"`
	// LeavesTestsOut is set if a check's tests did not run here. NewTestsAlone is set if the lines have ByNewTests.
	LeavesTestsOut bool `json:"LeavesTestsOut,omitempty"`
	NewTestsAlone  bool `json:"NewTestsAlone,omitempty"`
}

// A NewTest is an added or changed test, and what it does without the change.
type NewTest struct {
	Name   string      `json:"Name"`
	OnBase BaseOutcome `json:"OnBase"`
}

// A BaseOutcome is what a test does on the base's code.
type BaseOutcome string

// The outcomes. BaseDoesNotLoad is also for a test that only does not find what it calls.
const (
	BaseFails       BaseOutcome = "fails"
	BaseDoesNotLoad BaseOutcome = "does_not_load"
	BasePasses      BaseOutcome = "passes"
)

// MissedLines are changed lines in a row that no test ran.
type MissedLines struct {
	Path        string
	First, Last int
	// Count leaves out the lines between them that cannot run.
	Count int
}

// Count says how many of the new tests have an outcome.
func (p Probes) Count(outcome BaseOutcome) int {
	return len(filter(p.NewTests, func(test NewTest) bool { return test.OnBase == outcome }))
}

// Lines counts the changed lines that can run, and those that did.
func (p Probes) Lines() (changed, executed int) {
	executed = len(p.linesThat(func(line ProbedLine) bool { return line.State == LineRan }))
	return len(p.linesThat(ProbedLine.canRun)), executed
}

func (l ProbedLine) canRun() bool { return l.State == LineRan || l.State == LineMissed }

// linesThat gives each line as PATH:NUMBER.
func (p Probes) linesThat(keep func(ProbedLine) bool) (places []string) {
	for _, file := range p.Files {
		for _, line := range filter(file.Lines, keep) {
			places = append(places, fmt.Sprint(file.Path, ":", line.Number))
		}
	}
	return places
}

// Missed lists the lines that did not run, in the order of the diff.
func (p Probes) Missed() (missed []MissedLines) {
	for _, file := range p.Files {
		isOpen := false
		function := ""
		for _, line := range file.Lines {
			switch {
			case line.State == LineMissed && isOpen && line.Function == function:
				missed[len(missed)-1].Last = line.Number
				missed[len(missed)-1].Count++
			case line.State == LineMissed:
				missed = append(missed, MissedLines{Path: file.Path, First: line.Number, Last: line.Number, Count: 1})
				isOpen = true
				function = line.Function
			case line.State == LineRan, line.State == LineUnchanged:
				isOpen = false
			}
		}
	}
	return missed
}

// String gives the place, such as "tax.go:7-9".
func (m MissedLines) String() string {
	if m.First == m.Last {
		return fmt.Sprint(m.Path, ":", m.First)
	}
	return fmt.Sprint(m.Path, ":", m.First, "-", m.Last)
}

// Survivors lists the mutants that no test noticed.
func (p Probes) Survivors() []Mutant {
	return filter(p.Mutants, func(m Mutant) bool { return !m.Caught })
}

// Supposition starts a sentence about the mutant, such as "If `>` were `>=`".
func (m Mutant) Supposition() string {
	if m.New == "" {
		return "If the call " + brief(m.Old) + " were dropped"
	}
	return "If " + brief(m.Old) + " were " + brief(m.New)
}

// Change says in plain text what the mutant does, such as "> to >=".
func (m Mutant) Change() string {
	if m.New == "" {
		return "drop " + m.Old
	}
	return m.Old + " to " + m.New
}

// String is the line for a report. It holds no user's text, and is empty if nothing was measured.
func (p Probes) String() string {
	var parts []string
	if total := len(p.NewTests); total > 0 {
		failing := total - p.Count(BasePasses)
		part := fmt.Sprintf("%d of %s fail without the change", failing, words.Count(total, "new test"))
		if total == 1 {
			part = strings.Replace(part, "fail", "fails", 1)
		}
		if unloaded := p.Count(BaseDoesNotLoad); unloaded > 0 {
			part += fmt.Sprintf(" (%d by not loading)", unloaded)
		}
		parts = append(parts, part)
	}
	if changed, executed := p.Lines(); changed > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s ran", executed, words.Count(changed, "changed line")))
	}
	switch tried, caught := len(p.Mutants), len(p.Mutants)-len(p.Survivors()); {
	case tried == 1:
		parts = append(parts, fmt.Sprint(caught, " of 1 small fault was noticed"))
	case tried > 1:
		parts = append(parts, fmt.Sprintf("%d of %d small faults were noticed", caught, tried))
	}
	if p.Untried > 0 {
		parts = append(parts, "the budget left "+words.Count(p.Untried, "small fault")+" untried")
	}
	return strings.Join(parts, "; ")
}
