package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

const gateName = "handoff"

func (e *checkup) checkRepository(ctx context.Context) {
	in, err := e.app.InstallationOn(ctx, e.Repo)
	switch {
	case github.Status(err) == http.StatusNotFound:
		e.fail("installation", fmt.Sprintf("the App is not installed on %s, or there is no such repository", e.Repo),
			"Check the name, and select the repository at "+e.installPage())
	case err != nil:
		e.failToRead("installation", err)
	case e.checkInstallation(in):
		e.installation = in
		e.client = e.app.Repository(in.ID, e.Repo)
		e.checkPolicy(ctx, e.client)
		e.checkGate(ctx, e.client)
		return
	}
	e.skip("repository", "the policy and the gate need an active installation")
}

func (e *checkup) checkPolicy(ctx context.Context, client *github.Client) {
	found, err := gather.FindPolicy(ctx, client.DefaultBranchFile, e.Repo.Name)
	if err != nil {
		e.failToRead("policy", err)
		return
	}
	if found.File == nil {
		e.pass("policy", "there is no "+config.PolicyPath+", so the defaults apply; `handoff init` writes one")
		return
	}
	where := found.Path + " in " + e.Repo.Owner + "/" + found.Repository
	policy, broken := found.Parse()
	if broken != nil {
		if broken.Line > 0 {
			where += fmt.Sprintf(", line %d", broken.Line)
		}
		e.fail("policy", where+": "+broken.Cause,
			"Correct it on the default branch. Until then, the gate blocks the pull requests that it applies to.")
		return
	}
	e.pass("policy", fmt.Sprintf("%s is valid, with %s", where, words.Count(len(policy.Checks), "check")))
	if policy.Mode == "report" {
		e.warn("policy", "it sets `mode: report`, so the gate blocks nothing",
			"Set `mode: enforce` once you agree with its verdicts.")
	}
	if len(policy.ReviewApproves) > 0 && !slices.Contains(e.registration.Events, reviewEvent) {
		e.fail("policy", "it sets `review_approves`, but the App is not subscribed to "+reviewEvent, e.reviewEventFix())
	}
	_, caps := e.Settings.Limits().Apply(policy.Sandbox)
	for _, c := range caps {
		e.warn("policy", fmt.Sprintf("it sets %s to %s, but the server allows only %s", c.Key, c.Asked, c.Limit),
			fmt.Sprintf("Raise %s, or lower %s.", c.Setting, c.Key))
	}
}

func (e *checkup) checkGate(ctx context.Context, client *github.Client) {
	branch, err := client.DefaultBranch(ctx)
	if err != nil {
		e.failToRead("gate", err)
		return
	}
	rules, err := client.Requirements(ctx, branch, gateName)
	ours := slices.DeleteFunc(slices.Clone(rules), func(r github.Requirement) bool { return r.App != e.app.ID })
	other := slices.IndexFunc(rules, func(r github.Requirement) bool { return r.App != e.app.ID && r.App != 0 })
	required := fmt.Sprintf("requires `%s` on %s", gateName, branch)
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
		e.warn("gate", "no active ruleset or branch protection "+required+", so the gate blocks nothing after this test",
			"To gate this repository for good, import the ruleset that `handoff doctor "+e.Repo.String()+"` prints.")
		return
	default:
		e.fail("gate", "no active ruleset or branch protection "+required+", so the gate blocks nothing", importIt...)
	}
	e.needsRuleset = true
}

func kind(rule github.Requirement) string {
	if rule.Classic {
		return "branch protection"
	}
	return "a ruleset"
}
