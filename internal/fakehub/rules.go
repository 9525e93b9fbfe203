package fakehub

// Unpin makes the default branch's ruleset accept the gate from any source, not only from the App.
// It changes what the API says of the rules, and not CanMerge.
func (r *Repo) Unpin() {
	defer r.hub.change()()
	r.unpinned = true
}

func (r *Repo) listRules(c *call) reply {
	if c.PathValue("branch") != DefaultBranch {
		return ok([]object{})
	}
	check := object{"context": GateName}
	if !r.unpinned {
		check["integration_id"] = AppID
	}
	return ok([]object{{
		"type": "required_status_checks", "ruleset_id": r.ID, "ruleset_source_type": "Repository", "ruleset_source": r.FullName(),
		"parameters": object{"required_status_checks": []object{check}, "strict_required_status_checks_policy": false},
	}})
}

func (r *Repo) getBranch(c *call) reply {
	name := c.PathValue("branch")
	tip := r.resolve(r.refPrefix + name)
	if tip == "" {
		return notFound()
	}
	entry, err := r.git("", "log", "-1", commitFormat, tip)
	if err != nil {
		return broken(err)
	}
	url := r.apiURL() + "/branches/" + name
	return ok(object{
		"name": name, "commit": r.commitJSON(entry), "_links": object{"self": url, "html": r.htmlURL() + "/tree/" + name},
		"protected": false, "protection": object{"enabled": false}, "protection_url": url + "/protection",
	})
}
