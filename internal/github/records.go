package github

import (
	"context"
	"fmt"
	"net/http"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// A TimelineEntry is something that happened to a pull request, such as "head_ref_force_pushed".
type TimelineEntry struct {
	Event string
	At    time.Time
	// ID is the comment's for "commented", and the review's for "reviewed".
	ID int64
}

// Timeline lists what has happened to a pull request.
func (c *Client) Timeline(ctx context.Context, number int) ([]TimelineEntry, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.Timeline, *gh.Response, error) {
		return c.api.Issues.ListIssueTimeline(ctx, c.repo.Owner, c.repo.Name, number, &page)
	})
	if err != nil {
		return nil, fmt.Errorf("read the timeline: %w", err)
	}
	entries := make([]TimelineEntry, len(listed))
	for i, item := range listed {
		entries[i] = TimelineEntry{item.GetEvent(), item.GetCreatedAt().Time, item.GetID()}
	}
	return entries, nil
}

// A Shipment is a deployment of a commit to an environment, or a release of a tag.
type Shipment struct {
	// Name is the environment or the tag. Target is the commit, or for a release perhaps a branch.
	Name, Target string
	By           Account
	At           time.Time
	// Production is set if a deployment says that its environment is a production one.
	Production bool
}

// deployment adds the field that go-github lacks.
type deployment struct {
	gh.Deployment
	Production bool `json:"production_environment"`
}

// Deployments lists those made since a time.
func (c *Client) Deployments(ctx context.Context, since time.Time) ([]Shipment, error) {
	return shipments(since, "deployments", func(page gh.ListOptions) (listed []deployment, _ *gh.Response, _ error) {
		path := fmt.Sprintf("repos/%s/deployments?per_page=%d&page=%d", c.repo, page.PerPage, max(page.Page, 1))
		request, err := c.api.NewRequest(http.MethodGet, path, nil)
		if err != nil {
			return nil, nil, err
		}
		response, err := c.api.Do(ctx, request, &listed)
		return listed, response, err
	}, func(d deployment) Shipment {
		return Shipment{
			Name: d.GetEnvironment(), Target: d.GetSHA(), By: accountOf(d.GetCreator()), At: d.GetCreatedAt().Time,
			Production: d.Production,
		}
	})
}

// Releases lists those published since a time.
func (c *Client) Releases(ctx context.Context, since time.Time) ([]Shipment, error) {
	return shipments(since, "releases", func(page gh.ListOptions) ([]*gh.RepositoryRelease, *gh.Response, error) {
		return c.api.Repositories.ListReleases(ctx, c.repo.Owner, c.repo.Name, &page)
	}, func(r *gh.RepositoryRelease) Shipment {
		return Shipment{
			Name: r.GetTagName(), Target: r.GetTargetCommitish(), By: accountOf(r.GetAuthor()),
			At: r.GetPublishedAt().Time,
		}
	})
}

// shipments stops at the first page with nothing recent, since GitHub lists the newest first.
func shipments[T any](
	since time.Time, what string, list func(gh.ListOptions) ([]T, *gh.Response, error), read func(T) Shipment,
) ([]Shipment, error) {
	all, err := allPages(func(page gh.ListOptions) (recent []Shipment, _ *gh.Response, _ error) {
		items, response, err := list(page)
		for _, item := range items {
			if shipment := read(item); !shipment.At.Before(since) {
				recent = append(recent, shipment)
			}
		}
		if err == nil && len(recent) == 0 {
			response.NextPage = 0
		}
		return recent, response, err
	})
	if err != nil {
		return nil, fmt.Errorf("list the %s: %w", what, err)
	}
	return all, nil
}
