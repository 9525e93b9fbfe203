package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
)

// followInstallation stops or resumes work as an installation changes.
func (s *Server) followInstallation(ctx context.Context, event github.Event) (err error) {
	whole := store.Repository{Installation: event.Installation}
	switch event.Action {
	case "deleted":
		return s.store.Remove(ctx, whole)
	case "suspend":
		return s.store.Suspend(ctx, event.Installation)
	case "unsuspend":
		return s.store.Restore(ctx, whole)
	}
	change := s.store.Restore
	if event.Action == "removed" {
		change = s.store.Remove
	}
	for _, id := range event.Repositories {
		if id != 0 {
			err = errors.Join(err, change(ctx, store.Repository{Installation: event.Installation, ID: id}))
		}
	}
	return err
}

// removeFiles deletes the mirrors, caches and checkouts of a repository, or of a whole installation.
func (s *Server) removeFiles(scope store.Repository) error {
	s.runner.DropIdle()
	return errors.Join(os.RemoveAll(s.mirrorDir(scope)), s.runner.DropCache(cacheName(scope)))
}

// mirrorDir is a repository's mirror or, if its ID is 0, the folder of all the installation's.
func (s *Server) mirrorDir(scope store.Repository) string {
	dir := filepath.Join(s.settings.DataDir, "mirrors", cacheName(scope))
	if scope.ID != 0 {
		dir += ".git"
	}
	return dir
}

func cacheName(scope store.Repository) string {
	name := strconv.FormatInt(scope.Installation, 10)
	if scope.ID != 0 {
		name = filepath.Join(name, strconv.FormatInt(scope.ID, 10))
	}
	return name
}
