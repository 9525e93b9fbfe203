package brief

import (
	"context"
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
	// policy is the default one unless policyKnown is set.
	policy      config.Policy
	policyKnown bool
	// thread has the handoffs that the App would count, as they are now.
	thread []checks.Revision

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

// readSources reads what both the brief and the gate's status are made from.
func readSources(ctx context.Context, pull *remote.Pull, app string) (s *state, err error) {
	s = &state{pull: pull, forms: map[string]comments.Form{}}
	if s.conversation, err = pull.Client.Comments(ctx, pull.Number); err != nil {
		return nil, err
	}
	if s.gate, err = readGate(ctx, pull, s.conversation, app); err != nil {
		return nil, err
	}
	if s.policy, s.policyKnown, err = s.readPolicy(ctx); err != nil {
		return nil, err
	}
	s.thread, err = s.readThread(ctx)
	return s, err
}

func readState(ctx context.Context, pull *remote.Pull, app string) (*state, error) {
	s, err := readSources(ctx, pull, app)
	if err != nil {
		return nil, err
	}
	latest := checks.Latest(s.thread)
	if s.receipt != nil {
		s.takeReceipt()
		// A verdict that did not look at the thread says nothing of its handoffs.
		s.judged = latest == nil || (len(s.receipt.Chain) > 0 && covers(s.receipt, s.thread))
	}
	if !s.judged {
		s.takeThread(latest)
	} else if s.receipt.Handoff == nil {
		s.takeInvalid()
	}
	for _, revision := range slices.Backward(s.thread) {
		s.forms[revision.URL] = revision.Form
		if revision.Handoff != nil && revision.URL != s.url {
			s.earlier = append(s.earlier, revision.Handoff)
		}
	}
	s.form = s.forms[s.url]
	s.collectGates()
	s.addCaveats()
	return s, nil
}

func (s *state) addCaveats() {
	if s.receipt == nil {
		s.caveats = append(s.caveats, "Without a verdict, rules and blockers are read from the thread as it is now. "+
			"Those of edited or deleted handoffs still apply, but are not shown.")
	}
	if !s.policyKnown && !s.judged {
		s.caveats = append(s.caveats, "The repository's policy is invalid or cannot be read with your token, "+
			"so its rules may be missing here.")
	}
}

// collectGates keeps earlier handoffs' gates and the policy's checks, as the App does.
func (s *state) collectGates() {
	all := slices.Clone(s.said.Next.Gates)
	for _, h := range s.earlier {
		all = append(all, h.Next.Gates...)
	}
	for _, check := range s.policy.Checks {
		if len(s.policy.CheckPaths[check.Name]) == 0 {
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

// takeInvalid finds the handoff that the App refused, of which a receipt has only the finding.
func (s *state) takeInvalid() {
	for _, revision := range s.thread {
		if revision.Problem != nil {
			s.takeLatest(revision)
		}
	}
}

func (s *state) takeLatest(latest checks.Revision) {
	s.said = comments.Handoff{}
	s.sender = latest.Sender.Login
	s.url = latest.URL
	s.problem = latest.Problem
	if latest.Handoff != nil {
		s.said = *latest.Handoff
	}
}

// takeThread adds what the App has not judged. It drops no rule or blocker of the receipt's: only the App may.
func (s *state) takeThread(latest *checks.Revision) {
	if latest != nil {
		s.takeLatest(*latest)
	}
	// With no facts from git this is no verdict. It is asked only what the thread's words add up to.
	policy := s.policy
	policy.RequireHandoff = "all"
	policy.Findings = nil
	sum := checks.Decide(policy, checks.Facts{Thread: s.thread})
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
