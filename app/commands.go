package app

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/secret"
)

const help = "Commands: `/handoff approve ID…` lifts findings that ask for review; `/handoff override SHA REASON` (admins) lifts all on that commit; " +
	"`/handoff run SHA` lets a fork's commit run; `/handoff recheck` runs everything again; `/handoff help`."

// obey carries one command into the answer, or says in one line why it does not count.
func (r *reconciliation) obey(ctx context.Context, q request, command comments.Command, verdict checks.Verdict, answer *store.Answer) (refusal string, err error) {
	if !slices.Contains([]string{"approve", "override", "run", "recheck", "help", ""}, command.Name) {
		return "That is no command. " + help, nil
	}
	if refusal, err = r.refuseSender(ctx, q, command.Name); refusal != "" || err != nil {
		return "`" + command.Name + "` by " + span(q.by.Login) + " did not count: " + refusal + ".", err
	}
	switch command.Name {
	case "approve":
		refusal = q.approve(command, verdict, answer)
	case "override":
		refusal = q.override(command, verdict, answer)
	case "run":
		refusal = r.permit(q, command, answer)
	case "recheck":
		answer.Recheck = true
	default:
		answer.Reply = help
	}
	if refusal != "" {
		return "`" + command.Name + "` did not count: " + refusal + ".", nil
	}
	return "", nil
}

// refuseSender says why this account may not give this command.
func (r *reconciliation) refuseSender(ctx context.Context, q request, name string) (string, error) {
	switch {
	case name == "help" || name == "":
		return "", nil
	case r.edited(q):
		return "its comment was edited; post a new one", nil
	case name == "recheck":
		may, err := r.mayHandOff(ctx, accountOf(q.by))
		return unless(may, "only those who may post a handoff may ask for that"), err
	case q.by.IsBot():
		return "it must come from a person, not a bot", nil
	case name != "run" && r.refuseSelf(q) != "":
		return r.refuseSelf(q), nil
	case name == "override":
		role, err := r.role(ctx, q.by.Login)
		return unless(role == github.Admin, "it takes an admin of this repository"), err
	case len(r.policy.Approvers) == 0:
		role, err := r.role(ctx, q.by.Login)
		return unless(role >= github.Writer, "it takes write access to this repository"), err
	}
	may, err := r.isApprover(ctx, q.by.Login)
	return unless(may, "it takes one of the policy's `approvers`"), err
}

func unless(ok bool, refusal string) string {
	if ok {
		return ""
	}
	return refusal
}

// refuseSelf holds because an agent with a person's token can comment, but no API presses a button.
func (r *reconciliation) refuseSelf(q request) string {
	switch {
	case !r.actsAsAgent(q.by) || r.policy.SelfApproval == "always":
		return ""
	case r.policy.SelfApproval == "never":
		return "the policy does not let the author or a handoff's sender approve"
	}
	return unless(q.comment == nil, "the author and handoffs' senders must use the button on the `handoff` check, since an agent could comment with their token")
}

func (r *reconciliation) isApprover(ctx context.Context, login string) (bool, error) {
	for _, approver := range r.policy.Approvers {
		org, team, isTeam := strings.Cut(strings.TrimPrefix(approver, "@"), "/")
		if !isTeam && strings.EqualFold(org, login) {
			return true, nil
		}
		if isTeam {
			if member, err := r.client.InTeam(ctx, org, team, login); member || err != nil {
				return member, err
			}
		}
	}
	return false, nil
}

var hexWord = regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)

// idsIn takes ids as people paste them: in backticks, with commas, in capitals.
func idsIn(command comments.Command) []string {
	return hexWord.FindAllString(strings.ToLower(strings.Join(command.Args, " ")), -1)
}

func findingOf(verdict checks.Verdict, id string) *checks.Finding {
	if i := slices.IndexFunc(verdict.Findings, func(f checks.Finding) bool { return f.ID == id }); i >= 0 {
		return &verdict.Findings[i]
	}
	return nil
}

func (q request) approve(command comments.Command, verdict checks.Verdict, answer *store.Answer) (refusal string) {
	approval := checks.Approval{By: q.by.Login, Findings: q.covers.Approvable}
	refusal = "name the ids of the findings, as the report shows them"
	if q.comment == nil {
		refusal = ""
		if !slices.ContainsFunc(approval.Findings, func(id string) bool { return findingOf(verdict, id) != nil }) && verdict.Outcome != checks.Running {
			return "what that check run showed has changed since; use the newest one"
		}
	}
	ids := idsIn(command)
	if len(ids) > 0 {
		refusal = ""
	}
	for _, id := range ids {
		switch f := findingOf(verdict, id); {
		case f == nil:
			refusal = span(id) + " is no finding of this pull request as it is now"
		case f.Approvable() || f.Lifted != nil && f.Lifted.Override == "" || f.Level == checks.LevelNotice:
			approval.Findings = append(approval.Findings, id)
		case f.Level == checks.LevelFail:
			refusal = span(id) + " is a failure, which takes a fix or an admin's override"
		case f.Lifted == nil:
			refusal = span(id) + " says that nothing was run, which an approval does not mend; see its fix"
		}
	}
	if len(approval.Findings) > 0 {
		answer.Approvals, answer.Counted = append(answer.Approvals, approval), true
		if refusal != "" {
			refusal += " (the other ids were approved)"
		}
	}
	return refusal
}

// namesHead refuses a command that was meant for another commit than the one now at the head.
func (q request) namesHead(command comments.Command, head string) string {
	named := q.covers.Commit
	if q.comment != nil && len(command.Args) > 0 {
		named = hexWord.FindString(strings.ToLower(command.Args[0]))
	}
	if named == "" {
		return "name the commit, " + span(head)
	}
	return unless(strings.HasPrefix(head, named), span(named)+" is not the head, which is now "+span(head))
}

// override covers the findings that stand now, not whatever a later handoff brings to the same commit.
func (q request) override(command comments.Command, verdict checks.Verdict, answer *store.Answer) string {
	if refusal := q.namesHead(command, verdict.Commit); refusal != "" {
		return refusal
	}
	approval := checks.Approval{By: q.by.Login, Override: verdict.Commit, Findings: q.covers.Blocking}
	if q.comment != nil {
		if approval.Reason = secret.Redact(strings.Join(command.Args[1:], " ")); approval.Reason == "" {
			return "give a reason after the commit"
		}
		for _, f := range verdict.Findings {
			approval.Findings = append(approval.Findings, f.ID)
		}
	}
	answer.Approvals = append(answer.Approvals, approval)
	return ""
}

// permit covers the commands that were recorded when the person looked.
func (r *reconciliation) permit(q request, command comments.Command, answer *store.Answer) string {
	if !r.facts.Pull.Untrusted {
		return "this pull request's checks need no leave to run"
	}
	if refusal := q.namesHead(command, r.live.Head); refusal != "" {
		return refusal
	}
	permit := checks.Permit{By: q.by.Login, Commit: r.live.Head, Commands: q.covers.Commands}
	if q.comment != nil {
		// A short name can be forged, so it must fit no other commit that has been the head.
		named := hexWord.FindString(strings.ToLower(command.Args[0]))
		if slices.ContainsFunc(r.record.Heads, func(head string) bool { return head != r.live.Head && strings.HasPrefix(head, named) }) {
			return span(named) + " fits more than one commit; give all its digits"
		}
		seen := slices.DeleteFunc(slices.Clone(r.facts.Thread), func(revision checks.Revision) bool {
			return revision.Place > q.comment.ID || revision.At > q.comment.CreatedAt.Unix()
		})
		permit = checks.NewPermit(q.by.Login, r.live.Head, seen)
	}
	answer.Permits = append(answer.Permits, permit)
	return ""
}
