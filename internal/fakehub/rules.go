package fakehub

import (
	"net/http"
	"slices"
)

// AnyApp stands for a required check that is pinned to no App.
const AnyApp int64 = 0

// Protection is what guards the default branch.
type Protection struct {
	// Rulesets and Classic list the Apps from which the gate is required, each by a rule of that kind.
	Rulesets, Classic []int64
	// SparesAdmins lets administrators past the classic protection.
	SparesAdmins bool
	// OtherRules are the types of further rules, which lead the list.
	OtherRules []string
	// FreePlan refuses to list rules, as GitHub Free does for a private repository.
	FreePlan bool
	// AdminsBypass lets administrators past the Rulesets.
	AdminsBypass bool
}

// Protect replaces the ruleset that requires the gate from the App.
func (r *Repo) Protect(p Protection) {
	defer r.hub.lockToWrite()()
	r.protection = &p
}

// Unpin makes the default branch's ruleset accept the gate from any source, not only from the App.
func (r *Repo) Unpin() { r.Protect(Protection{Rulesets: []int64{AnyApp}}) }

// RequireGateOn has the default branch's protection guard another branch too.
func (r *Repo) RequireGateOn(branch string) {
	defer r.hub.lockToWrite()()
	r.alsoProtected = append(r.alsoProtected, branch)
}

func (r *Repo) protectionOf(branch string) Protection {
	switch {
	case branch != DefaultBranch && !slices.Contains(r.alsoProtected, branch):
		return Protection{}
	case r.protection == nil:
		return Protection{Rulesets: []int64{AppID}}
	}
	return *r.protection
}

// A requirement is a check that a rule demands before a merge.
type requirement struct {
	name         string
	app          int64
	adminsBypass bool
}

// rulesetRequirements are those of the Protection, and of the rulesets that were made through the API.
func (r *Repo) rulesetRequirements(branch string) (all []requirement) {
	p := r.protectionOf(branch)
	for _, app := range p.Rulesets {
		all = append(all, requirement{GateName, app, p.AdminsBypass})
	}
	for _, set := range r.rulesets {
		all = append(all, set.requirements(branch)...)
	}
	return all
}

// allows reports whether a commit may go on a branch. With no user, nobody's bypass counts.
func (r *Repo) allows(branch, sha string, by *User) bool {
	required := r.rulesetRequirements(branch)
	p := r.protectionOf(branch)
	for _, app := range p.Classic {
		required = append(required, requirement{GateName, app, p.SparesAdmins})
	}
	return !slices.ContainsFunc(required, func(need requirement) bool {
		bypasses := need.adminsBypass && r.roles[by] == "admin"
		return !bypasses && !r.satisfies(sha, need)
	})
}

// satisfies goes by the newest check run from a source that counts. Unpinned, a commit status counts too.
func (r *Repo) satisfies(sha string, need requirement) bool {
	var results []bool
	for _, run := range slices.Backward(r.checkRuns) {
		counts := run.HeadSHA == sha && run.Name == need.name && (need.app == AnyApp || need.app == run.AppID)
		isIgnored := r.quirks.IgnoresUnfinishedRuns && run.Status != "completed"
		if counts && !isIgnored {
			results = append(results, run.Passes())
			break
		}
	}
	for _, status := range r.statuses[sha] {
		if need.app == AnyApp && status["context"] == need.name {
			results = append(results, status["state"] == "success")
		}
	}
	return len(results) > 0 && !slices.Contains(results, false)
}

func (r *Repo) listRules(c *call) reply {
	p := r.protectionOf(c.PathValue("branch"))
	if p.FreePlan {
		return refuseFreePlan()
	}
	rule := func(kind string) object {
		return object{
			"type": kind, "ruleset_id": r.ID, "ruleset_source_type": "Repository", "ruleset_source": r.FullName(),
		}
	}
	rules := each(p.OtherRules, rule)
	for _, need := range r.rulesetRequirements(c.PathValue("branch")) {
		check := object{"context": need.name}
		if need.app != AnyApp {
			check["integration_id"] = need.app
		}
		required := rule("required_status_checks")
		required["parameters"] = object{
			"required_status_checks": []object{check}, "strict_required_status_checks_policy": false,
		}
		rules = append(rules, required)
	}
	return ok(page(c, rules))
}

func refuseFreePlan() reply {
	return refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
}

func (p Protection) classicJSON() object {
	required := object{"enforcement_level": "everyone", "contexts": []string{GateName}}
	if len(p.Classic) == 0 {
		required = object{"enforcement_level": "off", "contexts": []string{}}
	} else if p.SparesAdmins {
		required["enforcement_level"] = "non_admins"
	}
	required["checks"] = each(p.Classic, func(app int64) object {
		if app == AnyApp {
			return object{"context": GateName, "app_id": nil}
		}
		return object{"context": GateName, "app_id": app}
	})
	return object{"enabled": len(p.Classic) > 0, "required_status_checks": required}
}

func (r *Repo) getBranch(c *call) reply {
	name := c.PathValue("branch")
	tip, err := r.log("-1", r.refPrefix+name, "--")
	if err != nil {
		return notFound()
	}
	url := r.apiURL() + "/branches/" + name
	p := r.protectionOf(name)
	return ok(object{
		"name": name, "commit": r.commitJSON(tip[0]),
		"_links":    object{"self": url, "html": r.htmlURL() + "/tree/" + name},
		"protected": len(p.Classic) > 0, "protection": p.classicJSON(), "protection_url": url + "/protection",
	})
}
