package doctor

import "fmt"

const rulesetEffects = `The ruleset below does more than block a false claim:
  - It stops direct pushes to the default branch, release workflows included, since their commits have no passing check.
    Add a release bot's App or deploy key to its bypass list. A workflow's GITHUB_TOKEN cannot be on that list.
  - It stops all merges while the server is down, since no check arrives. Only what has passed already can merge.
So it lets repository admins bypass it. An agent with an admin's token can do that too: give agents less, or empty
"bypass_actors".
`

// adminBypass names the role of a repository's admins, whose id is 5.
const adminBypass = `{"actor_id": 5, "actor_type": "RepositoryRole", "bypass_mode": "always"}`

// ruleset is the one for the operator to import.
func ruleset(app int64) string { return rulesetJSON("Handoff", adminBypass, app) }

// rulesetJSON requires the gate from one App on the default branch.
func rulesetJSON(name, bypass string, app int64) string {
	return fmt.Sprintf(`{
  "name": %q,
  "target": "branch",
  "enforcement": "active",
  "bypass_actors": [%s],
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
`, name, bypass, gateName, app)
}
