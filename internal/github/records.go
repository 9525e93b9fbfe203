package github

import (
	"context"
	"fmt"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// A TimelineEntry is something that happened to a pull request, such as "head_ref_force_pushed".
type TimelineEntry struct {
	Event string
	At    time.Time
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
		entries[i] = TimelineEntry{item.GetEvent(), item.GetCreatedAt().Time}
	}
	return entries, nil
}

// A Shipment is a deployment of a commit to an environment, or a release of a tag.
type Shipment struct {
	// Name is the environment or the tag. Target is the commit, or for a release perhaps a branch.
	Name, Target string
	By           Account
	At           time.Time
}

// Deployments lists those made since a time.
func (c *Client) Deployments(ctx context.Context, since time.Time) ([]Shipment, error) {
	return shipments(since, "deployments", func(page gh.ListOptions) ([]*gh.Deployment, *gh.Response, error) {
		return c.api.Repositories.ListDeployments(ctx, c.repo.Owner, c.repo.Name,
			&gh.DeploymentsListOptions{ListOptions: page})
	}, func(d *gh.Deployment) Shipment {
		return Shipment{d.GetEnvironment(), d.GetSHA(), accountOf(d.GetCreator()), d.GetCreatedAt().Time}
	})
}

// Releases lists those published since a time.
func (c *Client) Releases(ctx context.Context, since time.Time) ([]Shipment, error) {
	return shipments(since, "releases", func(page gh.ListOptions) ([]*gh.RepositoryRelease, *gh.Response, error) {
		return c.api.Repositories.ListReleases(ctx, c.repo.Owner, c.repo.Name, &page)
	}, func(r *gh.RepositoryRelease) Shipment {
		return Shipment{r.GetTagName(), r.GetTargetCommitish(), accountOf(r.GetAuthor()), r.GetPublishedAt().Time}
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
