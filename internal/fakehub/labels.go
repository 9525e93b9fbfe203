package fakehub

import (
	"encoding/json"
	"hash/crc32"
	"net/url"
	"slices"
)

// Labels returns the pull request's labels, oldest first.
func (p *Pull) Labels() []string {
	defer p.repo.hub.lockToRead()()
	return slices.Clone(p.labels)
}

// addLabels accepts a label that does not exist yet, as GitHub does.
func (p *Pull) addLabels(c *call) reply {
	var request struct{ Labels []string }
	if err := json.Unmarshal(c.body, &request); err != nil {
		return invalid(err)
	}
	for _, name := range request.Labels {
		if !slices.Contains(p.labels, name) {
			p.labels = append(p.labels, name)
			p.emit("labeled", p.repo.hub.bot, object{"label": p.repo.labelJSON(name)})
		}
	}
	return ok(each(p.labels, p.repo.labelJSON))
}

func (p *Pull) removeLabel(c *call) reply {
	name := c.PathValue("name")
	i := slices.Index(p.labels, name)
	if i < 0 {
		return notFound()
	}
	p.labels = slices.Delete(p.labels, i, i+1)
	p.emit("unlabeled", p.repo.hub.bot, object{"label": p.repo.labelJSON(name)})
	return ok(each(p.labels, p.repo.labelJSON))
}

func (r *Repo) labelJSON(name string) object {
	id := crc32.ChecksumIEEE([]byte(name))
	return object{
		"id": id, "node_id": nodeID("LA", id), "name": name, "url": r.apiURL() + "/labels/" + url.PathEscape(name),
		"description": "", "color": "ededed", "default": false, "archived_at": nil, "archived_by": nil,
	}
}
