package fakehub

import (
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"slices"
)

// Quirks are ways in which GitHub may differ from what we assume. Its documents do not settle them.
type Quirks struct {
	// NeedsStatuses refuses a ruleset that names an App without `statuses: write`.
	NeedsStatuses bool
	// NeedsRecentCheck refuses a ruleset that names an App before the repository has a check run.
	NeedsRecentCheck bool
	// IgnoresUnfinishedRuns lets a success stand until a newer run of its name has completed.
	IgnoresUnfinishedRuns bool
	// ShowsBypass gives a mergeable_state that depends on who asks.
	ShowsBypass bool
}

// SetQuirks changes how the repository's rules behave.
func (r *Repo) SetQuirks(q Quirks) {
	defer r.hub.lockToWrite()()
	r.quirks = q
}

const adminRoleID = 5

// A ruleset was made through the API. Only its required checks have an effect.
type ruleset struct {
	id                int64
	Name, Enforcement string
	Bypass            []bypassActor `json:"bypass_actors"`
	Conditions        struct {
		Refs struct{ Include, Exclude []string } `json:"ref_name"`
	}
	Rules []struct {
		Parameters struct {
			Checks []struct {
				Context string
				App     int64 `json:"integration_id"`
			} `json:"required_status_checks"`
		}
	}
}

type bypassActor struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
}

func (s *ruleset) requirements(branch string) (all []requirement) {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, "refs/heads/"+branch)
		return matched || pattern == "~ALL" || (pattern == "~DEFAULT_BRANCH" && branch == DefaultBranch)
	}
	refs := s.Conditions.Refs
	applies := slices.ContainsFunc(refs.Include, matches) && !slices.ContainsFunc(refs.Exclude, matches)
	if s.Enforcement != "active" || !applies {
		return nil
	}
	adminsBypass := slices.Contains(s.Bypass, bypassActor{adminRoleID, "RepositoryRole"})
	for _, rule := range s.Rules {
		for _, check := range rule.Parameters.Checks {
			all = append(all, requirement{check.Context, check.App, adminsBypass})
		}
	}
	return all
}

// Rulesets returns the names of those that were made through the API.
func (r *Repo) Rulesets() (names []string) {
	defer r.hub.lockToRead()()
	for _, set := range r.rulesets {
		names = append(names, set.Name)
	}
	return names
}

func (r *Repo) createRuleset(c *call) reply {
	set := &ruleset{id: r.hub.newID()}
	lacksStatuses := r.quirks.NeedsStatuses && r.Installation.grants.Permissions["statuses"] != "write"
	lacksCheck := r.quirks.NeedsRecentCheck && len(r.checkRuns) == 0
	switch err := json.Unmarshal(c.body, set); {
	case r.protectionOf(DefaultBranch).FreePlan:
		return refuseFreePlan()
	case err != nil:
		return invalid(err)
	case set.Name == "" || slices.ContainsFunc(r.rulesets, func(other *ruleset) bool { return other.Name == set.Name }):
		return invalid(errors.New("a ruleset needs a name of its own"))
	case lacksStatuses || lacksCheck:
		return invalid(errors.New("a required status check has an invalid integration id"))
	}
	r.rulesets = append(r.rulesets, set)
	return created(r.rulesetJSON(set))
}

func (r *Repo) listRulesets(c *call) reply { return ok(each(page(c, r.rulesets), r.rulesetJSON)) }

func (r *Repo) deleteRuleset(c *call) reply {
	i := slices.IndexFunc(r.rulesets, func(set *ruleset) bool { return set.id == c.number("ruleset_id") })
	if i < 0 {
		return notFound()
	}
	r.rulesets = slices.Delete(r.rulesets, i, i+1)
	return reply{status: http.StatusNoContent}
}

func (r *Repo) rulesetJSON(set *ruleset) object {
	return object{"id": set.id, "name": set.Name, "enforcement": set.Enforcement, "source": r.FullName()}
}
