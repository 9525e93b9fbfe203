package brief

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// A GateStatus is the gate on a pull request's head, beside what the thread says now.
type GateStatus struct {
	Trust
	// Receipt is nil until Run has concluded, and if it has none for this pull request. Missing then says why.
	Receipt *receipt.Receipt
	Missing string
	// Outdated is set if a handoff was posted, edited or deleted after the receipt.
	Outdated bool
	// Retargeted is set if the receipt is for another base branch than the pull request has now.
	Retargeted bool
	// Unreported is set for a draft that reports nothing yet.
	Unreported bool
	// ReportOnly is set if the policy has `mode: report`.
	ReportOnly bool
	// HandoffAt is when a comment last held a handoff, and CommandAt when one last held a slash command.
	HandoffAt, CommandAt time.Time
}

// ReadGateStatus trusts the App that Read would. app is as for Read.
func ReadGateStatus(ctx context.Context, pull *remote.Pull, app string) (GateStatus, error) {
	s, err := readSources(ctx, pull, app)
	if err != nil {
		return GateStatus{}, err
	}
	if s.outage != nil {
		return GateStatus{}, s.outage
	}
	status := GateStatus{
		Trust: s.trust, Receipt: s.receipt, Missing: s.missing,
		Outdated:   s.receipt != nil && !covers(s.receipt, s.thread),
		Retargeted: s.isRetargeted(),
		Unreported: isUnreported(pull.Pull, s.thread),
		ReportOnly: s.policy.Mode == "report",
	}
	for _, comment := range s.conversation {
		isThis := func(r checks.Revision) bool { return r.Place == comment.ID }
		if slices.ContainsFunc(s.thread, isThis) && comment.UpdatedAt.After(status.HandoffAt) {
			status.HandoffAt = comment.UpdatedAt
		}
		if len(comments.Commands(comment.Body)) > 0 {
			status.CommandAt = comment.CreatedAt
		}
	}
	return status, nil
}

// isRetargeted is false for a closed pull request, which the App does not judge again when its base is renamed.
func (s *state) isRetargeted() bool {
	if s.receipt == nil || s.receipt.BaseBranch == "" {
		return false
	}
	return s.pull.Open && s.receipt.BaseBranch != s.pull.BaseBranch
}

func isUnreported(pull github.Pull, thread []checks.Revision) bool {
	facts := checks.Facts{KnownAgent: true, Pull: checks.Pull{Draft: pull.Draft}, Thread: thread}
	return checks.Decide(config.DefaultPolicy(), facts).WaitsFor == checks.WaitForReport
}

// covers reports whether the App had seen the thread as it is now. It compares every handoff,
// because only the App knows whether the description was rewritten after the last comment.
func covers(r *receipt.Receipt, thread []checks.Revision) bool {
	if r.Exempt {
		return !checks.IsAgent(config.Policy{}, checks.Facts{Thread: thread})
	}
	if endedEarly(r) {
		return true
	}
	links := slices.DeleteFunc(slices.Clone(r.Chain), func(link receipt.Link) bool { return link.Deleted })
	return slices.EqualFunc(links, thread, func(link receipt.Link, revision checks.Revision) bool {
		return anchor(link.URL) == anchor(revision.URL) && showsRevision(r, link, revision)
	})
}

// anchor names a comment even after its repository is renamed. The description has none.
func anchor(url string) string {
	_, fragment, _ := strings.Cut(url, "#")
	return fragment
}

// endedEarly reports whether the verdict came before the thread was looked at, so that no handoff can change it.
func endedEarly(r *receipt.Receipt) bool {
	endsIt := func(f receipt.Finding) bool { return f.Code == "invalid_policy" || f.Code == "could_not_verify" }
	return len(r.Chain)+len(r.Checks)+len(r.Authority) == 0 && slices.ContainsFunc(r.Findings, endsIt)
}

// showsRevision compares what the receipt has: all of the latest handoff, and a few fields of the others.
func showsRevision(r *receipt.Receipt, link receipt.Link, revision checks.Revision) bool {
	now := revision.Handoff
	switch {
	case now == nil:
		hasOtherProblem := func(f receipt.Finding) bool {
			isAboutIt := f.Code == "invalid_handoff" && link == r.Chain[len(r.Chain)-1]
			return isAboutIt && !strings.Contains(f.Message, revision.Problem.Cause)
		}
		return link.Status == "" && !slices.ContainsFunc(r.Findings, hasOtherProblem)
	case r.Handoff != nil && r.Handoff.URL == link.URL:
		judged, _ := json.Marshal(r.Handoff.Said) // plain data cannot fail
		current, _ := json.Marshal(now)
		return string(judged) == string(current)
	}
	sameCommit := now.Commit == "" || now.Commit == link.Commit
	return sameCommit && link.From == now.From && link.To == now.To && link.Status == now.Status
}
