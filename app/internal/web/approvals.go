package web

import (
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/command"
)

// An approval is a row in the list of approvals, overrides and permits.
type approval struct {
	command.Grant
	// Undecided is set while the running checks may or may not bring back what it covers.
	Undecided bool
}

func (a approval) When() time.Time { return time.Unix(a.At, 0) }

// Approvals lists them newest first.
func (p pullView) Approvals() (rows []approval) {
	grants := p.Grants
	if grants == nil {
		grants = grantsInForce(p.Verdict)
	}
	isLifted := func(f command.GrantedFinding) bool { return f.Lifted }
	for _, grant := range slices.Backward(grants) {
		mayApply := grant.Lapsed == "" && grant.Command == command.Approve && !slices.ContainsFunc(grant.Findings, isLifted)
		rows = append(rows, approval{Grant: grant, Undecided: mayApply && p.Verdict.Outcome == checks.Running})
	}
	return rows
}

// Overrides lists those that are in force.
func (p pullView) Overrides() []approval {
	return slices.DeleteFunc(p.Approvals(), func(a approval) bool {
		return a.Command != command.Override || a.Lapsed != ""
	})
}

// grantsInForce is all that a report of the first release shows.
func grantsInForce(verdict checks.Verdict) (grants []command.Grant) {
	if verdict.PermittedBy != "" {
		grants = append(grants, command.Grant{Command: command.Run, By: verdict.PermittedBy, Commit: verdict.Commit})
	}
	for _, f := range verdict.Findings {
		if f.Lifted == nil {
			continue
		}
		grant := command.Grant{Command: command.Approve, By: f.Lifted.By, Reason: f.Lifted.Reason}
		if f.Lifted.Override != "" {
			grant.Command = command.Override
		}
		i := slices.IndexFunc(grants, func(g command.Grant) bool {
			return g.Command == grant.Command && g.By == grant.By && g.Reason == grant.Reason
		})
		if i < 0 {
			i = len(grants)
			grants = append(grants, grant)
		}
		grants[i].Findings = append(grants[i].Findings, command.GrantedFinding{ID: f.ID, Title: f.Title, Lifted: true})
	}
	return grants
}
