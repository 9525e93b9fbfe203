package fakehub

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Review submits a review of the head. The state is APPROVED, CHANGES_REQUESTED or COMMENTED.
func (p *Pull) Review(by *User, state string) { p.ReviewSaying(by, state, "") }

// ReviewSaying is Review with a text.
func (p *Pull) ReviewSaying(by *User, state, body string) {
	defer p.repo.hub.lockToWrite()()
	p.review(by, state, body)
}

func (p *Pull) review(by *User, state, body string) object {
	hub := p.repo.hub
	id := hub.newID()
	url := fmt.Sprintf("%s#pullrequestreview-%d", p.htmlURL(), id)
	review := object{
		"id": id, "node_id": nodeID("PRR", id), "user": by.json(), "author_association": "NONE",
		"body": body, "state": state, "commit_id": p.head, "submitted_at": timestamp(hub.now()),
		"html_url": url, "pull_request_url": p.apiURL(),
		"_links": object{"html": object{"href": url}, "pull_request": object{"href": p.apiURL()}},
	}
	p.reviews = append(p.reviews, review)
	entry := maps.Clone(review)
	entry["event"] = "reviewed"
	p.timeline = append(p.timeline, entry)
	p.emitReview("submitted", by, review)
	return review
}

// DismissReview dismisses the latest review that approves or requests changes.
func (p *Pull) DismissReview(by *User) error {
	defer p.repo.hub.lockToWrite()()
	for _, review := range slices.Backward(p.reviews) {
		if review["state"] == "APPROVED" || review["state"] == "CHANGES_REQUESTED" {
			review["state"] = "DISMISSED"
			p.emitReview("dismissed", by, review)
			return nil
		}
	}
	return errors.New("dismiss a review: there is none")
}

func (p *Pull) emitReview(action string, by *User, review object) {
	p.updated = p.repo.hub.now()
	sent := maps.Clone(review)
	sent["state"] = strings.ToLower(fmt.Sprint(review["state"]))
	p.repo.emit("pull_request_review", by, object{"action": action, "review": sent, "pull_request": p.summaryJSON()})
}

func (p *Pull) listReviews(c *call) reply { return ok(page(c, p.reviews)) }
