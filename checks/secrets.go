package checks

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/words"
)

// A Secret is where a credential was found. It never holds the credential.
type Secret struct {
	Rule string `json:"rule"`
	// Generic is set when the rule goes by a name such as "key" and is often wrong.
	Generic bool `json:"generic,omitempty"`
	// Commit and Path are empty for one in a handoff.
	Commit string `json:"commit,omitempty"`
	Path   string `json:"path,omitempty"`
	Line   int    `json:"line"`
}

func (s Secret) finding() finding {
	f := finding{code: secretExposed}
	if s.Generic {
		f.level = LevelReview
	}
	return f
}

func judgeSecrets(d *decision) {
	for _, revision := range slices.Concat(d.facts.Thread, d.unpushed) {
		for _, secret := range revision.Secrets {
			if revision.Withdrawn {
				break
			}
			f := secret.finding()
			f.subject = digest.Of(revision.URL, revision.Source, secret)
			f.title = "A credential is exposed in a handoff"
			f.message = fmt.Sprintf("Line %d of %s holds what looks like a credential (rule %s).",
				secret.Line, revision.Source, code(secret.Rule))
			f.fix = "Remove it from the text. Revoke the credential and delete that revision from GitHub's " +
				"edit history, or ask a maintainer to."
			d.add(f)
		}
	}
	// The commit and line are left out of the id, since a rebase changes them.
	// The count keeps an approval from covering one more secret.
	seen := map[[2]string]int{}
	for _, secret := range d.facts.Secrets {
		where := [2]string{secret.Rule, secret.Path}
		seen[where]++
		f := secret.finding()
		f.subject = digest.Of(where, seen[where])
		f.title = "A credential is exposed in " + brief(secret.Path)
		f.changes = filter(d.facts.Patch, func(c Change) bool { return c.Path == secret.Path })
		f.message = fmt.Sprintf("Commit %s adds what looks like a credential (rule %s) at line %d of %s.",
			code(words.Short(secret.Commit)), code(secret.Rule), secret.Line, code(secret.Path))
		f.fix = "Revoke the credential, and rewrite the branch without it, or ask a maintainer to. " +
			"Removing it in a later commit leaves it in the history."
		d.add(f)
	}
}
