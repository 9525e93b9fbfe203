package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/handoff-gate/handoff/internal/github"
)

// requireGate adds a ruleset, unless one requires the gate from the App already.
func (l *liveTest) requireGate(ctx context.Context) error {
	if pinned, err := l.isPinned(ctx); pinned || err != nil {
		return err
	}
	var id int64
	remove := func(ctx context.Context) (err error) {
		if id == 0 {
			if id, err = l.operator.RulesetNamed(ctx, l.name); id == 0 {
				return err
			}
		}
		err = l.operator.DeleteRuleset(ctx, id)
		if err != nil {
			id = 0 // only the answer may be lost, so the next try looks first
		}
		return err
	}
	return l.create(ctx, leftover{"the ruleset " + l.name, remove}, func(ctx context.Context) (err error) {
		// Nobody may bypass it, since GitHub's answer about a merge may depend on who asks.
		id, err = l.operator.CreateRuleset(ctx, rulesetJSON(l.name, "", l.app.ID))
		return err
	})
}

func (l *liveTest) isPinned(ctx context.Context) (bool, error) {
	rules, err := l.client.Requirements(ctx, l.base, gateName)
	return slices.ContainsFunc(rules, func(r github.Requirement) bool { return r.App == l.app.ID && !r.Classic }), err
}

// requireGateAgain is for after the verdicts: GitHub's manual says that an App must have posted a check recently.
func (l *liveTest) requireGateAgain(ctx context.Context) {
	if github.Status(l.rulesetErr) == http.StatusUnprocessableEntity {
		l.rulesetErr = l.requireGate(ctx)
		l.rulesetCameLate = l.rulesetErr == nil
	}
}

func (l *liveTest) checkRuleset(ctx context.Context) error {
	const check = "ruleset"
	const question = "Does a ruleset accept an App that lacks `statuses: write`? "
	switch {
	case github.Status(l.rulesetErr) == http.StatusUnprocessableEntity:
		l.fail(check, question+"No: "+l.rulesetErr.Error(),
			"Give the App write access to commit statuses at "+l.appPage("/permissions"),
			"Then try again, and report both results.")
		return nil
	case github.Unavailable(l.rulesetErr), errors.Is(l.rulesetErr, github.ErrPlan):
		l.skip(check, question+"It is not known, because none could be added: "+l.rulesetErr.Error(), tokenFix)
		return nil
	case l.rulesetErr != nil:
		return fmt.Errorf("%sIt is not known: %w", question, l.rulesetErr)
	}
	switch pinned, err := l.isPinned(ctx); {
	case err != nil:
		return err
	case !pinned:
		l.fail(check, question+"No: GitHub took the ruleset, but does not list the check as required from the App")
	case l.installation.Permissions["statuses"] == "write":
		l.skip(check, question+"It is not known, because this App has that permission")
	case l.viewer == nil:
		l.skip(check, question+"GitHub lists the rule, but whether the App's check satisfies it is "+needsMerges)
	case l.rulesetCameLate:
		l.warn(check, question+"Yes, but only after the App has posted a check in the repository",
			"Open a pull request before you import a ruleset.")
	default:
		l.pass(check, question+"Yes: the rule names the App, and its check decides the merge")
	}
	return nil
}
