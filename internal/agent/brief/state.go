package brief

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
)

const openBlocker = "open_blocker"

// A state is where a pull request or a saved handoff stands.
type state struct {
	// pull is nil for a saved handoff.
	pull         *remote.Pull
	conversation []github.Comment
	gate

	// said is the latest handoff. It is empty if there is none, or if it has a problem.
	said        comments.Handoff
	sender, url string
	problem     *checks.Problem
	form        comments.Form
	// forms has that of each handoff on the thread, by its URL.
	forms map[string]comments.Form
	// earlier are the valid handoffs before it that are still on the thread, newest first.
	earlier []*comments.Handoff
	// judged is set when the receipt is about that handoff.
	judged bool

	rules    []receipt.Rule
	blockers []receipt.Finding
	chain    []receipt.Link
	// gates are the commands that must pass, whatever the next handoff records.
	gates []string

	// unchecked are the senders whose access GitHub would not show.
	unchecked []string
	// caveats say which rules may be missing.
	caveats []string
}

func readState(ctx context.Context, pull *remote.Pull, app string) (*state, error) {
	conversation, err := pull.Client.Comments(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	s := &state{pull: pull, conversation: conversation, forms: map[string]comments.Form{}}
	if s.gate, err = readGate(ctx, pull, conversation, app); err != nil {
		return nil, err
	}
	policy, policyKnown, err := s.readPolicy(ctx)
	if err != nil {
		return nil, err
	}
	thread, err := s.readThread(ctx, policy, conversation)
	if err != nil {
		return nil, err
	}
	latest := checks.Latest(thread)
	if s.receipt != nil {
		s.takeReceipt()
		s.judged = latest == nil || !isNewer(latest, s.receipt)
	}
	if !s.judged {
		s.takeThread(policy, thread, latest)
	}
	for _, revision := range slices.Backward(thread) {
		s.forms[revision.URL] = revision.Form
		if revision.Handoff != nil && revision.URL != s.url {
			s.earlier = append(s.earlier, revision.Handoff)
		}
	}
	s.form = s.forms[s.url]
	s.collectGates(policy)
	s.addCaveats(policyKnown)
	return s, nil
}

func (s *state) addCaveats(policyKnown bool) {
	if s.receipt == nil {
		s.caveats = append(s.caveats, "Without a verdict, rules and blockers are read from the thread as it is now. "+
			"Those of edited or deleted handoffs still apply, but are not shown.")
	}
	if !policyKnown && !s.judged {
		s.caveats = append(s.caveats, "The repository's policy is invalid or cannot be read with your token, "+
			"so its rules may be missing here.")
	}
}

// collectGates keeps earlier handoffs' gates and the policy's checks, as the App does.
func (s *state) collectGates(policy config.Policy) {
	all := slices.Clone(s.said.Next.Gates)
	for _, h := range s.earlier {
		all = append(all, h.Next.Gates...)
	}
	for _, check := range policy.Checks {
		if len(policy.CheckPaths[check.Name]) == 0 {
			all = append(all, inFolder(check.Run, check.Dir))
		}
	}
	if s.receipt != nil {
		for _, check := range s.receipt.Checks {
			if check.Required {
				all = append(all, inFolder(check.Run, check.Dir))
			}
		}
	}
	for _, command := range all {
		if !slices.Contains(s.gates, command) {
			s.gates = append(s.gates, command)
		}
	}
}

func inFolder(command, dir string) string {
	if dir == "" {
		return command
	}
	return "cd " + lang.QuoteDir(dir) + " && " + command
}

func (s *state) takeReceipt() {
	r := s.receipt
	s.rules = slices.Clone(r.Authority)
	s.chain = slices.Clone(r.Chain)
	if h := r.Handoff; h != nil && h.Said != nil {
		s.said = *h.Said
		s.sender = h.Sender.Login
		s.url = h.URL
	}
	for _, f := range r.Findings {
		if f.Code == openBlocker && f.LiftedBy == "" {
			s.blockers = append(s.blockers, f)
		}
	}
}

// isNewer reports whether the thread's latest handoff was posted or edited since the receipt.
func isNewer(latest *checks.Revision, r *receipt.Receipt) bool {
	if h := r.Handoff; h != nil && h.URL == latest.URL {
		then, _ := json.Marshal(h.Said) // plain data cannot fail
		now, _ := json.Marshal(latest.Handoff)
		return string(then) != string(now)
	}
	i := slices.IndexFunc(r.Chain, func(l receipt.Link) bool { return l.URL == latest.URL })
	// Any but the receipt's own is the latest only if it was repaired, or those after it were deleted.
	if i < 0 || r.Handoff != nil {
		return true
	}
	return latest.Handoff != nil && !r.Exempt && r.Chain[i].Status == ""
}

// takeThread adds what the App has not judged. It drops no rule or blocker of the receipt's: only the App may.
func (s *state) takeThread(policy config.Policy, thread []checks.Revision, latest *checks.Revision) {
	if latest != nil {
		s.said = comments.Handoff{}
		s.sender = latest.Sender.Login
		s.url = latest.URL
		s.problem = latest.Problem
		if latest.Handoff != nil {
			s.said = *latest.Handoff
		}
	}
	// With no facts from git this is no verdict. It is asked only what the thread's words add up to.
	policy.RequireHandoff = "all"
	policy.Findings = nil
	sum := checks.Decide(policy, checks.Facts{Thread: thread})
	for _, rule := range sum.Rules {
		if !slices.Contains(s.rules, receipt.Rule(rule)) {
			s.rules = append(s.rules, receipt.Rule(rule))
		}
	}
	for _, link := range sum.Chain {
		if !slices.ContainsFunc(s.chain, func(l receipt.Link) bool { return l.URL == link.URL }) {
			s.chain = append(s.chain, receipt.Link{
				Sender: link.Sender,
				From:   link.From,
				To:     link.To,
				Commit: link.Commit,
				URL:    link.URL,
				Status: link.Status,
			})
		}
	}
	for _, f := range sum.Findings {
		same := func(r receipt.Finding) bool { return r.Message == f.Message }
		known := s.receipt != nil && slices.ContainsFunc(s.receipt.Findings, same)
		if f.Code == openBlocker && !known {
			s.blockers = append(s.blockers, receipt.Finding{Message: f.Message, Fix: f.Fix})
		}
	}
}
