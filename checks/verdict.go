package checks

import "github.com/handoff-gate/handoff/comments"

// A Verdict says whether a pull request may merge, and why. The zero Verdict blocks.
type Verdict struct {
	Outcome Outcome
	Commit  string
	// Exempt is set for a person's pull request, to which the policy does not apply.
	Exempt bool
	// Merged is set when the verdict comes too late to block anything, and Group for a merge group's.
	Merged, Group bool
	// ReportOnly is set when the policy asks to be told the outcome, not to enforce it.
	ReportOnly bool
	// Findings come most serious first. While runs are pending the list is partial.
	Findings []Finding
	Checks   []Check
	Claims   []Claim
	// Current is the latest handoff, or nil if it is absent or invalid.
	Current *Revision
	// Chain is the handoffs in order, and Rules the restrictions now in force.
	Chain []Link
	Rules []Rule
	// AwaitsPermit is set while a fork's code may not run; PermittedBy says who let it.
	AwaitsPermit bool
	PermittedBy  string
	// Suites are the checks that passed, for a merge group to repeat.
	Suites [][]comments.Check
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
	levelOff    Level = "off"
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
	// Lifted is the approval or override that lets it through.
	Lifted *Approval
	// unseen is set when it stands in for a judgement that has not been made.
	unseen bool
}

// Blocks reports whether the finding stands in the way of a merge.
func (f Finding) Blocks() bool {
	return f.Level != LevelNotice && f.Level != levelOff && f.Lifted == nil
}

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
	// CI names the check run that stands in for a rerun.
	CI string
	// Services names those that ran beside it.
	Services []string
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
