package standalone

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/words"
)

// Trust says which pull requests may run although nobody with write access is known to be behind them.
// No comment can widen it: a maintainer's `/handoff run` was given for the App's sandbox.
type Trust struct {
	// Forks are those from a fork, and Branches those from a branch of the repository itself.
	Forks, Branches bool
	// HiddenAuthors are those from such a branch, if GitHub does not show the author's role.
	HiddenAuthors bool
	// Fix says how to have any other run.
	Fix string
}

// admit applies the Trust, and reports the handoffs that may count or not.
func (e *evaluation) admit() {
	facts := &e.evidence.Facts
	hidden := e.source.Access.Hidden
	isAuthorHidden := slices.Contains(hidden, facts.Pull.Author.Login)
	mayRun := e.Trust.Branches || (e.Trust.HiddenAuthors && isAuthorHidden)
	if e.request.Pull.Fork != nil {
		mayRun = e.Trust.Forks
	}
	facts.Pull.Untrusted = facts.Pull.Untrusted && !mayRun
	if facts.Pull.Untrusted && isAuthorHidden {
		e.notef("GitHub does not show this token whether %s has write access.", words.Code(facts.Pull.Author.Login))
	}
	// Leaving such a handoff out could drop a rule, and counting it would run a stranger's commands.
	for _, login := range hidden {
		if login != facts.Pull.Author.Login && e.hasHandoffBy(login) {
			facts.Gaps = append(facts.Gaps, checks.Gap{
				Task:  "tell whether the handoff by " + words.Code(login) + " counts",
				Cause: "GitHub shows roles only to those who can push",
				Fix:   "Use a token of someone with write access.",
			})
		}
	}
}

func (e *evaluation) hasHandoffBy(login string) bool {
	for _, comment := range e.evidence.Comments {
		if comment.Author.Login != login {
			continue
		}
		if _, found := (gather.Reader{}).Read(comment); found {
			return true
		}
	}
	return false
}

// adviseOn replaces the App's advice, which is to press a button.
func (t Trust) adviseOn(verdict *checks.Verdict) {
	for i, finding := range verdict.Findings {
		if finding.Code == "untrusted_code" {
			verdict.Findings[i].Fix = t.Fix
		}
	}
}
