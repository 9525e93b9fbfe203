package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v66/github"
)

// A CIResult is a check run or a commit status.
type CIResult struct {
	Name string
	// App is the slug of a check run's App.
	App string
	// State is a check run's conclusion or a status's state. It is InProgress until there is a result.
	State          string
	Title, Summary string
	URL            string
}

// Failed reports whether the result is in, and would not satisfy a required check.
func (r CIResult) Failed() bool {
	return !slices.Contains([]string{InProgress, Success, Neutral, "skipped"}, r.State)
}

// CheckResults lists a commit's check runs, newest first, without those that a later run has replaced.
func (c *Client) CheckResults(ctx context.Context, commit string) ([]CIResult, error) {
	listed, err := c.checkRuns(ctx, commit, gh.ListCheckRunsOptions{})
	type job struct{ app, name string }
	suites := map[job][]int64{}
	var results []CIResult
	for _, run := range listed {
		key := job{run.GetApp().GetSlug(), run.GetName()}
		suite := run.GetCheckSuite().GetID()
		// Two workflows may each have a job of one name, so a run in another suite replaces only a cancelled one.
		ranAgain := slices.Contains(suites[key], suite)
		gaveWay := run.GetConclusion() == Cancelled && len(suites[key]) > 0
		if ranAgain || gaveWay {
			continue
		}
		suites[key] = append(suites[key], suite)
		results = append(results, CIResult{
			Name:    key.name,
			App:     key.app,
			State:   run.GetConclusion(),
			Title:   run.GetOutput().GetTitle(),
			Summary: run.GetOutput().GetSummary(),
			URL:     cmp.Or(run.GetDetailsURL(), run.GetHTMLURL()),
		})
	}
	return results, err
}

// StatusResults lists the latest commit status of each name.
func (c *Client) StatusResults(ctx context.Context, commit string) ([]CIResult, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, response, err := c.api.Repositories.GetCombinedStatus(ctx, c.repo.Owner, c.repo.Name, commit, &page)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, response, nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the commit statuses: %w", err)
	}
	return each(statusResultOf)(listed), nil
}

func statusResultOf(s *gh.RepoStatus) CIResult {
	result := CIResult{Name: s.GetContext(), State: s.GetState(), Title: s.GetDescription(), URL: s.GetTargetURL()}
	if result.State == "pending" {
		result.State = InProgress
	}
	return result
}
