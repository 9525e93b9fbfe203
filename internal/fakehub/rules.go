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
