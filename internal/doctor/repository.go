package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

const gateName = "handoff"

func (e *exam) checkRepository(ctx context.Context) {
	in, err := e.app.InstallationOn(ctx, e.Repo)
	switch {
	case github.Status(err) == http.StatusNotFound:
		e.fail("installation", fmt.Sprintf("the App is not installed on %s, or there is no such repository", e.Repo), "Check the name, and select the repository at "+e.installPage())
	case err != nil:
		e.unread("installation", err)
	case e.checkInstallation(in):
		client := e.app.Repository(in.ID, e.Repo)
		e.checkPolicy(ctx, client)
		e.checkGate(ctx, client)
		return
	}
	e.skip("repository", "the policy and the gate need an active installation")
}

// checkPolicy looks where the server does: in the repository, and then in its owner's.
func (e *exam) checkPolicy(ctx context.Context, client *github.Client) {
	holder := e.Repo
	file, err := client.DefaultBranchFile(ctx, holder.Name, config.PolicyPath)
	if err == nil && file == nil && holder.Name != config.OwnerRepository {
		holder.Name = config.OwnerRepository
		file, err = client.DefaultBranchFile(ctx, holder.Name, config.PolicyPath)
	}
	where := config.PolicyPath + " in " + holder.String()
	const repair = "Correct it on the default branch. Until then the gate blocks the work that it governs."
	switch {
	case err != nil:
		e.unread("policy", err)
	case file == nil:
		e.pass("policy", "there is no "+config.PolicyPath+", so the defaults apply; `handoff init` writes one")
	case !file.Regular:
		e.fail("policy", where+" is not a file", repair)
	case file.Content == "" && file.Size > 0:
		e.fail("policy", fmt.Sprintf("%s is %d bytes long, over the limit of 64 KiB", where, file.Size), repair)
	default:
		policy, err := config.ParsePolicy([]byte(file.Content))
		if err != nil {
			e.fail("policy", where+", "+err.Error(), repair)
			return
		}
		e.pass("policy", fmt.Sprintf("%s is valid, with %s", where, words.Count(len(policy.Checks), "check")))
		if policy.Mode == "report" {
			e.warn("policy", "it sets `mode: report`, so the gate blocks nothing", "Set `mode: enforce` once you agree with its verdicts.")
		}
		if policy.Sandbox.Timeout > max(e.Settings.MaxTimeout, config.DefaultPolicy().Sandbox.Timeout) {
			e.warn("policy", fmt.Sprintf("its sandbox.timeout is cut to the server's %s", e.Settings.MaxTimeout), "Raise HANDOFF_MAX_TIMEOUT, or lower the timeout.")
		}
	}
}

func (e *exam) checkGate(ctx context.Context, client *github.Client) {
	branch, err := client.DefaultBranch(ctx)
	if err != nil {
		e.unread("gate", err)
		return
	}
	rules, err := client.Requirements(ctx, branch, gateName)
	ours := slices.DeleteFunc(slices.Clone(rules), func(r github.Requirement) bool { return r.App != e.app.ID })
	other := slices.IndexFunc(rules, func(r github.Requirement) bool { return r.App != e.app.ID && r.App != 0 })
	required := fmt.Sprintf("requires `%s` on %s", gateName, branch)
	importIt := []string{
		"Import the ruleset below at " + e.webURL("/"+e.Repo.String()+"/settings/rules") + " (New ruleset, Import a ruleset), or run:",
		fmt.Sprintf("  gh api repos/%s/rulesets --input handoff-ruleset.json", e.Repo),
	}
	switch {
	case len(ours) > 0:
		e.pass("gate", fmt.Sprintf("%s %s from this App", kind(ours[0]), required))
		if !slices.ContainsFunc(ours, func(r github.Requirement) bool { return !r.SparesAdmins }) {
			e.warn("gate", "administrators, and agents that use their tokens, can merge without it", "Tick \"Do not allow bypassing the above settings\" at "+e.webURL("/"+e.Repo.String()+"/settings/branches"))
		}
		if other >= 0 {
			e.warn("gate", fmt.Sprintf("%s also requires it from App %d", kind(rules[other]), rules[other].App), "Remove that rule if the App is gone, or nothing can merge.")
		}
		return
	case errors.Is(err, github.ErrPlan):
		e.fail("gate", "nothing can be required here: GitHub Free has no rulesets or branch protection for private repositories",
			append([]string{"Upgrade the owner's plan, or make the repository public. Until then the gate only advises. Then:"}, importIt...)...)
	case err != nil:
		e.unread("gate", err)
		return
	case other >= 0:
		e.fail("gate", fmt.Sprintf("%s %s from App %d, not from this App (%d)", kind(rules[other]), required, rules[other].App, e.app.ID),
			append([]string{"Remove that rule, which this App can never satisfy. Then:"}, importIt...)...)
	case len(rules) > 0:
		e.fail("gate", fmt.Sprintf("%s %s from any source, so anyone with write access can post a passing status", kind(rules[0]), required), importIt...)
	default:
		e.fail("gate", "no active ruleset or branch protection "+required+", so a failing gate blocks nothing", importIt...)
	}
	e.ruleset = true
}

func kind(rule github.Requirement) string {
	if rule.Classic {
		return "branch protection"
	}
	return "a ruleset"
}

// ruleset requires the gate from one App on the default branch, and lets nobody past it.
func ruleset(app int64) string {
	return fmt.Sprintf(`{
  "name": "Handoff",
  "target": "branch",
  "enforcement": "active",
  "bypass_actors": [],
  "conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
  "rules": [
    {
      "type": "required_status_checks",
      "parameters": {
        "required_status_checks": [{"context": %q, "integration_id": %d}],
        "strict_required_status_checks_policy": false
      }
    }
  ]
}
`, gateName, app)
}
