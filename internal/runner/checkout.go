package runner

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/seal"
)

const maxManifestBytes = 32 << 20

// A checkout is a tree that runs share. No command can write to it.
type checkout struct {
	key, dir string
	files    []string
	// objects and commit are set if it holds that commit and nothing else.
	objects, commit string
	// These name the submodules and Git LFS files that could not be fetched, each with its cause.
	missingSubmodules, missingLFS []string
}

// checkout holds a commit's tree until the run ends.
func (a *activeRun) checkout(ctx context.Context, commit string, graft checks.Graft) (*checkout, error) {
	repo := a.source.Repo
	key := digest.Of(repo.ObjectsDir(), commit, graft)
	tree, held, err := a.checkouts.get(ctx, key, func(dir string) (*checkout, bool, error) {
		tree := &checkout{key: key, dir: filepath.Join(dir, "tree")}
		whole, err := a.resolveGraft(ctx, commit, graft)
		if err != nil {
			return nil, false, err
		}
		if graft.From != "" || !a.reuseIdleCheckout(ctx, commit, tree.dir) {
			if err := repo.Checkout(ctx, commit, whole, tree.dir, a.spec.ObjectsPaths()...); err != nil {
				return nil, false, err
			}
		}
		if err := a.completeCheckout(ctx, tree, commit, whole); err != nil {
			return nil, false, err
		}
		complete := tree.missingSubmodules == nil && tree.missingLFS == nil
		if !complete {
			tree.key = digest.Of(key, tree.missingSubmodules, tree.missingLFS)
		}
		return tree, complete, nil // if not, the next run tries to fetch them again
	})
	if err == nil {
		a.hold(held)
	}
	return tree, err
}

// completeCheckout adds what git does not hold itself: submodules and Git LFS files.
func (a *activeRun) completeCheckout(ctx context.Context, tree *checkout, commit string, graft git.Graft) error {
	repo := a.source.Repo
	names, err := repo.Files(ctx, commit)
	if err != nil {
		return err
	}
	tree.files = slices.Compact(slices.Sorted(slices.Values(append(names, graft.Paths...))))
	lfs := &lfsFiller{root: tree.dir}
	if slices.ContainsFunc(tree.files, func(name string) bool { return path.Base(name) == ".gitattributes" }) {
		if err := lfs.fill(ctx, repo, ""); err != nil {
			return err
		}
	}
	submodules := submoduleFiller{root: tree.dir, lfs: lfs}
	submodules.fill(ctx, repo, a.source.Submodules, commit, graft, "")
	tree.missingSubmodules = submodules.missing
	tree.missingLFS = lfs.missing
	if graft.From == "" && lfs.found == 0 && !slices.Contains(tree.files, ".gitmodules") {
		tree.objects = repo.ObjectsDir()
		tree.commit = commit
	}
	return a.keepJobEdits(tree)
}

// reuseIdleCheckout turns an idle checkout of the repository into this commit's, which saves writing most files.
func (a *activeRun) reuseIdleCheckout(ctx context.Context, commit, dir string) bool {
	repo := a.source.Repo
	idle, discard, found := a.checkouts.take(func(c *checkout) bool { return c.objects == repo.ObjectsDir() })
	if !found {
		return false
	}
	defer discard()
	if _, err := seal.Open(filepath.Dir(idle.dir)); err != nil {
		return false
	}
	if err := repo.Move(ctx, idle.commit, commit, idle.dir, a.spec.ObjectsPaths()...); err != nil {
		return false
	}
	return os.Rename(idle.dir, dir) == nil
}

// read follows no link out of the tree.
func (c *checkout) read(name string) []byte {
	file, err := os.OpenInRoot(c.dir, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxManifestBytes))
	return content
}
