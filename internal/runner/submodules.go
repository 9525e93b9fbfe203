package runner

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/handoff-gate/handoff/internal/git"
)

// MaxSubmodules bounds those of one checkout, nested ones included.
const MaxSubmodules = 100

// A SubmoduleOpener gives a repository that holds a submodule's commit, and the opener of that one's own submodules.
type SubmoduleOpener func(context.Context, git.Submodule) (*git.Repo, SubmoduleOpener, error)

func localSubmodules(repo *git.Repo) SubmoduleOpener {
	return func(ctx context.Context, s git.Submodule) (*git.Repo, SubmoduleOpener, error) {
		sub, err := repo.OpenSubmodule(ctx, s)
		return sub, localSubmodules(sub), err
	}
}

// submoduleFiller checks out a tree's submodules.
type submoduleFiller struct {
	root  string
	lfs   *lfsFiller
	count int
	// missing says which folders stay empty, and why.
	missing []string
}

// fill checks out the submodules of the checkout in dir, which is relative to the root.
func (f *submoduleFiller) fill(
	ctx context.Context, repo *git.Repo, open SubmoduleOpener, commit string, graft git.Graft, dir string,
) {
	parent := filepath.Join(f.root, dir)
	_, err := os.Lstat(filepath.Join(parent, ".gitmodules"))
	mayHaveSubmodules := err == nil || len(graft.Paths) > 0
	if open == nil || !mayHaveSubmodules {
		return
	}
	all, err := repo.Submodules(ctx, commit, graft)
	if err != nil {
		f.recordMissing(path.Join(dir, ".gitmodules"), err)
	}
	for _, s := range all {
		name := path.Join(dir, s.Path)
		f.count++
		if f.count > MaxSubmodules {
			f.recordMissing(name, fmt.Errorf("there are more than %d submodules", MaxSubmodules))
			return
		}
		sub, nested, err := open(ctx, s)
		if err == nil {
			err = sub.CheckoutSubmodule(ctx, s, parent)
		}
		if err == nil {
			err = f.lfs.fill(ctx, sub, name)
		}
		if err != nil {
			f.recordMissing(name, err)
			continue
		}
		f.fill(ctx, sub, nested, s.Commit, git.Graft{}, name)
	}
}

func (f *submoduleFiller) recordMissing(name string, cause error) {
	f.missing = append(f.missing, describeMissing(name, cause))
}
