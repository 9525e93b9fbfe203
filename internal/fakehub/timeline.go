package fakehub

import (
	"fmt"
)

// record adds an event to the timeline, which leaves out comments and commits.
func (p *Pull) record(event string, by *User, commit string) {
	r := p.repo
	id := r.hub.newID()
	o := object{
		"id": id, "node_id": nodeID("E", id), "url": fmt.Sprintf("%s/issues/events/%d", r.apiURL(), id),
		"event": event, "actor": by.json(), "created_at": timestamp(r.hub.now()),
		"commit_id": nullable(commit), "commit_url": nil, "performed_via_github_app": nil,
	}
	if commit != "" {
		o["commit_url"] = r.apiURL() + "/commits/" + commit
	}
	p.timeline = append(p.timeline, o)
}

func (p *Pull) listTimeline(c *call) reply { return ok(append([]object{}, page(c, p.timeline)...)) }
