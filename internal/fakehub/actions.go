package fakehub

import (
	"encoding/json"
	"maps"
	"time"
)

// JobToken issues what a workflow gets as GITHUB_TOKEN: a token for one repository, which reads these permissions.
func (r *Repo) JobToken(permissions ...string) string {
	defer r.hub.lockToWrite()()
	t := &token{installation: r.Installation, repos: []*Repo{r}, expires: time.Now().Add(time.Hour)}
	t.permissions = map[string]string{"metadata": "read"}
	for _, name := range permissions {
		t.permissions[name] = "read"
	}
	secret := "ghs_" + randomText(36)
	r.hub.tokens[secret] = t
	return secret
}

// Event is the payload that starts a workflow for the pull request as it is now. extra adds fields.
func (p *Pull) Event(extra map[string]any) []byte {
	defer p.repo.hub.lockToRead()()
	payload := object{"action": "synchronize", "pull_request": p.json(), "repository": p.repo.json()}
	maps.Copy(payload, extra)
	text, _ := json.Marshal(payload) // maps of plain values always encode
	return text
}

// Event is the payload that starts a workflow for the group.
func (g *MergeGroup) Event() []byte {
	defer g.repo.hub.lockToRead()()
	payload := object{"action": "checks_requested", "merge_group": g.json(), "repository": g.repo.json()}
	text, _ := json.Marshal(payload) // maps of plain values always encode
	return text
}

// Head is the group's commit.
func (g *MergeGroup) Head() string { return g.head }

// StartJob puts the check run of a job that is in progress on the head.
func (p *Pull) StartJob(name, runID string) {
	r := p.repo
	defer r.hub.lockToWrite()()
	run := r.newCheckRun(ActionsAppID, p.head, CheckState{Status: "in_progress"})
	run.Name = name
	run.DetailsURL = r.htmlURL() + "/actions/runs/" + runID + "/job/1"
}

// RunWorkflows has a workflow that is added through the API post one job's success. Nothing is really run.
func (r *Repo) RunWorkflows() {
	defer r.hub.lockToWrite()()
	r.runsWorkflows = true
}

func (r *Repo) finishJob(sha string) {
	run := r.newCheckRun(ActionsAppID, sha, CheckState{Status: "completed", Conclusion: "success"})
	run.Name = "job"
	run.completed = run.started
	r.emitCheckRun(r.hub.user("github-actions[bot]"), "completed", run)
}
