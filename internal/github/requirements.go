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

// DefaultBranch asks for the name of the repository's default branch.
func (c *Client) DefaultBranch(ctx context.Context) (string, error) {
	repo, _, err := c.api.Repositories.Get(ctx, c.repo.Owner, c.repo.Name)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", c.repo, err)
	}
	return repo.GetDefaultBranch(), nil
}

// Requirements lists the active rules that demand a check on a branch. Unlike PinnedApps,
// it reports what it could not read, beside what it could.
func (c *Client) Requirements(ctx context.Context, branch, check string) ([]Requirement, error) {
	rulesets, rulesetsErr := c.rulesetRequirements(ctx, branch, check)
	classic, classicErr := c.classicRequirements(ctx, branch, check)
	return append(rulesets, classic...), errors.Join(rulesetsErr, classicErr)
}

func (c *Client) rulesetRequirements(ctx context.Context, branch, check string) (found []Requirement, _ error) {
	rules, err := allPages(func(page gh.ListOptions) (rules []branchRule, response *gh.Response, err error) {
		response, err = c.get(ctx, fmt.Sprintf("rules/branches/%s?per_page=%d&page=%d", url.PathEscape(branch), page.PerPage, max(page.Page, 1)), &rules)
		return rules, response, err
	})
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

func (c *Client) classicRequirements(ctx context.Context, branch, check string) (found []Requirement, _ error) {
	var reply struct {
		Protection struct {
			Required struct {
				Level    string `json:"enforcement_level"`
				Contexts []string
				Checks   []requiredCheck
			} `json:"required_status_checks"`
		}
	}
	// An empty repository has no branch yet.
	if _, err := c.get(ctx, "branches/"+url.PathEscape(branch), &reply); err != nil && Status(err) != http.StatusNotFound {
		return nil, fmt.Errorf("read the protection of %s: %w", branch, err)
	}
	rule := reply.Protection.Required
	if rule.Level == "off" {
		return nil, nil
	}
	for _, required := range rule.Checks {
		if required.Context == check {
			found = append(found, Requirement{App: max(required.AppID, 0), Classic: true, SparesAdmins: rule.Level == "non_admins"})
		}
	}
	if found == nil && slices.Contains(rule.Contexts, check) {
		found = []Requirement{{Classic: true}}
	}
	return found, nil
}
