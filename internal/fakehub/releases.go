package fakehub

import (
	"fmt"
)

// Deploy records a deployment of a commit to an environment. With production, it has GitHub's flag for one.
func (r *Repo) Deploy(by *User, sha, environment string, production bool) {
	defer r.hub.lockToWrite()()
	id := r.hub.newID()
	now := timestamp(r.hub.now())
	url := fmt.Sprintf("%s/deployments/%d", r.apiURL(), id)
	deployment := object{
		"id": id, "node_id": nodeID("DE", id), "sha": sha, "ref": sha, "task": "deploy", "environment": environment,
		"creator": by.json(), "payload": object{}, "description": nil, "created_at": now, "updated_at": now,
		"url": url, "statuses_url": url + "/statuses", "repository_url": r.apiURL(),
		"production_environment": production,
	}
	r.deployments = append(r.deployments, deployment)
	r.emit("deployment", by, object{"action": "created", "deployment": deployment})
}

// Release tags a commit and publishes the tag. As with any tag that existed before its release,
// target_commitish names the default branch: only git knows the commit.
func (r *Repo) Release(by *User, tag, sha string) error {
	defer r.hub.lockToWrite()()
	if _, err := r.git("", "update-ref", "refs/tags/"+tag, sha); err != nil {
		return err
	}
	id := r.hub.newID()
	now := timestamp(r.hub.now())
	url := fmt.Sprintf("%s/releases/%d", r.apiURL(), id)
	release := withLinks(object{
		"id": id, "node_id": nodeID("RE", id), "name": tag, "tag_name": tag, "target_commitish": DefaultBranch,
		"author": by.json(), "draft": false, "prerelease": false, "assets": []object{},
		"created_at": now, "published_at": now, "url": url, "html_url": r.htmlURL() + "/releases/tag/" + tag,
	}, url, "assets upload tarball zipball")
	r.releases = append(r.releases, release)
	r.emit("release", by, object{"action": "published", "release": release})
	return nil
}

func (r *Repo) listDeployments(c *call) reply { return ok(page(c, newestFirst(r.deployments))) }

func (r *Repo) listReleases(c *call) reply { return ok(page(c, newestFirst(r.releases))) }
