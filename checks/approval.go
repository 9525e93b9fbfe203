package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/words"
)

// An Approval is a person's leave for some findings. The caller has checked that person's role.
type Approval struct {
	By       string   `json:"by"`
	Findings []string `json:"findings"`
	// Override is the commit that an admin's override is for. An override also lifts a failure.
	Override string `json:"override,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// A Permit lets a fork's commit run these commands and the policy's.
type Permit struct {
	By       string   `json:"by"`
	Commit   string   `json:"commit"`
	Commands []string `json:"commands"`
}

// NewPermit covers the commands that a thread holds.
func NewPermit(by, commit string, thread []Revision) Permit {
	permit := Permit{By: by, Commit: commit}
	for _, revision := range thread {
		if revision.Handoff == nil {
			continue
		}
		for _, t := range recordedSuite(&revision) {
			permit.Commands = append(permit.Commands, digest.Of(t.Run, t.Dir))
		}
		for _, gate := range revision.Handoff.Next.Gates {
			permit.Commands = append(permit.Commands, digest.Of(gate, ""))
		}
	}
	return permit
}

// Approvable reports whether a maintainer's approval would lift the finding. It
// would not for a fork's code or an outage, which would then pass with nothing run.
func (f Finding) Approvable() bool {
	return f.Blocks() && f.Level == LevelReview && !f.unseen
}

func (j *judge) lift(f *Finding) {
	for _, approval := range j.facts.Approvals {
		applies := approval.Override == "" && f.Approvable() || approval.Override == j.facts.Pull.Head && approval.Override != "" && f.Blocks()
		if applies && slices.Contains(approval.Findings, f.ID) {
			f.Lifted = &approval
		}
	}
}

// admitFork keeps a fork's code from running, unless a permit covers the commit and every command from a handoff.
func (j *judge) admitFork(fromHandoffs, fromPolicy suite) {
	pull := j.facts.Pull
	if !pull.Untrusted {
		return
	}
	message := fmt.Sprintf("Commit %s comes from a fork, from someone without write access, so none of its checks were run.", code(words.Short(pull.Head)))
	for _, permit := range j.facts.Permits {
		if permit.Commit != pull.Head {
			continue
		}
		i := slices.IndexFunc(fromHandoffs, func(t *trial) bool { return !slices.Contains(permit.Commands, digest.Of(t.Run, t.Dir)) })
		if i < 0 {
			j.verdict.PermittedBy = permit.By
			return
		}
		message = fmt.Sprintf("%s let this fork's commit run, but %s was recorded after that, so nothing more was run.", code(permit.By), code(fromHandoffs[i].Run))
	}
	j.verdict.AwaitsPermit = true
	for _, t := range slices.Concat(fromHandoffs, fromPolicy) {
		t.skipped = "the code comes from a fork"
	}
	j.find(finding{
		code: untrustedCode, subject: pull.Head,
		title: "Nothing was run: the code comes from a fork", message: message,
		fix: "A maintainer reads the code and the commands, then presses Run or comments `/handoff run " + pull.Head + "`.",
	})
}

// level applies the policy's `findings`. What is only a notice for being honest, or for being our guess, stays one.
func (j *judge) level(f finding) Level {
	usual := f.code.level
	if f.level != "" {
		usual = f.level
	}
	set := Level(strings.ToLower(j.policy.Findings[f.code.name]))
	if set == "" || f.level == LevelNotice && set != levelOff {
		return usual
	}
	return set
}
