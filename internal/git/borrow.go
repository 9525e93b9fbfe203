package git

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// Borrow lets a mirror use a clone's objects, so that it fetches only the rest. The clone must outlive it.
// A shallow or partial clone lends nothing: the server would leave out what that clone lacks.
func (r *Repo) Borrow(ctx context.Context, clone *Repo) error {
	shallow, err := clone.shallowCommits()
	if err != nil || len(shallow) > 0 || clone.isPartial() || clone.format != r.format {
		return err
	}
	return r.write(ctx, func(*os.File) error {
		return writeFiles(r.gitDir, map[string]string{alternates: clone.ObjectsDir() + "\n"})
	})
}

// FetchAsUser is Fetch through one of a clone's remotes, with the user's own configuration and credentials.
func (r *Repo) FetchAsUser(ctx context.Context, clone *Repo, name string, revs ...string) error {
	if err := r.checkFetch(revs); err != nil {
		return err
	}
	remote := &localRemote{repo: clone, scratch: r, objects: r.ObjectsDir(), name: name}
	remote.url = clone.setting(ctx, "remote."+name+".url")
	return r.write(ctx, func(*os.File) error {
		refspecs, err := r.refspecs(ctx, revs)
		if err != nil || len(refspecs) == 0 {
			return err
		}
		err = remote.fetch(ctx, refspecs)
		if err != nil && noSuchRemote.MatchString(err.Error()) {
			return fmt.Errorf("%w: %w", ErrNotFound, err)
		}
		return err
	})
}

// RemoteFor returns the name of a remote whose address ends in owner/name, or "".
func (r *Repo) RemoteFor(ctx context.Context, repository string) string {
	names, _ := r.run(ctx, "remote") // with an error there is none
	for name := range strings.FieldsSeq(names) {
		address := strings.TrimSuffix(strings.TrimRight(r.RemoteURLOf(ctx, name), "/"), ".git")
		address = strings.ToLower(strings.ReplaceAll(address, ":", "/"))
		if strings.HasSuffix(address, "/"+strings.ToLower(repository)) {
			return name
		}
	}
	return ""
}
