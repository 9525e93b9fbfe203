package checks

import "github.com/handoff-gate/handoff/comments"

// A Verdict says whether a pull request may merge, and why. The zero Verdict blocks.
type Verdict struct {
	Outcome Outcome
	Commit  string
	// Exempt is set for a person's pull request, to which the policy does not apply.
	Exempt bool
	// ReportOnly is set when the policy asks to be told the outcome, not to enforce it.
	ReportOnly bool
	// Findings come most serious first. While runs are pending the list is partial.
	Findings []Finding
	Checks   []Check
	Claims   []Claim
	// Current is the latest handoff, or nil if it is absent or invalid.
	Current *Revision
	// Pending lists the runs that are needed before there can be an outcome.
	Pending []Run
}

// Outcome is the verdict in one word. Only Pass lets a pull request merge.
type Outcome string

// The outcomes.
const (
	Running     Outcome = "running"
	Pass        Outcome = "pass"
	NeedsReview Outcome = "review"
	Fail        Outcome = "fail"
)

// Level says what lifts a finding.
type Level string

// The levels: a fix or an admin's override, a maintainer's approval, and nothing needed.
const (
	LevelFail   Level = "fail"
	LevelReview Level = "review"
	LevelNotice Level = "notice"
)

// A Finding is one thing that a reader should know. In its texts, whatever
// came from a user stands between backticks.
type Finding struct {
	ID    string
	Code  string
	Level Level
	// Title is the finding in a few words.
	Title   string
	Message string
	Fix     string
	// Excerpt is output that shows the cause, and Diff the change that does.
	Excerpt string
	Diff    string
}

// Blocks reports whether the finding stands in the way of a merge.
func (f Finding) Blocks() bool { return f.Level != LevelNotice }

// A Check is a command as claimed and as observed.
type Check struct {
	// Name is unique in its verdict.
	Name string
	Run  string
	Dir  string
	// Required is set for a check that runs whatever the handoff lists.
	Required bool
	// Claimed is empty for a check that the latest handoff does not record.
	Claimed comments.Result
	// Observed is empty until the check has run.
	Observed Observation
	// Reason says why the check could not run, or why its pass proves nothing.
	Reason string
	// Result is nil unless the command was started.
	Result *Result
}

// An Observation is what our own run showed.
type Observation string

// The observations.
const (
	ObservedPassed Observation = "passed"
	ObservedFailed Observation = "failed"
	CouldNotRun    Observation = "could_not_run"
)
