package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/words"
)

const helpText = "Commands: `/handoff approve ID…` lifts findings that ask for review; " +
	"`/handoff override SHA REASON` (admins) lifts all findings on that commit; " +
	"`/handoff run SHA` lets an untrusted commit run; `/handoff recheck` runs everything again; `/handoff help`."

var (
	hexWord   = regexp.MustCompile(`\b[0-9a-f]{7,64}\b`)
	plainWord = regexp.MustCompile(`^[a-z-]{1,12}$`)
)

// A decision is an answer while it is being made.
type decision struct {
	request  Request
	sender   Sender
	evidence *gather.Evidence
	verdict  checks.Verdict
	answer   Answer
}

// Decide answers a request. The reply names the first command that was refused, and why.
func Decide(request Request, sender Sender, evidence *gather.Evidence, verdict checks.Verdict) Answer {
	d := &decision{request: request, sender: sender, evidence: evidence, verdict: verdict}
	isAgent := checks.IsAgentAccount(evidence.Policy, gather.Account(request.By))
	d.answer.ToOutsider = sender.Role < github.Writer && !sender.MayApprove && !isAgent
	for _, command := range request.Commands {
		d.answer.Reply = cmp.Or(d.answer.Reply, d.carryOut(command))
	}
	if len(d.answer.Approvals)+len(d.answer.Permits) > 0 {
		d.answer.At = request.at
		d.answer.Commit = cmp.Or(request.scope.Commit, verdict.Commit)
	}
	return d.answer
}

// carryOut adds a command's effect to the answer, and returns the reply that it needs, if any.
func (d *decision) carryOut(command comments.Command) (reply string) {
	var action func(comments.Command) error
	switch command.Name {
	case Help, "":
		d.answer.Accepted = d.answer.Accepted || !d.answer.ToOutsider
		return helpText
	case Approve:
		action = d.approve
	case Override:
		action = d.override
	case Run:
		action = d.permit
	case Recheck:
		action = d.recheck
	default:
		return unknownCommand(command.Name) + " " + helpText
	}
	if err := d.checkSender(command.Name); err != nil {
		return fmt.Sprintf("`%s` by %s did not count: %v.", command.Name, words.Code(d.request.By.Login), err)
	}
	if err := action(command); err != nil {
		return fmt.Sprintf("`%s` did not count: %v.", command.Name, err)
	}
	d.answer.Accepted = true
	return ""
}

// unknownCommand repeats only a plain word. Anything else may be a secret that was pasted by mistake.
func unknownCommand(name string) string {
	if !plainWord.MatchString(name) {
		return "Unknown command."
	}
	return "Unknown command " + words.Code(name) + "."
}

func (d *decision) recheck(comments.Command) error {
	d.answer.Recheck = true
	return nil
}

func (d *decision) approve(command comments.Command) error {
	if d.request.isButton() {
		return d.approveShown()
	}
	ids := findingIDs(command)
	if len(ids) == 0 {
		return errors.New("name the ids of the findings, as the report shows them")
	}
	var approved []string
	var refusal error
	for _, id := range ids {
		if err := checkApprovable(id, findingByID(d.verdict, id)); err != nil {
			refusal = err
		} else {
			approved = append(approved, id)
		}
	}
	d.addApproval(approved)
	if refusal != nil && len(approved) > 0 {
		return fmt.Errorf("%w (the other ids were approved)", refusal)
	}
	return refusal
}

// approveShown approves the findings that the button's check run showed.
func (d *decision) approveShown() error {
	shown := d.request.scope.Approvable
	stands := func(id string) bool { return findingByID(d.verdict, id) != nil }
	if d.verdict.Outcome != checks.Running && !slices.ContainsFunc(shown, stands) {
		return errors.New("what that check run showed has changed since; use the newest one")
	}
	d.addApproval(shown)
	return nil
}

func (d *decision) addApproval(ids []string) {
	if len(ids) > 0 {
		d.answer.Approvals = append(d.answer.Approvals, checks.Approval{By: d.request.By.Login, Findings: ids})
		d.answer.Accepted = true
	}
}

func checkApprovable(id string, f *checks.Finding) error {
	if f == nil {
		return fmt.Errorf("%s is not a finding of this pull request as it is now", words.Code(id))
	}
	alreadyApproved := f.Lifted != nil && f.Lifted.Override == ""
	switch {
	case f.Approvable() || alreadyApproved || f.Level == checks.LevelNotice:
		return nil
	case f.Level == checks.LevelFail:
		return fmt.Errorf("%s is a failure, which takes a fix or an admin's override", words.Code(id))
	case f.Lifted != nil:
		return fmt.Errorf("%s is already overridden", words.Code(id))
	}
	return fmt.Errorf("%s says that nothing was run, and an approval cannot replace a run; see its fix", words.Code(id))
}

// override covers the findings that stand now, not those that a later handoff brings to the same commit.
func (d *decision) override(command comments.Command) error {
	if _, err := d.namedHead(command); err != nil {
		return err
	}
	if d.verdict.WaitsFor != "" {
		return errors.New("nothing has been judged yet, so there is no finding to lift")
	}
	approval := checks.Approval{By: d.request.By.Login, Override: d.verdict.Commit, Findings: d.request.scope.Blocking}
	if !d.request.isButton() {
		approval.Reason = secret.Redact(strings.Join(command.Args[1:], " "))
		if approval.Reason == "" {
			return errors.New("give a reason after the commit")
		}
		for _, f := range d.verdict.Findings {
			approval.Findings = append(approval.Findings, f.ID)
		}
	}
	d.answer.Approvals = append(d.answer.Approvals, approval)
	return nil
}

// permit covers the commands that were recorded when the person looked.
func (d *decision) permit(command comments.Command) error {
	facts := d.evidence.Facts
	if !facts.Pull.Untrusted {
		return errors.New("checks on this pull request already run without approval")
	}
	named, err := d.namedHead(command)
	if err != nil {
		return err
	}
	permit := checks.Permit{By: d.request.By.Login, Commit: facts.Pull.Head, Commands: d.request.scope.Commands}
	if comment := d.request.Comment; comment != nil {
		// A short name can be forged, so it must fit no other commit that has been the head.
		for _, head := range facts.Heads {
			if head != facts.Pull.Head && strings.HasPrefix(head, named) {
				return fmt.Errorf("%s fits more than one commit; give all its digits", words.Code(named))
			}
		}
		seen := slices.DeleteFunc(slices.Clone(facts.Thread), func(revision checks.Revision) bool {
			return revision.Place > comment.ID || revision.At > comment.CreatedAt.Unix()
		})
		permit = checks.NewPermit(permit.By, permit.Commit, seen)
	}
	d.answer.Permits = append(d.answer.Permits, permit)
	return nil
}

// namedHead returns the commit as the request names it. It refuses a request that was meant for another commit.
func (d *decision) namedHead(command comments.Command) (string, error) {
	head := d.verdict.Commit
	named := d.request.scope.Commit
	if len(command.Args) > 0 {
		named = hexWord.FindString(strings.ToLower(command.Args[0]))
	}
	switch {
	case named == "":
		return "", fmt.Errorf("name the commit, %s", words.Code(head))
	case !strings.HasPrefix(head, named):
		return "", fmt.Errorf("%s is not the head, which is now %s", words.Code(named), words.Code(head))
	}
	return named, nil
}

// findingIDs takes ids as people paste them: in backticks, with commas, in capitals.
func findingIDs(command comments.Command) []string {
	return hexWord.FindAllString(strings.ToLower(strings.Join(command.Args, " ")), -1)
}

func findingByID(verdict checks.Verdict, id string) *checks.Finding {
	if i := slices.IndexFunc(verdict.Findings, func(f checks.Finding) bool { return f.ID == id }); i >= 0 {
		return &verdict.Findings[i]
	}
	return nil
}
