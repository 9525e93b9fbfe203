package checks

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/words"
)

// An Approval is a person's acceptance of some findings. The caller has checked that person's role.
type Approval struct {
	By       string   `json:"by"`
	Findings []string `json:"findings"`
	// Override is the commit that an admin's override is for. An override also lifts a failure.
	Override string `json:"override,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Review is set for an ordinary GitHub review, which lifts only what the policy's `review_approves` lists.
	Review bool `json:"review,omitempty"`
}

func (a Approval) lifts(f Finding, head string) bool {
	switch {
	case !slices.Contains(a.Findings, f.ID):
		return false
	case a.Review:
		return f.ReviewLifts
	case a.Override == "":
		return f.Approvable()
	}
	return a.Override == head && f.Blocks()
}

// Approvable reports whether a maintainer's approval would lift the finding. It would
// not for untrusted code or an unread pull request, which would then pass unchecked.
func (f Finding) Approvable() bool {
	// Verdicts stored by earlier versions lack Unapprovable, so the code is tested too.
	return f.Blocks() && f.Level == LevelReview && !f.Unapprovable && f.Code != untrustedCode.name
}

// A Permit lets an untrusted commit run these commands and the policy's.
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
		for _, c := range recordedSuite(&revision) {
			permit.Commands = append(permit.Commands, c.id())
		}
		for _, gate := range revision.Handoff.Next.Gates {
			permit.Commands = append(permit.Commands, digest.Of(gate, ""))
		}
	}
	return permit
}

const skippedAsUntrusted = "the code comes from someone without write access"

// requirePermit keeps untrusted code from running, unless a permit covers the commit and every command from a handoff.
func requirePermit(d *decision, fromHandoffs, fromPolicy suite) {
	pull := d.facts.Pull
	if !pull.Untrusted {
		return
	}
	message := fmt.Sprintf("Commit %s was proposed by someone without write access, so none of its checks were run.",
		code(words.Short(pull.Head)))
	for _, permit := range d.facts.Permits {
		if permit.Commit != pull.Head {
			continue
		}
		added := filter(fromHandoffs, func(c *checkState) bool { return !slices.Contains(permit.Commands, c.id()) })
		if len(added) == 0 {
			d.verdict.PermittedBy = permit.By
			return
		}
		message = fmt.Sprintf("%s let this commit run, but %s was recorded after that, so nothing more was run.",
			code(permit.By), code(added[0].Run))
	}
	d.verdict.AwaitsPermit = true
	for _, c := range slices.Concat(fromHandoffs, fromPolicy) {
		c.skipped = skippedAsUntrusted
	}
	d.add(finding{
		code: untrustedCode, subject: pull.Head, alwaysBlocks: true, unapprovable: true,
		title:   "Nothing was run: the code comes from someone without write access",
		message: message,
		fix: "A maintainer reads the code and the commands, then presses Run or comments " +
			"`/handoff run " + pull.Head + "`.",
	})
}
