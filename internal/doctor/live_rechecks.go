package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/handoff-gate/handoff/internal/github"
)

func (l *liveTest) checkRerun(ctx context.Context) error {
	press := func(gate github.PostedRun) error { return l.client.PressRerun(ctx, gate.ID) }
	if err := l.expectNewVerdict(ctx, "check_run", "rerequested", press); err != nil {
		return err
	}
	l.pass("buttons", fmt.Sprintf("Does Re-run arrive? Yes: the server judged #%d again", l.lie.Number))
	return nil
}

var errDeclined = errors.New("nobody offered to help")

// checkButton lets Recheck stand for Approve, Run and Override, which send the same event.
func (l *liveTest) checkButton(ctx context.Context) error {
	const check = "buttons"
	const question = "Do the gate's own buttons arrive? "
	if !l.listsDeliveries(check) {
		return nil
	}
	invite := func(gate github.PostedRun) error {
		page := fmt.Sprintf("%s/checks?check_run_id=%d", l.lie.Description.URL, gate.ID)
		if l.invite(ctx, "No API can press a check's button. Press Recheck at "+page) {
			return nil
		}
		return cmp.Or(ctx.Err(), errDeclined)
	}
	switch err := l.expectNewVerdict(ctx, "check_run", "requested_action", invite); {
	case errors.Is(err, errDeclined):
		l.skip(check, question+"It is not known, because only a person can press one", needsPerson)
	case errors.Is(err, errNotListed):
		l.skip(check, question+"It is not known: "+err.Error(), "If you did press Recheck, report this.")
	case err != nil:
		return err
	default:
		l.pass(check, fmt.Sprintf("%sYes: after the press, the server judged #%d again", question, l.lie.Number))
	}
	return nil
}

func (l *liveTest) checkCommand(ctx context.Context) error {
	comment := func(github.PostedRun) error {
		_, err := l.operator.CreateComment(ctx, l.lie.Number, "/handoff recheck")
		return err
	}
	if err := l.expectNewVerdict(ctx, "issue_comment", "created", comment); err != nil {
		return err
	}
	l.pass("command", fmt.Sprintf("Do comments arrive? Yes: after `/handoff recheck`, the server judged #%d again",
		l.lie.Number))
	return nil
}

// expectNewVerdict does something to the lie that should send this event, and have it judged again.
func (l *liveTest) expectNewVerdict(ctx context.Context, event, action string, do func(github.PostedRun) error) error {
	gate, err := l.awaitVerdict(ctx, l.lie, 0)
	if err != nil {
		return err
	}
	if err := do(gate); err != nil {
		return err
	}
	if l.seesDeliveries() {
		if err := l.awaitDelivery(ctx, event, action, l.live.Timeout); err != nil {
			return err
		}
	}
	_, err = l.awaitVerdict(ctx, l.lie, gate.ID)
	return err
}
