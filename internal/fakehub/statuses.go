package fakehub

import "slices"

// SetStatus replaces the head's commit status of a name. The state is error, failure, pending or success.
func (p *Pull) SetStatus(name, state, description string) {
	r := p.repo
	defer r.hub.lockToWrite()()
	id := r.hub.newID()
	status := object{
		"id": id, "node_id": nodeID("SC", id), "context": name, "state": state, "description": nullable(description),
		"url": r.apiURL() + "/statuses/" + p.head, "target_url": nil, "avatar_url": nil,
	}
	others := filter(r.statuses[p.head], func(other object) bool { return other["context"] != name })
	r.statuses[p.head] = append(others, fill(status, timestamp(r.hub.now()), "created_at updated_at"))
}

func (r *Repo) getCombinedStatus(c *call) reply {
	sha := r.resolve(c.PathValue("ref"))
	if sha == "" {
		return notFound()
	}
	statuses := r.statuses[sha]
	has := func(state string) bool {
		return slices.ContainsFunc(statuses, func(status object) bool { return status["state"] == state })
	}
	state := "success"
	if has("error") || has("failure") {
		state = "failure"
	} else if has("pending") || len(statuses) == 0 {
		state = "pending"
	}
	url := r.apiURL() + "/commits/" + sha
	return ok(object{
		"state": state, "sha": sha, "total_count": len(statuses), "statuses": page(c, statuses),
		"repository": r.json(), "commit_url": url, "url": url + "/status",
	})
}
