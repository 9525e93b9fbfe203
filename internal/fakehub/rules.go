package fakehub

import "net/http"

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
}

// Protect replaces the ruleset that requires the gate from the App.
// It changes what the API says of the rules, and not CanMerge.
func (r *Repo) Protect(p Protection) {
	defer r.hub.lockToWrite()()
	r.protection = &p
}

// Unpin makes the default branch's ruleset accept the gate from any source, not only from the App.
func (r *Repo) Unpin() { r.Protect(Protection{Rulesets: []int64{AnyApp}}) }

func (r *Repo) protectionOf(branch string) Protection {
	switch {
	case branch != DefaultBranch:
		return Protection{}
	case r.protection == nil:
		return Protection{Rulesets: []int64{AppID}}
	}
	return *r.protection
}

func (r *Repo) listRules(c *call) reply {
	p := r.protectionOf(c.PathValue("branch"))
	if p.FreePlan {
		const message = "Upgrade to GitHub Pro or make this repository public to enable this feature."
		return refuse(http.StatusForbidden, message)
	}
	rule := func(kind string) object {
		return object{
			"type": kind, "ruleset_id": r.ID, "ruleset_source_type": "Repository", "ruleset_source": r.FullName(),
		}
	}
	rules := each(p.OtherRules, rule)
	for _, app := range p.Rulesets {
		check := object{"context": GateName}
		if app != AnyApp {
			check["integration_id"] = app
		}
		required := rule("required_status_checks")
		required["parameters"] = object{
			"required_status_checks": []object{check}, "strict_required_status_checks_policy": false,
		}
		rules = append(rules, required)
	}
	return ok(page(c, rules))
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
