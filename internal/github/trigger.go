package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// A Trigger is the event that has started a workflow. It has either a Number or a Group.
type Trigger struct {
	Number int
	// Head is the commit that the workflow's check runs belong to. The pull request may have moved on since.
	Head string
	// DescribedAt is set if the event is an edit of the description.
	DescribedAt time.Time
	Group       *MergeGroup
}

// ReadTrigger reads the payload of a pull_request, pull_request_review or merge_group event.
func ReadTrigger(body []byte) (Trigger, error) {
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return Trigger{}, fmt.Errorf("read the event: %w", err)
	}
	if p.MergeGroup.HeadSHA != "" {
		return Trigger{Group: p.mergeGroup()}, nil
	}
	trigger := Trigger{Number: cmp.Or(p.PullRequest.Number, p.Number), Head: p.PullRequest.Head.SHA}
	if trigger.Number == 0 {
		return Trigger{}, errors.New("the event names no pull request and no merge group")
	}
	if p.Changes.Body != nil && p.Review.State == "" {
		trigger.DescribedAt = p.PullRequest.UpdatedAt
	}
	return trigger, nil
}
