// Package gather turns the policy, the thread of handoffs, GitHub's records and git into
// the facts that checks.Decide judges. The App and the commands share it.
package gather

import (
	"context"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

// Evidence is what checks.Decide needs, apart from the results of runs.
type Evidence struct {
	Policy config.Policy
	Facts  checks.Facts
	// Comments are other accounts' comments, less those known not to count. OwnComments are the App's.
	// A local branch has neither.
	Comments, OwnComments []github.Comment
	// ReadCI fills in Facts.CI. It is nil where CI cannot be seen.
	ReadCI func(context.Context) error
	// RefusalFix says what to do if GitHub refuses to show something. Empty is for the App.
	RefusalFix string
}

// usePolicy parses a policy and lowers it to the operator's limits.
func (e *Evidence) usePolicy(file PolicyFile, limits config.Limits) {
	e.Policy, e.Facts.BrokenPolicy = file.Parse()
	e.Policy.Sandbox, e.Facts.Caps = limits.Apply(e.Policy.Sandbox)
}
