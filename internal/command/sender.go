package command

import (
	"errors"

	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// A Sender is what the account behind a request may do.
type Sender = gather.Rights

// checkSender says why the sender may not give the named command.
func (d *decision) checkSender(name string) error {
	switch {
	case d.request.edited:
		return errors.New("its comment was edited; post a new one")
	case name == Recheck && !d.sender.MayHandOff:
		return errors.New("only those who may post a handoff may ask for that")
	case name == Recheck:
		return nil
	case d.request.By.IsBot():
		return errors.New("it must come from a person, not a bot")
	}
	if name != Run {
		if err := checkSelfApproval(d.request, d.evidence); err != nil {
			return err
		}
	}
	switch {
	case name == Override && d.sender.Role != github.Admin:
		return errors.New("it takes an admin of this repository")
	case name == Override || d.sender.MayApprove:
		return nil
	case len(d.evidence.Policy.Approvers) == 0:
		return errors.New("it takes write access to this repository")
	}
	return errors.New("it takes one of the policy's `approvers`")
}

// checkSelfApproval relies on this: an agent with a person's token can comment, but no API can press a button.
func checkSelfApproval(request Request, evidence *gather.Evidence) error {
	mode := evidence.Policy.SelfApproval
	switch {
	case mode == "always" || !evidence.ActsAsAgent(request.By):
		return nil
	case mode == "never":
		return errors.New("the policy does not let the author or a handoff's sender approve")
	case !request.isButton():
		return errors.New("the author and handoffs' senders must use the button on the `handoff` check, " +
			"since an agent could comment with their token")
	}
	return nil
}
