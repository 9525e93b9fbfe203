// Package gather turns a policy, a thread of handoffs, GitHub's records and git into
// the facts that checks.Decide judges. The App and the commands share it.
package gather

import (
	"errors"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/secret"
)

// ReadRevision reads the handoff in a text, valid or not, with its secrets removed. It reports false if there is none.
func ReadRevision(text string) (checks.Revision, bool) {
	revision, found := readRevision(text)
	if !found {
		return revision, false
	}
	secrets := secret.Scan("", text)
	if len(secrets) > 0 {
		form := revision.Form
		if revision, found = readRevision(secret.Redact(text)); !found {
			revision = checks.Revision{Form: form, Problem: &checks.Problem{Cause: "it cannot be read once its credentials are removed"}}
		}
	}
	for _, s := range secrets[:min(len(secrets), maxSecrets)] {
		revision.Secrets = append(revision.Secrets, checks.Secret{Rule: s.Rule, Generic: s.Generic, Line: s.Line})
	}
	return revision, true
}

func readRevision(text string) (checks.Revision, bool) {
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
