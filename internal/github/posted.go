package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// ActionsApp is the slug of GitHub Actions. Any workflow, and so any pull request, can post a check run as it.
const ActionsApp = "github-actions"

// ActionsAppID is its id on github.com.
const ActionsAppID = 15368

// A PostedRun is a check run as anyone may read it.
type PostedRun struct {
	CheckRun
	ID      int64
	AppID   int64
	AppSlug string
	// StartedAt is zero if GitHub does not say.
	StartedAt time.Time
}

// RunsNamed lists every App's check runs of one name on a commit, newest first.
func (c *Client) RunsNamed(ctx context.Context, commit, name string) ([]PostedRun, error) {
	// The default filter goes by completion, so it can hide a newer run that is in progress.
	listed, err := c.checkRuns(ctx, commit, gh.ListCheckRunsOptions{CheckName: &name, Filter: gh.String("all")})
	var runs []PostedRun
	for _, run := range listed {
		if output := run.GetOutput(); run.GetName() == name {
			runs = append(runs, PostedRun{
				CheckRun{
					Name:       name,
					Conclusion: run.GetConclusion(),
					Title:      output.GetTitle(),
					Summary:    output.GetSummary(),
					Text:       output.GetText(),
				},
				run.GetID(), run.GetApp().GetID(), run.GetApp().GetSlug(), run.GetStartedAt().Time,
			})
		}
	}
	return runs, err
}

// checkRuns lists a commit's, newest first.
func (c *Client) checkRuns(
	ctx context.Context, commit string, options gh.ListCheckRunsOptions,
) ([]*gh.CheckRun, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		options.ListOptions = page
		list, response, err := c.api.Checks.ListCheckRunsForRef(ctx, c.repo.Owner, c.repo.Name, commit, &options)
		if err != nil {
			return nil, nil, err
		}
		return list.CheckRuns, response, nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the check runs: %w", err)
	}
	slices.SortFunc(listed, func(a, b *gh.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	return listed, nil
}

// A ForeignRun is a check run by the App with this slug.
type ForeignRun struct {
	App, Name, Conclusion string
	// DetailsURL names the workflow run, if the App is GitHub Actions.
	DetailsURL string
}

// ForeignRuns lists other Apps' check runs on a commit, newest first. For a user's client that is all of them.
func (c *Client) ForeignRuns(ctx context.Context, commit string) ([]ForeignRun, error) {
	listed, err := c.checkRuns(ctx, commit, gh.ListCheckRunsOptions{})
	var runs []ForeignRun
	for _, run := range listed {
		if c.app == nil || run.GetApp().GetID() != c.app.ID {
			runs = append(runs, ForeignRun{run.GetApp().GetSlug(), run.GetName(), run.GetConclusion(), run.GetDetailsURL()})
		}
	}
	return runs, err
}
