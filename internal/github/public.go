package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v66/github"
)

// isPublic needs GitHub to say so. An internal repository is not public, whatever its "private" says.
func isPublic(r *gh.Repository) bool {
	isOpen := r.Private != nil && !*r.Private
	return isOpen && (r.Visibility == nil || *r.Visibility == "public")
}

// IsPublic reports whether this very repository is still public.
func (w *Watcher) IsPublic(ctx context.Context, repo Repo) (bool, error) {
	path := fmt.Sprintf("repos/%s/%s", url.PathEscape(repo.Owner), url.PathEscape(repo.Name))
	found, _, err := watch(ctx, w, path, func(r *gh.Repository) []WatchedRepo {
		return []WatchedRepo{{Repo: repoOf(r), Public: isPublic(r)}}
	})
	switch status := Status(err); {
	case status == http.StatusNotFound, status == http.StatusForbidden, status == http.StatusUnavailableForLegalReasons:
		return false, nil
	case err != nil:
		return false, fmt.Errorf("read the repository %s: %w", repo, err)
	}
	return found[0].Public && found[0].ID == repo.ID, nil
}
