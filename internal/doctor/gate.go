package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/github"
)

const gateName = "handoff"

func (e *checkup) checkGate(ctx context.Context) {
	rules, err := e.client.Requirements(ctx, e.base, gateName)
	ours := slices.DeleteFunc(slices.Clone(rules), func(r github.Requirement) bool { return r.App != e.app.ID })
	other := slices.IndexFunc(rules, func(r github.Requirement) bool { return r.App != e.app.ID && r.App != 0 })
	required := fmt.Sprintf("requires `%s` on %s", gateName, e.base)
	noRule := "no active ruleset or branch protection " + required + ", so the gate blocks nothing"
	settingsPage := e.webURL("/" + e.Repo.String() + "/settings")
	importIt := []string{
		"Import the ruleset below at " + settingsPage + "/rules (New ruleset, Import a ruleset), or run:",
		fmt.Sprintf("  gh api repos/%s/rulesets --input handoff-ruleset.json", e.Repo),
	}
	switch {
	case len(ours) > 0:
		e.pass("gate", fmt.Sprintf("%s %s from this App", kind(ours[0]), required))
		if !slices.ContainsFunc(ours, func(r github.Requirement) bool { return !r.SparesAdmins }) {
			e.warn("gate", "administrators, and agents that use their tokens, can merge without it",
				"Tick \"Do not allow bypassing the above settings\" at "+settingsPage+"/branches")
		}
		if other >= 0 {
			e.warn("gate", fmt.Sprintf("%s also requires it from App %d", kind(rules[other]), rules[other].App),
				"Remove that rule if the App is gone, or nothing can merge.")
		}
		return
	case errors.Is(err, github.ErrPlan):
		e.fail("gate", "GitHub Free cannot require a check in a private repository, so the gate blocks nothing",
			slices.Insert(importIt, 0, "Upgrade the owner's plan, or make the repository public. Then:")...)
	case err != nil:
		e.failToRead("gate", err)
		return
	case other >= 0:
		source := fmt.Sprintf("from App %d, not from this App (%d)", rules[other].App, e.app.ID)
		e.fail("gate", fmt.Sprintf("%s %s %s", kind(rules[other]), required, source),
			slices.Insert(importIt, 0, "Remove that rule, which this App can never satisfy. Then:")...)
	case len(rules) > 0:
		const risk = "so anyone with write access can post a passing status"
		e.fail("gate", fmt.Sprintf("%s %s from any source, %s", kind(rules[0]), required, risk), importIt...)
	case e.live != nil:
		e.warn("gate", noRule+" after this test",
			"To gate this repository for good, import the ruleset that `handoff doctor "+e.Repo.String()+"` prints.")
		return
	default:
		e.fail("gate", noRule, importIt...)
	}
	e.needsRuleset = true
}

func kind(rule github.Requirement) string {
	if rule.Classic {
		return "branch protection"
	}
	return "a ruleset"
}
