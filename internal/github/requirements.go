package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// ErrPlan says that a repository can have neither rulesets nor branch protection.
var ErrPlan = errors.New("the owner's plan has no rules for private repositories")

// A Requirement is one rule that demands a check before a merge.
type Requirement struct {
	// App is the only source that counts, or 0 if any does.
	App int64
	// Classic is set for branch protection, and unset for a ruleset.
	Classic bool
	// SparesAdmins is known only of branch protection.
	SparesAdmins bool
}

// A requiredCheck has an IntegrationID in a ruleset, and an AppID in a branch's protection.
type requiredCheck struct {
	Context       string
	IntegrationID int64 `json:"integration_id"`
	AppID         int64 `json:"app_id"`
}

// A branchRule is our own type, because go-github refuses a whole list over one kind of rule that it does not know.
type branchRule struct {
	Parameters struct {
		Checks []requiredCheck `json:"required_status_checks"`
	}
}

func (c *Client) get(ctx context.Context, path string, reply any) (*gh.Response, error) {
	request, err := c.api.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s", c.repo, path), nil)
	if err != nil {
		return nil, err
	}
	return c.api.Do(ctx, request, reply)
}

// DefaultBranch asks for the name of the repository's default branch.
func (c *Client) DefaultBranch(ctx context.Context) (string, error) {
	repo, _, err := c.api.Repositories.Get(ctx, c.repo.Owner, c.repo.Name)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", c.repo, err)
	}
	return repo.GetDefaultBranch(), nil
}

// PinnedApps lists the Apps from which a branch's rulesets, or else its protection, require a check.
// Rules that the caller may not read pin nothing.
func (c *Client) PinnedApps(ctx context.Context, branch, check string) ([]int64, error) {
	if apps, err := pinnedBy(c.rulesetRequirements(ctx, branch, check)); err != nil || len(apps) > 0 {
		return apps, err
	}
	return pinnedBy(c.classicRequirements(ctx, branch, check))
}

// pinnedBy takes what a reading of one kind of rule returned.
func pinnedBy(requirements []Requirement, err error) (apps []int64, _ error) {
	if err != nil && !Unavailable(err) && !errors.Is(err, ErrPlan) {
		return nil, err
	}
	for _, requirement := range requirements {
		if requirement.App != 0 && !slices.Contains(apps, requirement.App) {
			apps = append(apps, requirement.App)
		}
	}
	return apps, nil
}

// Requirements lists the active rules that demand a check on a branch. Unlike PinnedApps,
// it reports what it could not read, beside what it could.
func (c *Client) Requirements(ctx context.Context, branch, check string) ([]Requirement, error) {
	rulesets, rulesetsErr := c.rulesetRequirements(ctx, branch, check)
	classic, classicErr := c.classicRequirements(ctx, branch, check)
	return append(rulesets, classic...), errors.Join(rulesetsErr, classicErr)
}

func (c *Client) rulesetRequirements(ctx context.Context, branch, check string) ([]Requirement, error) {
	rules, err := allPages(func(page gh.ListOptions) (rules []branchRule, response *gh.Response, err error) {
		response, err = c.get(ctx, "rules/branches/"+url.PathEscape(branch)+pageQuery(page), &rules)
		return rules, response, err
	})
	return requirementsIn(rules, err, branch, check)
}

// requirementsIn takes GitHub's answer about a branch's rulesets.
func requirementsIn(rules []branchRule, err error, branch, check string) (found []Requirement, _ error) {
	switch {
	case Status(err) == http.StatusForbidden && strings.Contains(err.Error(), "Upgrade to GitHub"):
		return nil, ErrPlan
	case err != nil && Status(err) != http.StatusNotFound: // an Enterprise Server from before rulesets
		return nil, fmt.Errorf("read the rulesets of %s: %w", branch, err)
	}
	for _, rule := range rules {
		for _, required := range rule.Parameters.Checks {
			if required.Context == check {
				found = append(found, Requirement{App: max(required.IntegrationID, 0)})
			}
		}
	}
	return found, nil
}

// A branchReply is what GitHub says of a branch.
type branchReply struct {
	Commit     struct{ SHA string }
	Protection struct {
		Required struct {
			Level    string `json:"enforcement_level"`
			Contexts []string
			Checks   []requiredCheck
		} `json:"required_status_checks"`
	}
}

func (c *Client) classicRequirements(ctx context.Context, branch, check string) ([]Requirement, error) {
	var reply branchReply
	_, err := c.get(ctx, "branches/"+url.PathEscape(branch), &reply)
	return reply.requirements(err, branch, check)
}

// requirements also takes the error that came in place of the reply.
func (b branchReply) requirements(err error, branch, check string) (found []Requirement, _ error) {
	// An empty repository has no branch yet.
	if err != nil && Status(err) != http.StatusNotFound {
		return nil, fmt.Errorf("read the protection of %s: %w", branch, err)
	}
	rule := b.Protection.Required
	if rule.Level == "off" {
		return nil, nil
	}
	for _, required := range rule.Checks {
		if required.Context == check {
			sparesAdmins := rule.Level == "non_admins"
			found = append(found, Requirement{App: max(required.AppID, 0), Classic: true, SparesAdmins: sparesAdmins})
		}
	}
	if found == nil && slices.Contains(rule.Contexts, check) {
		found = []Requirement{{Classic: true}}
	}
	return found, nil
}
