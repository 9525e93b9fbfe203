package checks

import (
	"fmt"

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

func (j *judge) judgeSecrets() {
	for _, revision := range j.facts.Thread {
		for _, secret := range revision.Secrets {
			if revision.Withdrawn {
				break
			}
			f := secret.finding()
			f.subject, f.title = digest.Of(revision.URL, revision.Source, secret), "A credential is exposed in a handoff"
			f.message = fmt.Sprintf("Line %d of %s holds what looks like a credential (rule %s).", secret.Line, revision.Source, code(secret.Rule))
			f.fix = "Revoke the credential. Then remove it from the text, and delete that revision from GitHub's edit history."
			j.find(f)
		}
	}
	// The commit and line are left out of the id, since a rebase changes them; the count keeps it from covering one more.
	seen := map[[2]string]int{}
	for _, secret := range j.facts.Secrets {
		where := [2]string{secret.Rule, secret.Path}
		seen[where]++
		f := secret.finding()
		f.subject, f.title = digest.Of(where, seen[where]), "A credential is exposed in "+brief(secret.Path)
		f.changes = filter(j.facts.Patch, func(c Change) bool { return c.Path == secret.Path })
		f.message = fmt.Sprintf("Commit %s adds what looks like a credential (rule %s) at line %d of %s.", code(words.Short(secret.Commit)), code(secret.Rule), secret.Line, code(secret.Path))
		f.fix = "Revoke the credential, and rewrite the branch without it: a later commit that removes it leaves it in the history."
		j.find(f)
	}
}
