package publish

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/report"
)

// maxRounds is for the whole pull request.
// If a pass reset it, an agent that passes and fails by turns would never stop.
const maxRounds = 3

// Rounds are the times that on_block has fired for a pull request. They are stored as JSON.
type Rounds struct {
	Commits []string `json:"commits,omitempty"`
	// Unsent is the one among them whose comment or label GitHub has not confirmed yet.
	Unsent string `json:"unsent,omitempty"`
}

// A Wake sends a blocked commit back to its agent.
type Wake struct {
	Signal
	// RemoveFirst is set if the label is there already, since adding it again would be no event.
	RemoveFirst bool
	// Rounds include this one.
	Rounds Rounds
}

// planWake returns nil if nobody is to be woken. It reports whether that is because the rounds are spent.
func planWake(in Input) (wake *Wake, spent bool) {
	text := onBlockFor(in)
	if text == "" || !needsRepair(in) {
		return nil, false
	}
	commit := in.Verdict.Commit
	commits := in.Rounds.Commits
	isNew := !slices.Contains(commits, commit)
	switch {
	case isNew && len(commits) >= maxRounds:
		return nil, true
	case isNew:
		commits = append(slices.Clone(commits), commit)
	case in.Rounds.Unsent != commit:
		return nil, false
	}
	request := report.RepairRequest(in.Verdict, len(commits), maxRounds)
	wake = &Wake{
		Signal: planSignal(in, text, "on-block "+commit, request),
		Rounds: Rounds{Commits: commits, Unsent: commit},
	}
	// On a second try, a label that is there is the one whose answer was lost.
	isLabel := func(name string) bool { return strings.EqualFold(name, wake.Label) }
	wake.RemoveFirst = isNew && slices.ContainsFunc(in.Pull.Labels, isLabel)
	return wake, false
}

func needsRepair(in Input) bool {
	verdict := in.Verdict
	isBlocked := verdict.Outcome == checks.Fail || verdict.Outcome == checks.NeedsReview
	isOpenPull := in.Pull.Open && !verdict.Group
	// A stranger must not be able to start an agent, and a person's pull request has none.
	isAgents := !verdict.AwaitsPermit && checks.IsAgent(in.Evidence.Policy, in.Evidence.Facts)
	isRepairable := func(f checks.Finding) bool { return f.Repairable }
	return isBlocked && isOpenPull && isAgents && slices.ContainsFunc(verdict.Findings, isRepairable)
}

// onBlockFor returns the policy's entry for the agent that did the work. The receiver's is only the last resort.
func onBlockFor(in Input) string {
	var latest checks.Link
	if revision := checks.Latest(checks.Counted(in.Evidence.Facts)); revision != nil {
		latest.Sender = revision.Sender.Login
		if revision.Handoff != nil {
			latest.From = revision.Handoff.From
			latest.To = revision.Handoff.To
		}
	}
	entries := in.Evidence.Policy.OnBlock
	keys := slices.Sorted(maps.Keys(entries))
	for _, name := range []string{latest.From, latest.Sender, in.Pull.Description.Author.Login, "*", latest.To} {
		for _, key := range keys {
			if name != "" && strings.EqualFold(bareName(key), bareName(name)) {
				return entries[key]
			}
		}
	}
	return ""
}

func bareName(name string) string { return strings.TrimSuffix(strings.TrimPrefix(name, "@"), "[bot]") }

// wake counts the round before it sends it, so that neither a lost answer nor a crash can make it fire twice.
func (p Publisher) wake(ctx context.Context, wake Wake) error {
	if wake.RemoveFirst {
		if err := p.Client.RemoveLabel(ctx, p.Number, wake.Label); err != nil {
			return err
		}
	}
	if err := p.SaveRounds(ctx, wake.Rounds); err != nil {
		return err
	}
	if err := p.send(ctx, wake.Signal); err != nil {
		return err
	}
	return p.SaveRounds(ctx, Rounds{Commits: wake.Rounds.Commits})
}
