package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v66/github"
)

// A requiredCheck has an IntegrationID in a ruleset, and an AppID in a branch's protection.
type requiredCheck struct {
	Context       string
	IntegrationID int64 `json:"integration_id"`
	AppID         int64 `json:"app_id"`
}

// go-github refuses a whole list over one kind of rule that is newer than itself.
type branchRule struct {
	Parameters struct {
		Checks []requiredCheck `json:"required_status_checks"`
	}
}

// PinnedApps lists the Apps from which a branch's rulesets, or else its protection, require a check.
// Rules that the caller may not read pin nothing.
func (c *Client) PinnedApps(ctx context.Context, branch, check string) ([]int64, error) {
	var apps []int64
	collect := func(checks []requiredCheck) {
		for _, required := range checks {
			if id := max(required.IntegrationID, required.AppID); required.Context == check && id > 0 && !slices.Contains(apps, id) {
				apps = append(apps, id)
			}
		}
	}
	rules, err := allPages(func(page gh.ListOptions) (rules []branchRule, response *gh.Response, err error) {
		response, err = c.get(ctx, fmt.Sprintf("rules/branches/%s?per_page=%d&page=%d", url.PathEscape(branch), page.PerPage, max(page.Page, 1)), &rules)
		return rules, response, err
	})
	if err != nil && !Unavailable(err) {
		return nil, fmt.Errorf("read the base branch's rules: %w", err)
	}
	for _, rule := range rules {
		collect(rule.Parameters.Checks)
	}
	if len(apps) > 0 {
		return apps, nil
	}
	var classic struct {
		Protection struct {
			Required struct{ Checks []requiredCheck } `json:"required_status_checks"`
		}
	}
	if _, err := c.get(ctx, "branches/"+url.PathEscape(branch), &classic); err != nil && !Unavailable(err) {
		return nil, fmt.Errorf("read the base branch's protection: %w", err)
	}
	collect(classic.Protection.Required.Checks)
	return apps, nil
}

func (c *Client) get(ctx context.Context, path string, reply any) (*gh.Response, error) {
	request, err := c.api.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s", c.repo, path), nil)
	if err != nil {
		return nil, err
	}
	return c.api.Do(ctx, request, reply)
}
