package fakehub

import "fmt"

// AddIssue opens an issue. Choose a number that no pull request will have.
func (r *Repo) AddIssue(by *User, number int, title, body string) {
	defer r.hub.lockToWrite()()
	id := r.hub.newID()
	url := fmt.Sprintf("%s/issues/%d", r.apiURL(), number)
	issue := object{
		"id": id, "node_id": nodeID("I", id), "number": number, "title": title, "body": nullable(body),
		"user": by.json(), "state": "open", "locked": false, "comments": 0, "labels": []object{},
		"url": url, "html_url": fmt.Sprintf("%s/issues/%d", r.htmlURL(), number), "repository_url": r.apiURL(),
	}
	fill(issue, nil, "assignee milestone closed_at")
	fill(issue, timestamp(r.hub.now()), "created_at updated_at")
	r.issues[int64(number)] = withLinks(issue, url, "comments events labels")
}

func (r *Repo) getIssue(c *call) reply {
	if issue := r.issues[c.number("issue_number")]; issue != nil {
		return ok(issue)
	}
	return notFound()
}
