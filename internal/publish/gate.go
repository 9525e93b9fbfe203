package publish

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/words"
)

// GateName is the check run that a ruleset requires.
const GateName = "handoff"

// WorstOfAll is in the first line of a gate that stands for every open pull request at its commit.
const WorstOfAll = "all get the worst verdict"

const notRequired = "⚠️ This check is not required from this App"

var (
	approveButton  = button(command.Approve, "Approve", "Approve the findings that need review")
	runButton      = button(command.Run, "Run", "Run this commit and its commands")
	overrideButton = button(command.Override, "Override", "Admins: let this commit merge anyway")
	recheckButton  = button(command.Recheck, "Recheck", "Run everything again")
)

func button(id, label, description string) github.Button {
	return github.Button{ID: id, Label: label, Description: description}
}

// A Gate is the check run for a verdict. It is stored as JSON.
type Gate struct {
	github.CheckRun
	Scope command.Scope `json:"covers,omitzero"`
	// Placeholder is set for the gate that is shown until there is a verdict.
	Placeholder bool `json:"placeholder,omitempty"`
	// Waiting is set while the pull request has nothing to judge.
	Waiting bool `json:"waiting,omitempty"`
}

// Placeholder returns the gate for a pull request that is still being read.
func Placeholder() Gate {
	return Gate{Placeholder: true, CheckRun: github.CheckRun{
		Name:    GateName,
		Title:   "Checking this pull request",
		Summary: "Reading the handoffs, the policy and the changes.",
	}}
}

// Concluded reports whether there is a gate, and it has a conclusion.
func (g *Gate) Concluded() bool { return g != nil && g.Conclusion != github.InProgress }

// WaitsForWork reports whether there is a gate, and only a change to the pull request can move it on.
func (g *Gate) WaitsForWork() bool { return g != nil && g.Waiting }

// Passes reports whether there is a gate, and it allows a merge.
func (g *Gate) Passes() bool { return g != nil && github.AllowsMerge(g.Conclusion) }

// WarnsUnenforced reports whether there is a gate, and it says that it does not block a merge.
func (g *Gate) WarnsUnenforced() bool { return g != nil && strings.HasPrefix(g.Summary, notRequired) }

// WorseThan orders gates from a failure to a success.
func (g *Gate) WorseThan(other *Gate) bool {
	order := []string{github.Failure, github.ActionRequired, github.InProgress, github.Neutral, github.Success}
	return slices.Index(order, g.Conclusion) < slices.Index(order, other.Conclusion)
}

// Prepend puts a paragraph before the summary, and keeps the whole within GitHub's limit.
func (g *Gate) Prepend(paragraph string) {
	paragraph += "\n\n"
	g.Summary = paragraph + report.Clip(g.Summary, len(paragraph))
}

func planGate(in Input) Gate {
	verdict := in.Verdict
	// The reruns have check runs of their own, so replacing the placeholder is not worth a request.
	if len(verdict.Pending) > 0 && in.LastGate != nil && in.LastGate.Placeholder {
		return *in.LastGate
	}
	summary, shown := report.GateSummary(verdict)
	gate := Gate{Waiting: verdict.WaitsFor != "", CheckRun: github.CheckRun{
		Name:       GateName,
		Conclusion: gateConclusion(verdict),
		Title:      report.Title(verdict),
		Summary:    summary,
		DetailsURL: in.PageURL,
	}}
	if !gate.Concluded() || verdict.Group {
		return gate
	}
	// GitHub appends annotations with each update. A run is concluded only once, so these are never doubled.
	if verdict.TestChanges != nil {
		gate.addAnnotations(*verdict.TestChanges)
	}
	if in.Unenforced {
		gate.Prepend(unenforcedWarning(in.Pull))
	}
	if !verdict.Exempt && !verdict.Merged {
		gate.addButtons(in, shown)
	}
	return gate
}

func (g *Gate) addAnnotations(changes checks.TestChanges) {
	marks := report.EditMarks(changes)
	for _, mark := range marks[:min(len(marks), github.MaxAnnotations)] {
		a := annotation(mark.Mark)
		a.Level = github.LevelNotice
		if mark.Needed {
			a.Level = github.LevelWarning
		}
		g.Annotations = append(g.Annotations, a)
	}
}

// addButtons lets the buttons act only on the findings that the gate shows.
func (g *Gate) addButtons(in Input, shown []checks.Finding) {
	g.Scope = command.Scope{Number: in.Pull.Number, Commit: in.Verdict.Commit}
	for _, f := range shown {
		if f.Blocks() {
			g.Scope.Blocking = append(g.Scope.Blocking, f.ID)
		}
		if f.Approvable() {
			g.Scope.Approvable = append(g.Scope.Approvable, f.ID)
		}
	}
	switch {
	case in.Verdict.AwaitsPermit:
		g.Scope.Commands = checks.NewPermit("", "", in.Evidence.Facts.Thread).Commands
		g.Buttons = append(g.Buttons, runButton)
	case len(g.Scope.Approvable) > 0:
		g.Buttons = append(g.Buttons, approveButton)
	}
	if len(g.Scope.Blocking) > 0 {
		g.Buttons = append(g.Buttons, overrideButton)
	}
	g.Buttons = append(g.Buttons, recheckButton)
}

func gateConclusion(verdict checks.Verdict) string {
	switch {
	case verdict.Outcome == checks.Running:
		return github.InProgress
	case verdict.Outcome == checks.Pass:
		return github.Success
	case verdict.ReportOnly:
		return github.Neutral
	case verdict.Outcome == checks.NeedsReview:
		return github.ActionRequired
	}
	return github.Failure
}

func unenforcedWarning(pull github.Pull) string {
	return report.Line(fmt.Sprintf(
		notRequired+" on %s, so it does not block a merge. %s prints a ruleset to import.",
		words.Code(fmt.Sprintf("%.200s", pull.BaseBranch)), words.Code("handoff doctor "+pull.Repo.String())))
}
