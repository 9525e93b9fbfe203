// Package verify gathers the facts that checks.Decide judges, and carries out
// the runs that it asks for. The App and the command line share it.
package verify

import (
	"errors"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
)

// ReadRevision reads the handoff in a text, valid or not. It reports false if there is none.
func ReadRevision(text string) (checks.Revision, bool) {
	handoff, err := comments.Read(text)
	if err != nil {
		invalid := &comments.Error{Cause: err.Error()}
		errors.As(err, &invalid)
		return checks.Revision{Form: invalid.Form, Problem: &checks.Problem{Line: invalid.Line, Cause: invalid.Cause}}, true
	}
	if handoff == nil {
		return checks.Revision{}, false
	}
	return checks.Revision{Form: handoff.Form, Handoff: handoff}, true
}

// ReadPolicy parses a policy file. If it is broken, the defaults stand in for it.
func ReadPolicy(data []byte) (config.Policy, *checks.BrokenPolicy) {
	policy, err := config.ParsePolicy(data)
	if err == nil {
		return policy, nil
	}
	broken := &checks.BrokenPolicy{Problem: checks.Problem{Cause: err.Error()}, Text: string(data)}
	if invalid, ok := errors.AsType[*config.PolicyError](err); ok {
		broken.Problem = checks.Problem{Line: invalid.Line, Cause: invalid.Cause}
	}
	return config.DefaultPolicy(), broken
}
