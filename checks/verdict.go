package checks

import "github.com/handoff-gate/handoff/comments"

// A Verdict says whether a pull request may merge, and why. The zero Verdict blocks.
// It is stored as JSON, so the names in its tags and those of its parts must not change.
type Verdict struct {
	Outcome Outcome `json:"Outcome"`
	Commit  string  `json:"Commit"`
	// Exempt is set for a person's pull request, to which the policy does not apply.
	Exempt bool `json:"Exempt"`
	// Merged is set when the verdict comes too late to block anything, and Group for a merge group's.
	Merged bool `json:"Merged"`
	Group  bool `json:"Group"`
	// ReportOnly is set when the policy asks to be told the outcome, not to enforce it.
	ReportOnly bool `json:"ReportOnly"`
	// Findings come most serious first. While runs are pending the list is partial.
	Findings []Finding `json:"Findings"`
	Checks   []Check   `json:"Checks"`
	Claims   []Claim   `json:"Claims"`
	// Statements are what the handoff and the description say about the change.
	Statements []Statement `json:"Statements,omitempty"`
	// TestChanges is nil until the checks have run, in a merge group, and in a verdict of the first release.
	TestChanges *TestChanges `json:"TestChanges,omitempty"`
	// Probes is nil if there is nothing to probe, or the checks have not passed.
	Probes *Probes `json:"Probes,omitempty"`
	// Current is the latest handoff, or nil if it is absent or invalid.
	Current *Revision `json:"Current"`
	// ClaimedContent is a hash of the changes that Current was written about. It is empty if the head has others.
	ClaimedContent string `json:"ClaimedContent,omitempty"`
	// Chain is the handoffs in order, and Rules the restrictions now in force.
	Chain []Link `json:"Chain"`
	Rules []Rule `json:"Rules"`
	// Unpushed counts the replies that were left out, because their work is not in the pull request.
	Unpushed int `json:"Unpushed,omitempty"`
	// AwaitsPermit is set while untrusted code may not run; PermittedBy says who allowed it.
	AwaitsPermit bool   `json:"AwaitsPermit"`
	PermittedBy  string `json:"PermittedBy"`
	// Suites are the checks that passed, for a merge group to repeat.
	Suites [][]comments.Check `json:"Suites"`
	// Pending lists the runs that are needed before there can be an outcome.
	Pending []Run `json:"Pending"`
	// Background lists the runs that the outcome does not wait for. Their results add to Probes.
	Background []Run `json:"Background,omitempty"`
	// WaitsFor is set while there is nothing to judge yet. The outcome is then Running, with no run pending.
	WaitsFor Wait `json:"WaitsFor,omitempty"`
	// AwaitedCI names a check run that a claim waits for.
	AwaitedCI string `json:"AwaitedCI,omitempty"`
	// NeedsCI is set if the verdict depends on Facts.CI. Add them if they can be seen, and decide again.
	NeedsCI bool `json:"NeedsCI,omitempty"`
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

func (l Level) blocks() bool { return l != LevelNotice && l != levelOff }

// A Finding is one thing that a reader should know. In its texts, whatever
// came from a user stands between backticks.
type Finding struct {
	ID    string `json:"ID"`
	Code  string `json:"Code"`
	Level Level  `json:"Level"`
	// Title is the finding in a few words.
	Title   string `json:"Title"`
	Message string `json:"Message"`
	Fix     string `json:"Fix"`
	// Excerpt is output that shows the cause, and Diff the change that does.
	Excerpt string `json:"Excerpt"`
	Diff    string `json:"Diff"`
	// Lifted is the approval or override that lets it through.
	Lifted *Approval `json:"Lifted"`
	// Unapprovable is set when an approval would let the pull request pass unchecked.
	Unapprovable bool `json:"Unapprovable,omitempty"`
	// ReviewLifts is set when an approver's ordinary GitHub review is enough to lift it.
	ReviewLifts bool `json:"ReviewLifts,omitempty"`
	// Repairable is set when it blocks, and the agent can clear it without a person.
	Repairable bool `json:"Repairable,omitempty"`
}

// Blocks reports whether the finding stands in the way of a merge.
func (f Finding) Blocks() bool { return f.Level.blocks() && f.Lifted == nil }

// A Check is a command as claimed and as observed.
type Check struct {
	// Name is unique in its verdict.
	Name string `json:"Name"`
	Run  string `json:"Run"`
	Dir  string `json:"Dir"`
	// Required is set for a check that runs whatever the handoff lists.
	Required bool `json:"Required"`
	// Source is empty in a merge group, and in a verdict of the first release.
	Source Source `json:"Source,omitempty"`
	// Claimed is empty for a check that the latest handoff does not record.
	Claimed comments.Result `json:"Claimed"`
	// Observed is empty until the check has run.
	Observed Observation `json:"Observed"`
	// Reason says why the check could not run, or why its pass proves nothing.
	Reason string `json:"Reason"`
	// CI names the check run that stands in for a rerun.
	CI string `json:"CI"`
	// Services names those that ran beside it.
	Services []string `json:"Services"`
	// Result is nil unless the command was started.
	Result *Result `json:"Result"`
}

// FromRepository reports whether the check is one of the repository's own, which nobody listed.
func (c Check) FromRepository() bool {
	return c.Source == SourceRepository || (c.Source == SourceCI && c.Claimed == "" && !c.Required)
}

// A Source says where a check's evidence comes from.
type Source string

// The sources. With SourceCI, a check run stands in for a check of one of the others.
const (
	SourcePolicy     Source = "policy"
	SourceHandoff    Source = "handoff"
	SourceRepository Source = "repository"
	SourceCI         Source = "ci"
)

// An Observation is what our own run showed.
type Observation string

// The observations.
const (
	ObservedPassed Observation = "passed"
	ObservedFailed Observation = "failed"
	CouldNotRun    Observation = "could_not_run"
	// Cancelled is never Decide's. It is for showing a verdict that was given up before its outcome.
	Cancelled Observation = "cancelled"
)

// A Claim is a report of verification in the latest handoff, as it stands after the reruns.
type Claim struct {
	Text string `json:"Text"`
	// Kind is KindVerified only if the checks in By bear it out.
	Kind comments.ClaimKind `json:"Kind"`
	By   []string           `json:"By"`
	// Status is empty in a verdict of the first release.
	Status ClaimStatus `json:"Status,omitempty"`
	// Found says what the evidence shows, or what is missing. Users' text stands between backticks.
	Found string `json:"Found,omitempty"`
}

// A ClaimStatus is what the evidence says about a claim.
type ClaimStatus string

// The statuses. An inference or a recommendation is not checked.
const (
	ClaimVerified   ClaimStatus = "verified"
	ClaimRefuted    ClaimStatus = "refuted"
	ClaimUnverified ClaimStatus = "unverified"
	ClaimNotChecked ClaimStatus = "not_checked"
)

// A Statement describes the change. It needs no evidence, but git may contradict it.
type Statement struct {
	Text   string          `json:"Text"`
	Status StatementStatus `json:"Status"`
	// Found is the fact that it was compared with. Users' text stands between backticks.
	Found string `json:"Found,omitempty"`
}

// A StatementStatus is what git says about a statement.
type StatementStatus string

// The statuses.
const (
	StatementConfirmed    StatementStatus = "confirmed"
	StatementContradicted StatementStatus = "contradicted"
	StatementNotChecked   StatementStatus = "not_checked"
)

// A Link is one handoff in the chain, as it last stood.
type Link struct {
	Sender string `json:"Sender"`
	From   string `json:"From"`
	To     string `json:"To"`
	// Commit is the one that it names or was first seen at.
	Commit string `json:"Commit"`
	URL    string `json:"URL"`
	// Status is empty for an invalid handoff.
	Status  comments.Status `json:"Status"`
	Edited  bool            `json:"Edited"`
	Deleted bool            `json:"Deleted"`
	// At is when it was written, in Unix seconds. Said is nil for an invalid handoff.
	At   int64             `json:"At"`
	Said *comments.Handoff `json:"Said"`
	// Changed lists the paths that changed since the handoff before it, or since the base.
	Changed []string `json:"Changed"`
}

// A Rule is one restriction that is in force.
type Rule struct {
	// Kind is "forbidden", "needs approval" or "allowed".
	Kind   string `json:"Kind"`
	Action string `json:"Action"`
	// Source says where it comes from, and whom it binds.
	Source string `json:"Source"`
}
