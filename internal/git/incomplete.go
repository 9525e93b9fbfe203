package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// isPartial reports whether the clone was made with --filter, and so may lack trees and files.
func (r *Repo) isPartial() bool {
	if r.fetches || r.common == "" {
		return false
	}
	packs, _ := os.ReadDir(r.packDir())
	return slices.ContainsFunc(packs, func(pack os.DirEntry) bool { return filepath.Ext(pack.Name()) == ".promisor" })
}

// withContent asks git again if it fails in a partial clone that lacked some of the commits' content.
func withContent[T any](ctx context.Context, r *Repo, commits []string, ask func() (T, error)) (T, error) {
	answer, err := ask()
	if err == nil || errors.Is(err, ErrLimit) {
		return answer, err
	}
	fetched, fetchErr := r.fetchContent(ctx, commits...)
	if fetched {
		return ask()
	}
	if fetchErr != nil {
		return answer, fetchErr
	}
	return answer, err
}

// fetchContent downloads what a partial clone lacks of the commits' trees, and reports whether it lacked anything.
// Git would do so itself, but one file at a time, and with the programs that the clone's configuration names.
func (r *Repo) fetchContent(ctx context.Context, commits ...string) (fetched bool, err error) {
	if !r.isPartial() {
		return false, nil
	}
	// A missing tree hides which files are missing, so there can be two rounds.
	for range 2 {
		missing := r.missingObjects(ctx, commits)
		if len(missing) == 0 {
			break
		}
		remote, err := r.openRemote(ctx)
		if err == nil {
			err = remote.fetch(ctx, missing, "--filter=blob:none")
			remote.close()
		}
		if err != nil {
			return false, fmt.Errorf("this partial clone lacks files, and they could not be fetched: %w", err)
		}
		fetched = true
	}
	return fetched, nil
}

func (r *Repo) missingObjects(ctx context.Context, commits []string) []string {
	c := r.command(ctx, "rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", "--stdin")
	c.Stdin = strings.NewReader(strings.Join(commits, "\n") + "\n")
	out, _ := c.output(r.limits.text) // the command that needs the commits says what is wrong with them
	return strings.Fields(strings.ReplaceAll(string(out), "?", ""))
}

// shallowCommits lists the commits at which the history is cut off.
func (r *Repo) shallowCommits() ([]string, error) {
	list, err := os.ReadFile(filepath.Join(r.common, "shallow"))
	if errors.Is(err, os.ErrNotExist) || r.unshallowed {
		return nil, nil
	}
	return strings.Fields(string(list)), err
}

// FetchHistory downloads a shallow clone's history, if it is cut off between base and head.
// The clone stays shallow for its user. Call it before r is shared.
func (r *Repo) FetchHistory(ctx context.Context, base, head string) error {
	shallow, err := r.shallowCommits()
	if err != nil || len(shallow) == 0 {
		return err
	}
	firstCommits, err := r.run(ctx, "rev-list", "--max-parents=0", head, "^"+base, "--")
	if err != nil || firstCommits == "" {
		return err
	}
	r.unshallowed = true
	isWhole := func() error {
		_, err := r.run(ctx, "rev-list", "--quiet", base, head, "--")
		return err
	}
	if isWhole() == nil {
		return nil // an earlier call fetched it
	}
	if err = r.unshallow(ctx, shallow); err == nil {
		err = isWhole()
	}
	if err != nil {
		r.unshallowed = false
		return fmt.Errorf("this clone is too shallow to show where the work began; run git fetch --unshallow (%w)", err)
	}
	return nil
}

func (r *Repo) unshallow(ctx context.Context, shallow []string) error {
	remote, err := r.openRemote(ctx)
	if err != nil {
		return err
	}
	defer remote.close()
	err = writeFiles(remote.scratch.gitDir, map[string]string{"shallow": strings.Join(shallow, "\n") + "\n"})
	if err != nil {
		return err
	}
	if r.isPartial() {
		return remote.fetch(ctx, shallow, "--unshallow", "--filter=blob:none")
	}
	return remote.fetch(ctx, shallow, "--unshallow")
}

// ObjectsDirs lists ObjectsDir, then the folders that it borrows from, as after git clone --shared or --reference.
func (r *Repo) ObjectsDirs() []string {
	dirs := []string{r.ObjectsDir()}
	for i := 0; i < len(dirs); i++ {
		list, _ := os.ReadFile(filepath.Join(dirs[i], "info", "alternates")) // most have none
		for dir := range strings.SplitSeq(strings.TrimSpace(string(list)), "\n") {
			if dir == "" || strings.HasPrefix(dir, "#") {
				continue
			}
			if !filepath.IsAbs(dir) {
				dir = dirs[i] + "/" + dir
			}
			dir, err := filepath.EvalSymlinks(dir)
			// Checks can read these folders, so each must be part of a repository.
			inRepository := filepath.Base(dir) == "objects" && exists(filepath.Join(dir, "..", "HEAD"))
			if err == nil && inRepository && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
