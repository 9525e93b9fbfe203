package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// Grants are what an App asks for, or what an installation has approved.
type Grants struct {
	// Permissions maps a name to "read", "write" or "admin".
	Permissions map[string]string
	Events      []string
}

// A Registration is the App as its settings page has it.
type Registration struct {
	Grants
	Slug    string
	Owner   Account
	HTMLURL string `json:"html_url"`
	// ClientID is empty where GitHub does not say.
	ClientID string `json:"client_id"`
}

// An Installation is the App on one account.
type Installation struct {
	Grants
	ID          int64
	Account     Account
	SuspendedAt *time.Time `json:"suspended_at"`
	// HTMLURL is its settings page.
	HTMLURL string `json:"html_url"`
}

// Registration reads the App's settings.
func (a *App) Registration(ctx context.Context) (registration Registration, err error) {
	if _, err := a.read(ctx, "app", &registration); err != nil {
		return Registration{}, fmt.Errorf("read the App: %w", err)
	}
	return registration, nil
}

// Installations lists all of the App's, suspended ones included.
func (a *App) Installations(ctx context.Context) ([]Installation, error) {
	all, err := allPages(func(page gh.ListOptions) (listed []Installation, response *gh.Response, err error) {
		response, err = a.read(ctx, "app/installations"+pageQuery(page), &listed)
		return listed, response, err
	})
	if err != nil {
		return nil, fmt.Errorf("list the installations: %w", err)
	}
	return all, nil
}

// Uninstalled reports whether GitHub says that an installation no longer exists.
func (a *App) Uninstalled(ctx context.Context, installation int64) bool {
	_, err := a.read(ctx, fmt.Sprint("app/installations/", installation), nil)
	return Status(err) == http.StatusNotFound
}

// InstallationOn finds the installation that includes a repository.
func (a *App) InstallationOn(ctx context.Context, repo Repo) (installation Installation, err error) {
	path := fmt.Sprintf("repos/%s/%s/installation", url.PathEscape(repo.Owner), url.PathEscape(repo.Name))
	if _, err := a.read(ctx, path, &installation); err != nil {
		return Installation{}, fmt.Errorf("find the installation on %s: %w", repo, err)
	}
	return installation, nil
}

// Repositories lists those that an installation includes.
func (a *App) Repositories(ctx context.Context, installation int64) ([]Repo, error) {
	api := a.Repository(installation, Repo{}).api
	all, err := allPages(func(page gh.ListOptions) (repos []Repo, _ *gh.Response, _ error) {
		listed, response, err := api.Apps.ListRepos(ctx, &page)
		if err != nil {
			return nil, nil, err
		}
		for _, repo := range listed.Repositories {
			repos = append(repos, repoOf(repo))
		}
		return repos, response, nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the repositories of installation %d: %w", installation, err)
	}
	return all, nil
}

// read decodes into our own types: go-github drops the permissions that are newer than itself.
func (a *App) read(ctx context.Context, path string, reply any) (*gh.Response, error) {
	api := a.client(a.appTransport())
	request, err := api.NewRequest(http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	return api.Do(ctx, request, reply)
}
